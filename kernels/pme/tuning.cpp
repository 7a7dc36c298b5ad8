#include "kernels/pme/tuning.hpp"

#include "kernels/model/grouping.hpp"
#include "kernels/model/limits.hpp"
#include "kernels/pme/error_model.hpp"

namespace lockstep {
namespace {

/// The factor by which the tuned error estimate must be below the input's. Charges in a liquid screen each
/// other, which lessens a Gaussian's error more than a compact screening's. The factor covers the largest
/// measured gaps, which grow with the input's spline order.
double marginFor(const Interactions& given) {
    return given.splineOrder == kLowestSplineOrder ? 1.5 : 2;
}

/// The next multiple of `step` above `size` that has no prime factor above 5.
int nextFastSize(int size, int step) {
    for (int next = size + step;; next += step) {
        int rest = next;
        for (const int prime : {2, 3, 5}) {
            while (rest % prime == 0) {
                rest /= prime;
            }
        }
        if (rest == 1) {
            return next;
        }
    }
}

/// Meshes of up to `mostPoints`, each finer than the one before along the axis where that was coarsest.
std::vector<Int3> candidateMeshes(const Box& box, int mostPoints) {
    constexpr int kSmallest = 8;
    const Double3 heights = box.heights();
    std::vector<Int3> meshes;
    for (Int3 size{kSmallest, kSmallest, kSmallest}; product(size.as<double>()) <= mostPoints;) {
        meshes.push_back(size);
        const Double3 spacing{heights.x / size.x, heights.y / size.y, heights.z / size.z};
        if (spacing.x >= std::max(spacing.y, spacing.z)) {
            size.x = nextFastSize(size.x, 1);
        } else if (spacing.y >= spacing.z) {
            size.y = nextFastSize(size.y, 1);
        } else {
            size.z = nextFastSize(size.z, 2);  // A real transform is fastest at even lengths.
        }
    }
    return meshes;
}

/// The screening for a mesh of `meshSize`. The broad lobe narrows the transform but lengthens its tail, so a
/// finer mesh gets less of it. The rule follows the shares that gave the least force error in water and
/// molten salt.
CompactScreening screeningFor(Int3 meshSize, const Box& box, double cutoff) {
    const double spacing = std::cbrt(product(box.heights()) / product(meshSize));
    return {std::min(3.6 * square(spacing / cutoff), 0.2)};
}

/// Whether the solvent's Lennard-Jones terms, with itself and all other types, are nearly all its anchor's.
bool actsAsOneAtom(const Topology& topology, const Grouping& grouping) {
    constexpr double kMostOuterShare = 0.05;
    const int anchor = grouping.atomOf(topology, grouping.solventShape, 0)->type;
    const int twin = grouping.atomOf(topology, grouping.solventShape, 1)->type;
    const LennardJones& anchors = topology.lennardJones(anchor, anchor);
    return std::ranges::all_of(topology.typesInUse(), [&](int type) {
        const LennardJones& outer = topology.lennardJones(twin, type);
        const LennardJones& central = topology.lennardJones(anchor, type);
        return std::abs(outer.c6) <= kMostOuterShare * std::max(central.c6, anchors.c6) &&
               std::abs(outer.c12) <= kMostOuterShare * std::max(central.c12, anchors.c12);
    });
}

/// Nearly all the gain is in pairs of solvent groups. The fast kernel for a far shell is that of a force
/// switch. A list of fixed radius was sized for the input's own cut-off.
bool gainsFromFarShell(const System& system) {
    constexpr double kShortestCutoff = 1.1;
    constexpr double kLeastSolventShare = 0.75;
    const Interactions& given = system.interactions;
    if (given.lennardJonesSwitch != Switch::Force || given.lennardJonesCutoff ||
        given.cutoff < kShortestCutoff || system.list.driftTolerance <= 0) {
        return false;
    }
    const Grouping grouping = groupAtoms(system.topology);
    return grouping.groupSize == 3 && grouping.solventGroups >= kLeastSolventShare * grouping.groupCount() &&
           actsAsOneAtom(system.topology, grouping);
}

/// The split on the coarsest mesh that is as accurate as the input's, if that has no more points.
std::optional<TunedSplit> coarsestSplit(const System& system, std::optional<double> coulombCutoff) {
    const Interactions& given = system.interactions;
    const double allowed = estimateForceError(given, system.box) / marginFor(given);
    const std::vector<Int3> meshes = candidateMeshes(system.box, product(given.meshSize));
    const int count = static_cast<int>(meshes.size());
    // Spreading and gathering cost more than the transforms, so the lowest order that will do is the best.
    for (int order = kLowestSplineOrder; order <= given.splineOrder; ++order) {
        const auto splitOn = [&](int mesh) {
            return TunedSplit{meshes[mesh], order,
                              screeningFor(meshes[mesh], system.box, coulombCutoff.value_or(given.cutoff)),
                              coulombCutoff};
        };
        const int coarsest = firstAtLeast(1, count, [&](int mesh) {
            return estimateForceError(splitOn(mesh).appliedTo(given), system.box) <= allowed ? 1 : 0;
        });
        if (coarsest < count) {
            return splitOn(coarsest);
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<TunedSplit> tuneSplit(const System& system) {
    const Interactions& given = system.interactions;
    // The kernel of perturbed pairs knows only the Gaussian, and LJ-PME needs the mesh as fine as it is.
    if (!given.usesMesh || system.perturbation || given.dispersionTolerance) {
        return std::nullopt;
    }
    if (gainsFromFarShell(system)) {
        // One GPU is a little faster with a still shorter Coulomb cut-off, but several pay more for the finer
        // mesh.
        constexpr double kCoulombShare = 0.8;
        const double cutoff = std::round(100 * kCoulombShare * given.cutoff) / 100;
        if (const std::optional<TunedSplit> split = coarsestSplit(system, cutoff)) {
            return split;
        }
    }
    return coarsestSplit(system, std::nullopt);
}

}  // namespace lockstep
