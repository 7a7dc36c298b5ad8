#pragma once

#include <string>

#include "app/compare/comparison.hpp"
#include "app/compare/request.hpp"
#include "app/setup/job.hpp"

namespace lockstep::compare {

/// The tables, the verdict and what it covers, and the commands that make the same comparison with GROMACS.
std::string describeComparison(const Job& job, const CompareRequest& request, const Comparison& comparison);

std::string comparisonJson(const Job& job, const CompareRequest& request, const Comparison& comparison);

}  // namespace lockstep::compare
