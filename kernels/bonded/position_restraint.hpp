#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/core/nearest_image.hpp"

namespace lockstep {

/// A `RestraintSpring` at the input's lambda, and its derivatives by lambda.
struct PackedRestraint {
    Position origin;  ///< The part of the reference point that follows the box.
    int globalSlot = 0;
    Float3 stiffness, offset;
    Float3 stiffnessPerLambda, offsetPerLambda;
    Float3 originPerLambda;  ///< In ticks.
};

/// Computes position restraints. One item a restraint of the whole system; the rank that owns its atom
/// computes it.
struct RestrainPosition {
    AtomView atoms;
    StepContext context;
    NearestImage nearestImage;
    const PackedRestraint* restraints;

    template <class Total>
    LOCKSTEP_HD void operator()(int index, Total& sums) const {
        const PackedRestraint& restraint = restraints[index];
        const int size = atoms.layout.groupSize;
        const int place = atoms.find(restraint.globalSlot / size);
        if (place < 0 || place >= atoms.layout.homeGroups) {
            return;
        }
        const int slot = place * size + restraint.globalSlot % size;
        const Float3 stretch =
            nearestImage.of(atoms.metric.between(referenceOf(restraint), atoms.positions[slot]));
        const Float3 force = -timesEach(restraint.stiffness, stretch);
        atoms.addBondedForce(slot, force, context);

        if constexpr (Total::kActive) {
            sums.addEnergy(EnergyTerm::PositionRestraint, -dot(force, stretch) / 2);
            // The offset does not scale with the box, so it counts in the virial.
            const Float3 virial = timesEach(stretch + restraint.offset, force);
            sums.addVirial({{virial.x, virial.y, virial.z}}, -0.5F);
            const Float3 shift =
                atoms.metric.nmPerTick.rowTimes(restraint.originPerLambda) + restraint.offsetPerLambda;
            sums.addDhdl(
                Lambda::Restraint,
                dot(restraint.stiffnessPerLambda, timesEach(stretch, stretch)) / 2 + dot(force, shift));
        }
    }

private:
    /// The reference point. Its offset may span several boxes, which `Metric::moved` does not allow.
    [[nodiscard]] LOCKSTEP_HD Position referenceOf(const PackedRestraint& restraint) const {
        const Float3 ticks = atoms.metric.ticksPerNm.rowTimes(restraint.offset);
        const auto wrapped = [](float part) { return static_cast<std::uint32_t>(roundToInt64(part)); };
        const Position& origin = restraint.origin;
        return {origin.x + wrapped(ticks.x), origin.y + wrapped(ticks.y), origin.z + wrapped(ticks.z)};
    }
};

}  // namespace lockstep
