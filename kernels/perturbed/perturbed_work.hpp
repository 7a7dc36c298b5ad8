// The pairs of the perturbed atoms, taken from the rows of the ordinary pair list. Each atom pair's force is
// rounded by itself, so their order changes no bit.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/device/jagged.hpp"
#include "kernels/pairlist/exclusions.hpp"
#include "kernels/pairlist/rows.hpp"
#include "kernels/perturbed/mixed_potential.hpp"

namespace lockstep {

struct AtomState {
    float charge = 0;
    int type = 0;
};

/// A slot of a shape.
struct MixedAtom {
    enum class Kind { Filler, Plain, Perturbed };
    Kind kind = Kind::Filler;
    AtomState a, b;
};

/// One item for each perturbed atom and each of the `lanes` that share its row.
struct SumPerturbedPairs {
    AtomView atoms;
    StepContext context;
    Region region;
    Rows rows;
    const int* slots;  ///< Of the perturbed atoms.
    int lanes;

    MixedPotential potential;
    const MixedAtom* shapeAtoms;           ///< By shape and member.
    JaggedView<ExcludedGroup> exclusions;  ///< By shape.
    const PairState* table;                ///< By two types, for unit charges.
    int types;

    template <class Total>
    LOCKSTEP_HD void operator()(int item, Total& sums) const {
        const int size = atoms.layout.groupSize;
        const int slot = slots[item / lanes];
        const int place = slot / size;
        // The group is its own last partner, on the rank where it is at home.
        const int entries = rows.lengths[place].total;
        const int partners = entries + (region == Region::Interior ? 1 : 0);
        WideForce force;
        for (int index = item % lanes; index < partners; index += lanes) {
            force +=
                addPartner(slot, index < entries ? placeInEntry(rows.row(place)[index], size) : place, sums);
        }
        atoms.addToPairForce(region, slot, force, context);
    }

private:
    /// Adds the forces on the group at `partner`, and returns that on `slot`.
    template <class Total>
    LOCKSTEP_HD WideForce addPartner(int slot, int partner, Total& sums) const {
        const int size = atoms.layout.groupSize;
        const int member = slot % size;
        const GroupIdentity group = atoms.identities[slot / size];
        const GroupIdentity partnerGroup = atoms.identities[partner];
        const int offset = partnerGroup.global - group.global;
        const std::uint32_t excluded = exclusionMaskAt(offset, exclusions[group.shape]) >> (member * size);
        const MixedAtom own = shapeAtoms[group.shape * size + member];

        WideForce total;
        for (int other = 0; other < size; ++other) {
            const MixedAtom atom = shapeAtoms[partnerGroup.shape * size + other];
            // Of two perturbed atoms, the earlier in the topology takes the pair.
            const bool isOurs = atom.kind == MixedAtom::Kind::Perturbed ? offset * size + other > member
                                                                        : atom.kind == MixedAtom::Kind::Plain;
            const int otherSlot = partner * size + other;
            const Float3 separation = atoms.nearestImage().of(
                atoms.metric().between(atoms.positions[otherSlot], atoms.positions[slot]));
            const float distanceSquared = squaredLength(separation);
            if (!isOurs || (excluded >> other & 1U) != 0 || !potential.reaches(distanceSquared)) {
                continue;
            }
            const MixedPair pair =
                potential.pair(distanceSquared, stateOf(own.a, atom.a), stateOf(own.b, atom.b));
            const Float3 scaled = separation * (pair.strength() * atoms.forceScale);
            if (!(sumOfMagnitudes(scaled) < kForceLimit)) {
                context.report(FaultKind::ForceRange, slot);
            }
            const WideForce force = roundForce(scaled).as<std::int64_t>();
            total += force;
            atoms.addToPairForce(region, otherSlot, -force, context);
            if constexpr (Total::kActive) {
                pair.addTo(sums, EnergyTerm::LennardJones, EnergyTerm::Coulomb);
                SymmetricTensor virial;
                virial.addOuter(separation, separation * pair.strength());
                sums.addVirial(virial, -0.5F);
            }
        }
        return total;
    }

    [[nodiscard]] LOCKSTEP_HD PairState stateOf(AtomState first, AtomState second) const {
        PairState pair = table[first.type * types + second.type];
        pair.chargeProduct *= first.charge * second.charge;
        return pair;
    }
};

}  // namespace lockstep
