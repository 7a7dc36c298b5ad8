#pragma once

#include "kernels/nonbonded/pair_inputs.hpp"

namespace lockstep {

/// Starts the pair force on a slot. In the interior, that is the force from the other atoms of its group.
/// Most such pairs are excluded, and have only the correction of the mesh or reaction field.
template <int Size, class Total>
LOCKSTEP_HD void startPairForce(const PairInputs& inputs, int slot, Total& sums) {
    // Coefficients that an input lacks are zero, so the general form serves all.
    constexpr PairForm kCompact{.ewaldDegree = kCompactDegree, .hasFarShell = true};
    const AtomView& atoms = inputs.atoms;
    const int place = slot / Size;
    const int member = slot % Size;
    Float3 force;
    LOCKSTEP_UNROLL
    for (int ahead = 1; ahead < Size; ++ahead) {
        if (inputs.region != Region::Interior) {
            break;
        }
        const int other = (member + ahead) % Size;
        const Position own = atoms.positions[slot];
        const Position partner = atoms.positions[place * Size + other];
        const Float3 separation = atoms.metric().between(partner, own);
        AtomPair<float> pair{squaredLength(separation), 0, own.charge * partner.charge * inputs.chargeFactor};
        const PairShape* shape = atoms.layout.isSolute(place) ? &inputs.shapeAt(place) : nullptr;
        float strength = 0;
        const bool isIncluded = shape != nullptr && std::max(member, other) < kWaterSite &&
                                (shape->ownExclusions >> (member * kWaterSite + other) & 1U) == 0;
        pair.inverseDistance = fastInverseSqrt(pair.distanceSquared);
        pair.excludeUnless(isIncluded);
        if (isIncluded) {
            pair.coefficients = inputs.table[shape->types[member] * inputs.types + shape->types[other]];
            strength = pair.force<kGeneralForm>(inputs.potential, true, true);
        } else if (kCompact.ewaldDegree >= inputs.form.ewaldDegree) {
            strength = pair.force<kCompact>(inputs.potential, true, false);
        } else {
            strength = pair.force<kGeneralForm>(inputs.potential, true, false);
        }
        force = multiplyAdd(separation, strength, force);
        if constexpr (Total::kActive) {
            const float half = 0.5F / atoms.forceScale;  // The other atom has the other half.
            sums.addEnergy(EnergyTerm::Coulomb, pair.coulombEnergy<kGeneralForm>(inputs.potential) * half);
            sums.addEnergy(EnergyTerm::LennardJones,
                           pair.lennardJonesEnergy<kGeneralForm>(inputs.potential) * half);
            SymmetricTensor virial;
            virial.addOuter(separation, separation * strength);
            sums.addVirial(virial, -0.5F * half);
        }
    }
    if (!(sumOfMagnitudes(force) < kForceLimit)) {
        inputs.context.report(FaultKind::ForceRange, slot);
    }
    inputs.output()[slot] = roundForce(force);
}

}  // namespace lockstep
