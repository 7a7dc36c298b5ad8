// The process's environment variables, and what they say of its launcher and of MPS.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace lockstep {

using Environment = std::map<std::string, std::string, std::less<>>;

Environment readEnvironment();

/// The variable's value, or `otherwise` if it is not set.
std::string variableOr(const Environment& environment, std::string_view name, const char* otherwise = "");

/// Whether a launcher started this process as a rank. A shell in an interactive Slurm step does not count.
bool isUnderLauncher(const Environment& environment);

/// Whether the variable is one that would tie a child process to the launcher of this one.
bool isLauncherVariable(std::string_view name);

/// Throws `ExitCode::BadInput` if a launcher started several processes but MPI sees only one rank. That
/// happens when the launcher belongs to another MPI library.
void requireMatchingLauncher(int ranks, const Environment& environment);

/// Whether the control daemon of NVIDIA's Multi-Process Service runs on this node. It does not start CUDA.
bool isMpsRunning(const Environment& environment);

}  // namespace lockstep
