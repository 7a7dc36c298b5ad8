// Finds out what a sweep starts from: the input, the flags, the allocation and the GROMACS binary.
#pragma once

#include "app/host/process_runner.hpp"
#include "app/setup/input.hpp"
#include "app/tune/search.hpp"

namespace lockstep::tune {

/// A child process counts the GPUs, so that this one never starts CUDA.
Allocation surveyAllocation(const Options& options, ProcessRunner& processes);

/// Asks one value of -gmx for its version. Throws `ExitCode::BadInput` unless it answers as GROMACS does.
GromacsSetup surveyGromacs(const std::string& command, ProcessRunner& processes);

/// Describes the sweep of one input with one build of GROMACS.
Setup setupOf(const Options& options, const Input& input, const Allocation& allocation, GromacsSetup gromacs);

/// Throws `ExitCode::BadInput` or `ExitCode::Unavailable` if the flags ask for what is invalid or missing.
SearchSpace searchSpaceOf(const Options& options, const Input& input, const Allocation& allocation);

/// Makes a .tpr file of the built-in system for GROMACS, and returns its path.
std::string prepareForGromacs(const Setup& setup, ProcessRunner& processes);

}  // namespace lockstep::tune
