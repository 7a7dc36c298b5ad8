#include "decomposition/mesh/cores.hpp"

#include <algorithm>

#include "kernels/core/units.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

/// Along each axis, all but the longest run of planes that are not `occupied`.
MeshBlock blockAround(std::span<const std::uint64_t> occupied, Int3 size) {
    std::array<int, 3> first{}, width{};
    for (int axis = 0; axis < 3; occupied = occupied.subspan(size[axis++])) {
        const int planes = size[axis];
        int longest = 0;
        for (int plane = 0, run = 0; plane < 2 * planes && longest < planes; ++plane) {
            run = occupied[plane % planes] != 0 ? 0 : run + 1;
            if (run > longest) {
                longest = run;
                first[axis] = (plane + 1) % planes;
            }
        }
        width[axis] = planes - longest;
    }
    return {{first[0], first[1], first[2]}, {width[0], width[1], width[2]}};
}

}  // namespace

MeshBlock CoreFinder::find(std::span<const Position> positions) const {
    stream_.clear(occupied_.data(), occupied_.size());
    launch(stream_, static_cast<int>(positions.size()),
           MarkPlanes{positions.data(), size_, occupied_.data()});
    return blockAround(occupied_.fetch(stream_), size_);
}

MeshBlock coverOf(std::span<const MeshBlock> cores, Int3 size) {
    std::vector<std::uint64_t> occupied(size.x + size.y + size.z);
    for (const MeshBlock& core : cores) {
        for (int axis = 0, first = 0; axis < 3; first += size[axis++]) {
            for (int plane = 0; plane < core.size[axis]; ++plane) {
                occupied[first + (core.first[axis] + plane) % size[axis]] = 1;
            }
        }
    }
    return blockAround(occupied, size);
}

/// It allows for the free flight of the lightest molecule, as in a gas, plus room for it to rotate. Parts of
/// larger molecules move no faster than water.
int firstMargin(const System& system, int searchInterval) {
    constexpr double kTurning = 0.3, kDeviations = 6, kRoomTemperature = 300;
    double mass = 18;
    for (const MoleculeType& molecule : system.topology.moleculeTypes) {
        double total = 0;
        for (const Atom& atom : molecule.atoms) {
            total += atom.mass;
        }
        mass = total > 0 ? std::min(mass, total) : mass;
    }
    const double speed =
        kDeviations * std::sqrt(kBoltzmann * std::max(kRoomTemperature, system.expectedTemperature()) / mass);
    const double drift = kTurning + speed * searchInterval * system.dynamics.timeStep;
    double planes = 0;
    for (int axis = 0; axis < 3; ++axis) {
        planes = std::max(
            planes, std::min(1.0, drift / system.box.heights()[axis]) * system.interactions.meshSize[axis]);
    }
    return static_cast<int>(std::ceil(planes));
}

/// It narrows slowly, because the first lifetimes of the pair list are few samples.
int nextMargin(int last, int furthest) {
    return std::max(last - 1, furthest + furthest / 3 + 2);
}

}  // namespace lockstep
