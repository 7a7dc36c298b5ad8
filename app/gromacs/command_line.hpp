// Command lines for GROMACS's mdrun, to run or for users to paste.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/cli/run_request.hpp"
#include "app/gromacs/capabilities.hpp"
#include "app/host/command_line.hpp"

namespace lockstep {

/// The flags of mdrun that set ranks, threads and placement. GROMACS and Lockstep spell them alike.
struct LayoutFlags {
    int ranks = 1;
    bool ranksAreThreads = true;  ///< If so, -ntmpi gives their number; otherwise a launcher does.
    int threadsPerRank = 1;
    std::optional<int> pmeRanks;        ///< Nothing leaves out -npme. So does a single rank.
    std::vector<std::string> gridFlag;  ///< -dd with its values, or empty. A single rank leaves it out.
    PlacementRequest placement;         ///< A task without a side gets no flag.

    [[nodiscard]] std::vector<std::string> arguments() const;
};

/// How messages travel between GPUs. `Default` sets no variable.
enum class GromacsComm { Default, Staged, Direct };

/// How threads are pinned to cores. `Default` gives no -pin.
enum class GromacsPinning {
    Default,
    Inherit,  ///< To the cores that the process was started on. Off in a release that cannot do that.
    Off
};

/// What a run of gmx mdrun is told by flags and environment variables, apart from its input file.
struct GromacsOptions {
    GromacsBuild build;
    LayoutFlags layout;
    GromacsComm comm = GromacsComm::Default;
    GromacsPinning pinning = GromacsPinning::Default;
    /// -update gpu is fatal where GROMACS cannot update on the GPU. Without the flag, a release that updates
    /// on the GPU by default falls back to the CPU, and an older one always uses the CPU.
    bool forcesGpuUpdate = true;
    bool usesGraphs = false;  ///< Asks for CUDA graphs, if there is one rank and no task is on the CPU.
    int searchInterval = 0;   ///< -nstlist, unless `moreFlags` have it. 0 leaves it to GROMACS.
    std::vector<std::string> moreFlags;

    /// Adds the flags and variables to a command that already has the program, `mdrun` and the input. If
    /// variables must be unset, it puts `env -u` in front.
    void addTo(CommandLine& command) const;
};

/// A run that Lockstep has planned, repeated with GROMACS on the same domain grid.
struct GromacsRun {
    GromacsBuild build;
    std::string tpr;
    RankLayout ranks;
    Placement placement;  ///< One that `placementForGromacs` gives.
    bool ranksAreThreads = true;
    int threadsPerRank = 1;
    bool staged = false;  ///< Otherwise it asks for direct GPU communication.
    std::vector<std::string> moreFlags;

    /// The whole line for a shell, with the variables and any launcher.
    [[nodiscard]] std::string commandLine() const;
};

/// The request that puts each task where `placement` has it.
PlacementRequest requestFor(const Placement& placement);

/// gmx for thread ranks, and gmx_mpi for processes.
const char* usualGromacsProgram(bool ranksAreThreads);

}  // namespace lockstep
