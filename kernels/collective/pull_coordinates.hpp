// From the centres of pull groups to the coordinates' values, energies and forces.
#pragma once

#include "kernels/collective/pull_groups.hpp"

namespace lockstep {

struct PullCoordinateState {
    PullCoordinate settings;
    bool startsAtOrigin = false;  ///< Its first group is empty.
    // What `ApplyCylinderForce` needs.
    float meanHeight = 0;
    float forcePerWeight = 0;
};

struct PullCoordinates {
    PullCoordinateState* states;
    int count;
    double startTime, timeStep;
    float inverseRadiusSquared;  ///< Of the cylinders.

    [[nodiscard]] LOCKSTEP_HD double referenceOf(int index, const StepContext& context) const {
        return states[index].settings.referenceAt(startTime + static_cast<double>(context.step()) * timeStep);
    }

    /// Where the first group would be if a coordinate with a direction had its reference value.
    [[nodiscard]] LOCKSTEP_HD Position expectedStartOf(int index, const PullInputs& in) const {
        const PullCoordinate& settings = states[index].settings;
        return in.atoms.metric().movedFar(in.groups[settings.groups[1]].centre,
                                          (settings.direction * -referenceOf(index, in.context)).as<float>());
    }
};

/// A member of a cylinder's first group. Its weight fades as (1 - (distance from the axis / radius)^2)^2.
struct CylinderAtom {
    float height = 0;  ///< Along the axis, from the expected start.
    float weight = 0;
    Float3 weightGradient;

    LOCKSTEP_HD CylinderAtom(const PullInputs& in, const PullCoordinates& coordinates, int index, int slot,
                             float fullWeight) {
        const Float3 axis = coordinates.states[index].settings.direction.as<float>();
        const Float3 offset = in.between(coordinates.expectedStartOf(index, in), in.atoms.positions[slot]);
        height = dot(offset, axis);
        const Float3 radial = multiplyAdd(axis, -height, offset);
        const float depth = std::fmax(1 - squaredLength(radial) * coordinates.inverseRadiusSquared, 0.0F);
        weight = fullWeight * square(depth);
        weightGradient = radial * (-4 * fullWeight * depth * coordinates.inverseRadiusSquared);
    }
};

/// Sums a cylinder's weights and their gradients, and then the same times the height. One item a member at
/// home.
struct SumCylinder {
    PullInputs in;
    PullCoordinates coordinates;
    int coordinate;
    const PullMember* members;

    template <class Total>
    LOCKSTEP_HD void operator()(int index, Total& sums) const {
        if constexpr (Total::kActive) {
            const int slot = in.atoms.findAtHome(members[index].globalSlot);
            const CylinderAtom atom(in, coordinates, coordinate, slot, members[index].weight);
            LOCKSTEP_UNROLL
            for (int part = 0; part < 4; ++part) {
                const float term = part == 0 ? atom.weight : atom.weightGradient[part - 1];
                sums.add(part, term);
                sums.add(4 + part, term * atom.height);
            }
        }
    }
};

/// Adds the forces on a cylinder's first group. One item a member at home.
struct ApplyCylinderForce {
    PullInputs in;
    PullCoordinates coordinates;
    int coordinate;
    const PullMember* members;

    LOCKSTEP_HD void operator()(int index) const {
        const int slot = in.atoms.findAtHome(members[index].globalSlot);
        const PullCoordinateState& state = coordinates.states[coordinate];
        const CylinderAtom atom(in, coordinates, coordinate, slot, members[index].weight);
        const Float3 gradient = multiplyAdd(state.settings.direction.as<float>(), atom.weight,
                                            atom.weightGradient * (atom.height - state.meanHeight));
        in.atoms.addToPairForce(Region::Interior, slot,
                                in.atoms.toScaled(gradient * -state.forcePerWeight, slot, in.context),
                                in.context);
    }
};

/// A pull potential for a force constant of 1.
struct UnitPull {
    double energy = 0;
    double force = 0;  ///< Along the value.

    LOCKSTEP_HD static UnitPull at(PullPotential potential, double value, double reference) {
        if (potential == PullPotential::ConstantForce) {
            return {value, -1};
        }
        const double stretch = value - reference;
        const bool isFlat =
            potential == (stretch < 0 ? PullPotential::FlatBottom : PullPotential::FlatBottomHigh);
        return isFlat ? UnitPull{} : UnitPull{square(stretch) / 2, -stretch};
    }
};

/// Sets the force on every group, adds the energies and clears the cylinders' sums. One item, so that the
/// coordinates add up in their order.
struct EvaluateCoordinates {
    PullInputs in;
    int groupCount;
    PullCoordinates coordinates;
    PullSums* cylinderSums;  ///< By coordinate.

    template <class Total>
    LOCKSTEP_HD void operator()(int /*item*/, Total& sums) const {
        for (int group = 0; group < groupCount; ++group) {
            in.groups[group].force = {};
        }
        for (int index = 0; index < coordinates.count; ++index) {
            evaluate(index, sums);
        }
    }

private:
    /// The vector from a coordinate's first group to its second.
    [[nodiscard]] LOCKSTEP_HD Double3 spanOf(int index, double reference) const {
        const PullCoordinateState& state = coordinates.states[index];
        const PullCoordinate& settings = state.settings;
        if (settings.geometry == PullGeometry::Cylinder) {
            return settings.direction * (reference - cylinderSums[index][4] / cylinderSums[index][0]);
        }
        const Position start = state.startsAtOrigin
                                   ? in.atoms.metric().movedFar({}, settings.origin.as<float>())
                                   : in.groups[settings.groups[0]].centre;
        if (settings.geometry == PullGeometry::PeriodicDirection) {
            return timesEach(in.between(start, coordinates.expectedStartOf(index, in)).as<double>(),
                             settings.axes) +
                   settings.direction * reference;
        }
        return timesEach(in.between(start, in.groups[settings.groups[1]].centre).as<double>(), settings.axes);
    }

    /// Keeps what the cylinder's atoms need of `force`, and returns the sideways force on the second group.
    [[nodiscard]] LOCKSTEP_HD Double3 finishCylinder(int index, double force) const {
        const PullSums sums = cylinderSums[index];
        cylinderSums[index] = {};
        const double meanHeight = sums[4] / sums[0];
        coordinates.states[index].meanHeight = static_cast<float>(meanHeight);
        coordinates.states[index].forcePerWeight = static_cast<float>(force / sums[0]);
        return (Double3{sums[5], sums[6], sums[7]} - Double3{sums[1], sums[2], sums[3]} * meanHeight) *
               (force / sums[0]);
    }

    template <class Total>
    LOCKSTEP_HD void evaluate(int index, Total& sums) const {
        const PullCoordinate& settings = coordinates.states[index].settings;
        const bool isCylinder = settings.geometry == PullGeometry::Cylinder;
        if (isCylinder && cylinderSums[index][0] == 0) {
            in.context.report(FaultKind::EmptyCylinder, 0);
            coordinates.states[index].forcePerWeight = 0;
            return;
        }
        const double reference = coordinates.referenceOf(index, in.context);
        const Double3 span = spanOf(index, reference);
        const Double3 direction = settings.geometry != PullGeometry::Distance
                                      ? settings.direction
                                      : (squaredLength(span) > 0 ? normalized(span) : Double3{});
        const UnitPull unit = UnitPull::at(settings.potential, dot(span, direction), reference);
        const double constantPerLambda = settings.forceConstantB - settings.forceConstant;
        const double constant =
            settings.forceConstant + in.context.lambdas[Lambda::Restraint] * constantPerLambda;
        const Double3 force = direction * (constant * unit.force);
        in.groups[settings.groups[1]].force += force;
        if (isCylinder) {
            in.groups[settings.groups[1]].force += finishCylinder(index, constant * unit.force);
        } else {
            in.groups[settings.groups[0]].force -= force;
        }
        if constexpr (Total::kActive) {
            sums.addEnergy(EnergyTerm::Pull, static_cast<float>(constant * unit.energy));
            sums.addDhdl(Lambda::Restraint, static_cast<float>(constantPerLambda * unit.energy));
            // A force along a fixed direction has a torque. The virial keeps only the symmetric part.
            SymmetricTensor virial;
            virial.addOuter(span.as<float>(), force.as<float>());
            virial.addOuter(force.as<float>(), span.as<float>());
            // The span of a periodic direction holds whole boxes, and as in GROMACS it has none.
            sums.addVirial(virial, settings.geometry == PullGeometry::PeriodicDirection ? 0 : -0.25F);
        }
    }
};

}  // namespace lockstep
