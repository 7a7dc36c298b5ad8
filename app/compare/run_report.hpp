#pragma once

#include <string>

#include "app/compare/comparison.hpp"
#include "app/setup/job.hpp"

namespace lockstep::compare {

/// The table, the verdict with what it covers, and the commands that put the same question to GROMACS.
std::string describeComparison(const Job& job, const Comparison& comparison);

std::string comparisonJson(const Job& job, const Comparison& comparison);

}  // namespace lockstep::compare
