#include "kernels/pairlist/local_density.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace lockstep {
namespace {

/// What a group, or all groups in a cell, hold.
struct Contents {
    /// The sums of charge magnitudes, of the roots of C6, and of atoms with a repulsive wall.
    Double3 weights;
    double cubes = 0;  ///< The sum of the cubed wall radii.
};

Contents contentsOf(const System& system, const Grouping& grouping, int shape,
                    const std::vector<double>& wallRadii) {
    Contents contents;
    for (int member = 0; member < grouping.groupSize; ++member) {
        if (const Atom* atom = grouping.atomOf(system.topology, shape, member)) {
            const double radius = wallRadii[atom->type];
            contents.weights += {std::abs(atom->charge),
                                 std::sqrt(std::abs(system.topology.lennardJones(atom->type, atom->type).c6)),
                                 radius > 0 ? 1.0 : 0.0};
            contents.cubes += radius * radius * radius;
        }
    }
    return contents;
}

}  // namespace

LocalDensity measureLocalDensity(const System& system, const Grouping& grouping,
                                 const std::vector<double>& wallRadii) {
    std::vector<Contents> byShape(grouping.shapes.size());
    for (int shape = 0; shape < std::ssize(byShape); ++shape) {
        byShape[shape] = contentsOf(system, grouping, shape, wallRadii);
    }
    // Cells are a cut-off wide, but large enough to hold several atoms of a liquid.
    constexpr double kLeastWidth = 0.9;
    const Double3 fit = system.box.heights() * (1 / std::max(system.interactions.cutoff, kLeastWidth));
    const Int3 grid = Double3{std::max(fit.x, 1.0), std::max(fit.y, 1.0), std::max(fit.z, 1.0)}.as<int>();
    std::map<std::array<int, 3>, Contents> cells;
    Double3 total;
    Double3 selfPairs;
    for (const GroupIdentity& group : grouping.groups) {
        const Position at = system.box.toPosition(
            system.positions[grouping.atomOfSlot[group.global * grouping.groupSize]], 0);
        const Contents& own = byShape[group.shape];
        Contents& cell = cells[{sliceOf(at.x, grid.x), sliceOf(at.y, grid.y), sliceOf(at.z, grid.z)}];
        cell.weights += own.weights;
        cell.cubes += own.cubes;
        total += own.weights;
        selfPairs += timesEach(own.weights, own.weights);
    }

    // In these units, liquids have 0.6 to 1.1.
    constexpr double kLeastLiquidPacking = 0.2;
    const double cellCount = product(grid.as<double>());
    Double3 pairs = -selfPairs;
    double denseCells = 0;
    for (const auto& [index, cell] : cells) {
        pairs += timesEach(cell.weights, cell.weights);
        denseCells += cell.cubes > kLeastLiquidPacking * system.box.volume() / cellCount ? 1 : 0;
    }
    const auto excess = [&](int weight) {
        return total[weight] > 0 ? std::max(1.0, pairs[weight] * cellCount / square(total[weight])) : 1;
    };
    return {.ofCharges = excess(0),
            .ofLennardJones = std::max(excess(1), excess(2)),
            .dilute = 1 - denseCells / cellCount};
}

}  // namespace lockstep
