#include "app/gromacs/capabilities.hpp"

#include <algorithm>

#include "app/cli/flag_reader.hpp"
#include "app/host/process_runner.hpp"

namespace lockstep {
namespace {

/// On several ranks, GROMACS computes PME on a GPU only if a separate rank does it.
bool allowsPmeOnGpu(int ranks, int pmeRanks) {
    return ranks == 1 || pmeRanks > 0;
}

}  // namespace

std::optional<GromacsBuild> parseGromacsVersion(const std::string& output) {
    const std::string version = valueAfterLabel(output, "GROMACS version:");
    if (version.empty()) {
        return std::nullopt;
    }
    const std::string fftLibrary = valueAfterLabel(output, "Multi-GPU FFT:");
    return GromacsBuild{.version = version,
                        .usesMpi = valueAfterLabel(output, "MPI library:").starts_with("MPI"),
                        .decomposesPme = !fftLibrary.empty() && !fftLibrary.starts_with("none"),
                        .isFrom2026 = parseNumber<int>(version.substr(0, 4)) >= 2026};
}

std::string whyGromacsCannotStart(const GromacsBuild& build, int ranks, bool ranksAreThreads) {
    if (ranks == 1 || ranksAreThreads != build.usesMpi) {
        return "";
    }
    return build.usesMpi
               ? "this GROMACS runs its ranks as MPI processes; thread ranks need a thread-MPI build (gmx)"
               : "this GROMACS runs its ranks as threads; MPI processes need an MPI build (gmx_mpi)";
}

std::string whyGromacsRefuses(const GromacsBuild& build, const Placement& placement, int ranks,
                              int pmeRanks) {
    if (placement.uses(Side::Device) && placement.pairs == Side::Host) {
        return "GROMACS uses a GPU only with -nb gpu";
    }
    if (placement.mesh == Side::Device && !allowsPmeOnGpu(ranks, pmeRanks)) {
        return "-pme gpu on several ranks needs a PME rank";
    }
    if (placement.mesh == Side::Device && pmeRanks > 1 && !build.decomposesPme) {
        return "several PME ranks on GPUs need a build with cuFFTMp or HeFFTe";
    }
    if (2 * pmeRanks > ranks) {
        return "GROMACS allows no more PME ranks than PP ranks";
    }
    return "";
}

Placement placementForGromacs(Placement wanted, const System& system, const RankLayout& ranks) {
    const auto toHostIf = [](bool refused, std::optional<Side>& side) {
        side = side && refused ? Side::Host : side;
    };
    const bool pairsOnHost = wanted.pairs == Side::Host;
    toHostIf(pairsOnHost || !allowsPmeOnGpu(ranks.ranks(), ranks.pmeRanks), wanted.mesh);
    toHostIf(pairsOnHost, wanted.bonded);
    const bool hasVirtualSites = std::ranges::any_of(
        system.topology.moleculeTypes, [](const MoleculeType& type) { return !type.sites.empty(); });
    const Dynamics& dynamics = system.dynamics;
    if (pairsOnHost || hasVirtualSites ||
        (dynamics.intervals.thermostat > 0 && dynamics.thermostat == ThermostatKind::NoseHoover)) {
        wanted.update = Side::Host;
    }
    return wanted;
}

}  // namespace lockstep
