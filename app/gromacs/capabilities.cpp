#include "app/gromacs/capabilities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "app/cli/flag_reader.hpp"
#include "app/host/process_runner.hpp"

namespace lockstep {
namespace {

/// On several ranks, GROMACS computes PME on a GPU only if a separate rank does it.
bool allowsPmeOnGpu(int ranks, int pmeRanks) {
    return ranks == 1 || pmeRanks > 0;
}

/// Whether a constraint joins two atoms that both have others. Bonds to hydrogen never do.
bool hasConstraintChain(const MoleculeType& type) {
    std::vector<int> counts(type.atoms.size());
    for (const Constraint& constraint : type.constraints) {
        ++counts[constraint.atoms[0]];
        ++counts[constraint.atoms[1]];
    }
    return std::ranges::any_of(type.constraints, [&](const Constraint& constraint) {
        return counts[constraint.atoms[0]] > 1 && counts[constraint.atoms[1]] > 1;
    });
}

/// GROMACS's GPU update has no virtual sites, and no perturbed masses or constraints.
bool needsCpuUpdate(const MoleculeType& type) {
    return !type.sites.empty() ||
           std::ranges::any_of(type.atoms, [](const Atom& atom) { return atom.massPerLambda != 0; }) ||
           std::ranges::any_of(type.constraints,
                               [](const Constraint& one) { return one.lengthPerLambda != 0; });
}

}  // namespace

std::string GromacsBuild::name() const {
    return version.empty() ? fmt::format("GROMACS {} and later", releases().front().year)
                           : "GROMACS " + version;
}

GromacsInputTraits gromacsTraitsOf(const Input& input) {
    const System& system = input.system;
    // A feature that Lockstep lacks may be one that makes -update gpu fatal.
    const bool isKnown = input.unsupported.empty() && input.leftOut.empty();
    const std::vector<MoleculeType>& types = system.topology.moleculeTypes;
    const Dynamics& dynamics = system.dynamics;
    const bool usesNoseHoover =
        dynamics.intervals.thermostat > 0 && dynamics.thermostat == ThermostatKind::NoseHoover;
    const bool movesSpecially = dynamics.integrator != IntegratorKind::LeapFrog ||
                                !dynamics.accelerations.empty() || !system.topology.frozenAxes.empty();
    const Interactions& interactions = system.interactions;
    return {.allowsGpuUpdate = isKnown && !usesNoseHoover && !movesSpecially && !interactions.correctsSlab &&
                               std::ranges::none_of(types, needsCpuUpdate),
            .allowsGpuPme = !interactions.dispersionTolerance &&
                            input.givenSplineOrder.value_or(interactions.splineOrder) == 4,
            .hasConstraintChains = std::ranges::any_of(types, hasConstraintChain),
            .isPerturbed = system.perturbation.has_value()};
}

GromacsBuild readGromacsVersionFlag(const GivenFlags& given) {
    constexpr int kLatestYear = 2099;
    const std::optional<std::string> text = FlagReader(given).text("gmx-version");
    if (!text) {
        return {};
    }
    const int oldest = gromacsReleases().front().year;
    const std::optional<GromacsVersion> version = gromacsVersionIn(*text);
    if (!version || version->year < oldest || version->year > kLatestYear) {
        refuse(
            fmt::format("-gmx-version takes a release from {} on, such as 2024.5, not '{}'", oldest, *text));
    }
    return {.version = *text};
}

std::optional<GromacsBuild> parseGromacsVersion(const std::string& output) {
    const std::string version = valueAfterLabel(output, "GROMACS version:");
    if (version.empty()) {
        return std::nullopt;
    }
    const std::string fftLibrary = valueAfterLabel(output, "Multi-GPU FFT:");
    return GromacsBuild{.version = version,
                        .isFromBinary = true,
                        .usesMpi = valueAfterLabel(output, "MPI library:").starts_with("MPI"),
                        .decomposesPme = !fftLibrary.empty() && !fftLibrary.starts_with("none"),
                        .lacksGpuSupport = valueAfterLabel(output, "GPU support:").starts_with("disabled")};
}

std::string whyGromacsCannotStart(const GromacsBuild& build, int ranks, bool ranksAreThreads) {
    if (!build.isFromBinary || ranks == 1 || ranksAreThreads != build.usesMpi) {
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

bool gromacsAcceptsGpuUpdate(const GromacsInputTraits& input, const Placement& placement, int ranks,
                             int pmeRanks) {
    const bool hasDomains = ranks - pmeRanks > 1;
    const bool hasCpuPmeRank = pmeRanks > 0 && placement.mesh == Side::Host;
    return input.allowsGpuUpdate && placement.pairs == Side::Device && !hasCpuPmeRank &&
           !(hasDomains && input.hasConstraintChains);
}

Placement placementForGromacs(Placement wanted, const Input& input, const RankLayout& ranks) {
    const auto toHostIf = [](bool refused, std::optional<Side>& side) {
        side = side && refused ? Side::Host : side;
    };
    const bool pairsOnHost = wanted.pairs == Side::Host;
    toHostIf(
        pairsOnHost || !gromacsTraitsOf(input).allowsGpuPme || !allowsPmeOnGpu(ranks.ranks(), ranks.pmeRanks),
        wanted.mesh);
    toHostIf(pairsOnHost, wanted.bonded);
    if (!gromacsAcceptsGpuUpdate(gromacsTraitsOf(input), wanted, ranks.ranks(), ranks.pmeRanks)) {
        wanted.update = Side::Host;
    }
    return wanted;
}

}  // namespace lockstep
