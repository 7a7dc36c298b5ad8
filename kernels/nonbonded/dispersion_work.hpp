// Takes what LJ-PME's mesh has computed away from the pairs within the cut-off, excluded ones too.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/device/jagged.hpp"
#include "kernels/nonbonded/ewald_fit.hpp"
#include "kernels/pairlist/exclusions.hpp"
#include "kernels/pairlist/rows.hpp"

namespace lockstep {

/// An atom's dispersion charge in the two end states.
struct alignas(8) DispersionCharge {
    float a = 0, b = 0;

    [[nodiscard]] LOCKSTEP_HD bool isZero() const { return a == 0 && b == 0; }
};

/// One item for each slot of a row's group and each of the `lanes` that share the row.
struct RemoveMeshDispersion {
    AtomView atoms;
    StepContext context;
    Region region;
    Rows rows;
    int lanes;

    EwaldFit share;
    float cutoffSquared;
    float shift;                           ///< Of the energy of pairs that are not excluded.
    const DispersionCharge* charges;       ///< By shape and member.
    JaggedView<ExcludedGroup> exclusions;  ///< By shape.

    template <class Total>
    LOCKSTEP_HD void operator()(int item, Total& sums) const {
        const int size = atoms.layout.groupSize;
        // Members change slowest, so that whole warps can skip water's hydrogens.
        const int place = item / lanes % rows.count;
        const int slot = place * size + item / lanes / rows.count;
        const DispersionCharge own = charges[atoms.shapeSlotOf(slot)];
        if (own.isZero()) {
            return;
        }
        // The group is its own last partner, on the rank where it is at home.
        const int entries = rows.lengths[place].total;
        const int partners = entries + (region == Region::Interior ? 1 : 0);
        WideForce force;
        for (int index = item % lanes; index < partners; index += lanes) {
            const int partner = index < entries ? placeInEntry(rows.row(place)[index], size) : place;
            force += atoms.toScaled(forceFrom(partner, place, slot, own, sums), slot, context);
        }
        atoms.addToPairForce(region, slot, force, context);
    }

private:
    /// The force on `slot`, of the group at `place`, from the group at `partner`.
    template <class Total>
    LOCKSTEP_HD Float3 forceFrom(int partner, int place, int slot, DispersionCharge own, Total& sums) const {
        const int size = atoms.layout.groupSize;
        const GroupIdentity partnerGroup = atoms.identities[partner];
        Float3 force;
        for (int other = 0; other < size; ++other) {
            const DispersionCharge charge = charges[partnerGroup.shape * size + other];
            const int otherSlot = partner * size + other;
            if (charge.isZero() || otherSlot == slot) {
                continue;
            }
            const Float3 separation = atoms.nearestImage().of(
                atoms.metric().between(atoms.positions[otherSlot], atoms.positions[slot]));
            const float distanceSquared = squaredLength(separation);
            if (distanceSquared >= cutoffSquared) {
                continue;
            }
            const float change = own.b * charge.b - own.a * charge.a;
            const float product = std::fma(context.lambdas[Lambda::LennardJones], change, own.a * charge.a);
            const Float3 push = separation * (-product * evaluatePolynomial<kLongDegree>(
                                                             share.force, distanceSquared - share.centre));
            force += push;
            if constexpr (Total::kActive) {
                // The partner's row has the other half of each.
                const GroupIdentity group = atoms.identities[place];
                const std::uint32_t excluded =
                    exclusionMaskAt(partnerGroup.global - group.global, exclusions[group.shape]);
                const float energy =
                    evaluatePolynomial<kLongDegree>(share.potential, distanceSquared - share.centre) -
                    ((excluded >> (slot % size * size + other) & 1U) != 0 ? 0 : shift);
                sums.addEnergy(EnergyTerm::LennardJones, product * energy / 2);
                sums.addDhdl(Lambda::LennardJones, change * energy / 2);
                SymmetricTensor virial;
                virial.addOuter(separation, push);
                sums.addVirial(virial, -0.25F);
            }
        }
        return force;
    }
};

}  // namespace lockstep
