// The GROMACS that -gmx names.
#pragma once

#include <string>
#include <vector>

#include "app/gromacs/capabilities.hpp"
#include "app/host/process_runner.hpp"

namespace lockstep {

/// A command that starts GROMACS when `mdrun` and its flags are appended.
struct GromacsProgram {
    std::vector<std::string> words;  ///< They work from any folder.
    GromacsBuild build;

    /// Whether the command starts its own ranks, with mpirun, srun or the like.
    [[nodiscard]] bool hasLauncher() const;
};

/// Splits `command` as a shell would, and asks it for its version. Throws `ExitCode::BadInput` unless it
/// answers as GROMACS does.
GromacsProgram findGromacs(const std::string& command, ProcessRunner& processes);

}  // namespace lockstep
