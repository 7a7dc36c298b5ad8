#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/device/keyed_table.hpp"
#include "kernels/model/term_profiles.hpp"

namespace lockstep {

/// A restrained atom and its reference point.
struct Tether {
    Position origin;  ///< The part of the reference point that follows the box.
    Float3 offset;    ///< The part that does not, in nm.
    int globalSlot = 0;
};

/// A `RestraintSpring` at the first step's lambda, and its derivatives by lambda.
struct PackedRestraint {
    Tether tether;
    Float3 stiffness;
    Float3 stiffnessPerLambda, offsetPerLambda;
    Float3 originPerLambda;  ///< In ticks.

    [[nodiscard]] LOCKSTEP_HD PackedRestraint at(const Lambdas& lambdas) const {
        PackedRestraint now = *this;
        if (const float change = lambdas.changeOf(Lambda::Restraint); change != 0) {
            now.tether.origin = movedByTicks(tether.origin, originPerLambda * change);
            now.tether.offset += offsetPerLambda * change;
            now.stiffness += stiffnessPerLambda * change;
        }
        return now;
    }

    [[nodiscard]] LOCKSTEP_HD Float3 force(Float3 stretch) const { return -timesEach(stiffness, stretch); }

    LOCKSTEP_HD void addEnergies(Float3 stretch, const Metric& metric, EnergySums& sums) const {
        sums.addEnergy(EnergyTerm::PositionRestraint, -dot(force(stretch), stretch) / 2);
        const Float3 shift = metric.nmPerTick.rowTimes(originPerLambda) + offsetPerLambda;
        sums.addDhdl(Lambda::Restraint,
                     dot(stiffnessPerLambda, timesEach(stretch, stretch)) / 2 + dot(force(stretch), shift));
    }
};

struct PackedFlatBottom {
    Tether tether;
    FlatBottom shape;

    [[nodiscard]] LOCKSTEP_HD PackedFlatBottom at(const Lambdas& /*lambdas*/) const { return *this; }

    [[nodiscard]] LOCKSTEP_HD Float3 force(Float3 stretch) const { return shape.at(stretch).force; }

    LOCKSTEP_HD void addEnergies(Float3 stretch, const Metric& /*metric*/, EnergySums& sums) const {
        sums.addEnergy(EnergyTerm::FlatBottomedRestraint, shape.at(stretch).energy);
    }
};

/// Computes position restraints of one of the two kinds above. One item a home slot, from the first that
/// bonded terms act on.
template <class Restraint>
struct RestrainPosition {
    AtomView atoms;
    StepContext context;
    KeyedView<Restraint> restraints;  ///< By global slot.

    template <class Total>
    LOCKSTEP_HD void operator()(int item, Total& sums) const {
        const int slot = atoms.firstBonded * atoms.layout.groupSize + item;
        for (const Restraint& restraint : restraints[atoms.globalSlotOf(slot)]) {
            restrain(slot, restraint.at(context.lambdas), sums);
        }
    }

private:
    template <class Total>
    LOCKSTEP_HD void restrain(int slot, const Restraint& restraint, Total& sums) const {
        const Tether& tether = restraint.tether;
        const Position reference = atoms.metric().movedFar(tether.origin, tether.offset);
        const Float3 stretch =
            atoms.nearestImage().of(atoms.metric().between(reference, atoms.positions[slot]));
        const Float3 force = restraint.force(stretch);
        atoms.addBondedForce(slot, force, context);

        if constexpr (Total::kActive) {
            restraint.addEnergies(stretch, atoms.metric(), sums);
            // The offset does not scale with the box, so it counts in the virial.
            const Float3 virial = timesEach(stretch + tether.offset, force);
            sums.addVirial({{virial.x, virial.y, virial.z}}, -0.5F);
        }
    }
};

}  // namespace lockstep
