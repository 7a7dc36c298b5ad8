#include "decomposition/mesh/footprint.hpp"

#include <algorithm>

#include "kernels/core/units.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep {

OccupiedPlanes PlaneFinder::find(std::span<const Position> positions) const {
    stream_.clear(occupied_.data(), occupied_.size());
    launch(stream_, static_cast<int>(positions.size()),
           MarkPlanes{positions.data(), size_, occupied_.data()});
    return occupied_.fetch(stream_);
}

/// The bound is the free flight of the lightest molecule, as in a gas, plus room for it to rotate. Parts of
/// larger molecules move no faster than water.
double longestDrift(const System& system, int searchInterval) {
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
    return kTurning + speed * searchInterval * system.dynamics.timeStep;
}

PointSet footprintOf(std::span<const OccupiedPlanes> sources, const Interactions& interactions,
                     const Box& box, double drift) {
    PointSet footprint;
    for (int axis = 0, first = 0; axis < 3; first += interactions.meshSize[axis++]) {
        const int planes = interactions.meshSize[axis];
        const auto margin = static_cast<int>(std::ceil(std::min(1.0, drift / box.heights()[axis]) * planes));
        std::vector<bool> reached(planes);
        for (int plane = 0; plane < planes; ++plane) {
            if (std::ranges::any_of(
                    sources, [&](const OccupiedPlanes& source) { return source[first + plane] != 0; })) {
                for (int offset = -margin; offset < margin + interactions.splineOrder; ++offset) {
                    reached[wrapIndex(plane + offset, planes)] = true;
                }
            }
        }
        for (int plane = 0; plane < planes; ++plane) {
            if (reached[plane]) {
                footprint.planes[axis].push_back(plane);
            }
        }
    }
    return footprint;
}

}  // namespace lockstep
