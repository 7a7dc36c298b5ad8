// What there is to tune, and on what: the input, the flags and the allocation.
#pragma once

#include "app/host/environment.hpp"
#include "app/setup/input.hpp"
#include "app/tune/process_runner.hpp"
#include "app/tune/search.hpp"

namespace lockstep::tune {

/// Whether a launcher started this process as a rank. A shell in an interactive Slurm step is none.
bool isUnderLauncher(const Environment& environment);

/// Asks child processes about the GPUs and GROMACS, so that this one never starts CUDA.
Setup survey(const Options& options, const Input& input, ProcessRunner& processes);

/// Throws `ExitCode::BadInput` or `ExitCode::Unavailable` if the flags ask for what cannot be had.
Space spaceOf(const Options& options, const Input& input, const Site& site);

/// Makes GROMACS a run input of the built-in system, and returns where it is.
std::string prepareForGromacs(const Setup& setup, ProcessRunner& processes);

}  // namespace lockstep::tune
