// What GROMACS can run, by release and build.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include "app/cli/parser.hpp"
#include "app/gromacs/releases.hpp"
#include "app/setup/input.hpp"
#include "app/step/run_plan.hpp"

namespace lockstep {

/// The GROMACS that command lines are written for.
struct GromacsBuild {
    std::string version;         ///< Empty if the release is not known.
    bool isFromBinary = false;   ///< A binary was asked. Otherwise only its release may be known.
    bool usesMpi = false;        ///< Its ranks are MPI processes (gmx_mpi), not threads (gmx).
    bool decomposesPme = false;  ///< It can divide the PME mesh among GPUs.
    bool lacksGpuSupport = false;

    [[nodiscard]] std::span<const GromacsRelease> releases() const {
        return releasesToSuit(gromacsVersionIn(version));
    }
    /// Whether every release that it may be has the feature, and whether some release has.
    [[nodiscard]] bool always(bool GromacsRelease::* feature) const {
        return std::ranges::all_of(releases(), feature);
    }
    [[nodiscard]] bool sometimes(bool GromacsRelease::* feature) const {
        return std::ranges::any_of(releases(), feature);
    }
    /// Such as "GROMACS 2024.5", or "GROMACS 2022 and later".
    [[nodiscard]] std::string name() const;
};

/// The traits of an input that decide what GROMACS accepts, and which of its faults a run can meet.
struct GromacsInputTraits {
    bool allowsGpuUpdate = false;
    bool allowsGpuPme = true;
    bool hasConstraintChains = false;  ///< As with all bonds constrained. They may cross domain boundaries.
    bool isPerturbed = false;          ///< It is a free-energy input.
};

GromacsInputTraits gromacsTraitsOf(const Input& input);

/// The build that -gmx-version names, or one of unknown release without that flag. Throws
/// `ExitCode::BadInput`.
GromacsBuild readGromacsVersionFlag(const GivenFlags& given);

/// Reads the output of `gmx -version`. Nothing if it is not GROMACS's.
std::optional<GromacsBuild> parseGromacsVersion(const std::string& output);

/// Why a build cannot start ranks of this kind, or empty if it can. If no binary was asked, both a thread-MPI
/// and an MPI build are taken to be at hand.
std::string whyGromacsCannotStart(const GromacsBuild& build, int ranks, bool ranksAreThreads);

/// Why a build refuses this placement on `ranks` ranks, of which `pmeRanks` do PME. Empty if it accepts it.
std::string whyGromacsRefuses(const GromacsBuild& build, const Placement& placement, int ranks, int pmeRanks);

/// Whether GROMACS accepts -update gpu with the other tasks of `placement`. Where it does not, that flag is
/// fatal.
bool gromacsAcceptsGpuUpdate(const GromacsInputTraits& input, const Placement& placement, int ranks,
                             int pmeRanks);

/// `wanted`, with the tasks that GROMACS refuses to run on a GPU in this layout moved to the CPU.
Placement placementForGromacs(Placement wanted, const Input& input, const RankLayout& ranks);

}  // namespace lockstep
