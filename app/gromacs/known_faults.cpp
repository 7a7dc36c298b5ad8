#include "app/gromacs/known_faults.hpp"

#include <fmt/format.h>

#include <array>

namespace lockstep {
namespace {

struct KnownFault {
    GromacsVersion fixedIn;
    bool applies = false;
    const char* effect = "";
};

/// GROMACS's release notes say where a fault was fixed, and seldom where it began. So every earlier release
/// is taken to have it.
auto faultsOf(const DirectGromacsRun& run) {
    const bool hasHalo = run.ranks - run.pmeRanks > 1;
    const bool hasGpuPmeRank = run.pmeRanks > 0 && run.placement.mesh == Side::Device;
    return std::to_array<KnownFault>({
        {{2022, 2}, hasHalo && run.isPerturbed, "give wrong free-energy output on several PP ranks"},
        {{2022, 6}, hasGpuPmeRank && run.gpus >= 3, "give wrong PME forces on three or more GPUs"},
        {{2023, 3}, hasHalo && run.placement.bonded == Side::Host, "give wrong forces with -bonded cpu"},
        {{2023, 5}, run.ranks > run.gpus, "crash when many ranks share a GPU"},
        {{2025, 1},
         hasGpuPmeRank && run.ranksAreThreads,
         "give wrong energies and then crash, on small systems with thread-MPI and a PME rank"},
    });
}

}  // namespace

std::vector<std::string> gromacsWarnings(const GromacsBuild& build, const DirectGromacsRun& run) {
    const std::optional<GromacsVersion> version = gromacsVersionIn(build.version);
    if (!version || run.gpus == 0 || run.ranks == 1) {
        return {};
    }
    const std::string name = "GROMACS " + build.version;
    if (!run.ranksAreThreads && !build.always(&GromacsRelease::hasDirectWithLibraryMpi)) {
        return {name +
                " has direct GPU communication only with thread-MPI, so gmx_mpi stages every message."};
    }
    std::vector<std::string> warnings;
    if (version == GromacsVersion{2025, 0} && run.ranksAreThreads && run.pmeRanks > 0) {
        warnings.push_back(name + " with thread-MPI always stages the messages between PP and PME ranks.");
    }
    for (const auto& [fixedIn, applies, effect] : faultsOf(run)) {
        if (applies && *version < fixedIn) {
            warnings.push_back(
                fmt::format("With direct GPU communication, {} may {}; that was fixed in {}.{}.", name,
                            effect, fixedIn.year, fixedIn.patch));
        }
    }
    return warnings;
}

}  // namespace lockstep
