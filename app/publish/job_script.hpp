// A complete Slurm script for a user of GROMACS.
#pragma once

#include "app/tune/record.hpp"

namespace lockstep::publish {

/// It has the placeholders ACCOUNT, GROMACS_MODULE and INPUT (or INPUT1, INPUT2 and so on, for runs at the
/// same time), and no path or account from the sweep.
std::string jobScript(const tune::Setup& setup, const tune::Layout& layout);

}  // namespace lockstep::publish
