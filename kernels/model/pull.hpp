// The pull code: potentials on the distances between the centres of mass of groups of atoms.
#pragma once

#include <array>
#include <vector>

#include "kernels/model/topology.hpp"

namespace lockstep {

struct PullGroup {
    std::vector<int> atoms;       ///< Global. Without any, the group is a coordinate's `origin`.
    std::vector<double> weights;  ///< Factors on the atoms' masses; empty if all are 1.
    int referenceAtom = 0;        ///< Each atom counts with its image nearest to this one.
};

/// The weight of each atom in the group's centre. A lone atom has one even if it has no mass.
std::vector<double> weightedMassesOf(const PullGroup& group, const Topology& topology);

enum class PullPotential {
    Umbrella,        ///< A spring to the reference value.
    ConstantForce,   ///< The force constant times the value.
    FlatBottom,      ///< A spring that acts only above the reference value.
    FlatBottomHigh,  ///< Only below it.
};

/// How a coordinate's value follows from the vector between its two groups.
enum class PullGeometry {
    Distance,           ///< Its length.
    Direction,          ///< Its component along a direction.
    Cylinder,           ///< Likewise, from those atoms of the first group that lie in line with the second.
    PeriodicDirection,  ///< Like `Direction`, with the image whose value is nearest to the reference value.
};

struct PullCoordinate {
    PullPotential potential = PullPotential::Umbrella;
    PullGeometry geometry = PullGeometry::Distance;
    std::array<int, 2> groups{};
    Double3 axes{1, 1, 1};  ///< 1 for each axis that counts, and 0 for the others.
    Double3 origin;
    Double3 direction;         ///< Of length 1, unless the geometry has none.
    double initialValue = 0;   ///< The reference value at time 0, in nm.
    double rate = 0;           ///< Its change, in nm/ps.
    double forceConstant = 0;  ///< In state A.
    double forceConstantB = 0;

    [[nodiscard]] LOCKSTEP_HD double referenceAt(double time) const { return initialValue + rate * time; }
};

struct Pull {
    std::vector<PullGroup> groups;
    std::vector<PullCoordinate> coordinates;
    double cylinderRadius = 0;
    /// Images are taken around a group's centre of mass, and its reference atom only helps to find that.
    bool centresImages = false;
};

}  // namespace lockstep
