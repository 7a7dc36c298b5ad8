// What GROMACS can run, by release and build.
#pragma once

#include <optional>
#include <string>

#include "app/step/run_plan.hpp"

namespace lockstep {

/// The features of one GROMACS binary. The defaults describe a thread-MPI build of GROMACS 2026.
struct GromacsBuild {
    std::string version;         ///< Empty if no binary was asked.
    bool usesMpi = false;        ///< Its ranks are MPI processes (gmx_mpi), not threads (gmx).
    bool decomposesPme = false;  ///< It can divide the PME mesh among GPUs.
    bool isFrom2026 = true;      ///< It is release 2026 or later.

    [[nodiscard]] bool hasPinInherit() const { return isFrom2026; }
    /// Whether it uses direct GPU communication unasked. Older releases may need a variable for that.
    [[nodiscard]] bool isDirectByDefault() const { return isFrom2026; }
};

/// Reads the output of `gmx -version`. Nothing if it is not GROMACS's.
std::optional<GromacsBuild> parseGromacsVersion(const std::string& output);

/// Why a build cannot start ranks of this kind, or empty if it can.
std::string whyGromacsCannotStart(const GromacsBuild& build, int ranks, bool ranksAreThreads);

/// Why a build refuses this placement on `ranks` ranks, of which `pmeRanks` do PME. Empty if it accepts it.
std::string whyGromacsRefuses(const GromacsBuild& build, const Placement& placement, int ranks, int pmeRanks);

/// `wanted`, with the tasks that GROMACS refuses to run on a GPU in this layout moved to the CPU.
Placement placementForGromacs(Placement wanted, const System& system, const RankLayout& ranks);

}  // namespace lockstep
