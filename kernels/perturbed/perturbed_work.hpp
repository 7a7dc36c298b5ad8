// The pairs that have a perturbed atom.
#pragma once

#include "kernels/perturbed/mixed_potential.hpp"
#include "kernels/tiles/listed_pairs.hpp"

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

/// A formula for `ListedPairs`.
struct MixStates {
    static constexpr bool kNeedsBoth = false;

    MixedPotential potential;
    const MixedAtom* atoms;  ///< By shape and member.
    const PairState* table;  ///< By two types, for unit charges.
    int types;

    [[nodiscard]] LOCKSTEP_HD bool isMarked(int atom) const {
        return atoms[atom].kind == MixedAtom::Kind::Perturbed;
    }

    template <class Total>
    LOCKSTEP_HD Float3 operator()(const ListedPair& listed, Total& sums) const {
        const MixedAtom own = atoms[listed.atom];
        const MixedAtom other = atoms[listed.other];
        const float distanceSquared = squaredLength(listed.separation);
        if (own.kind == MixedAtom::Kind::Filler || other.kind == MixedAtom::Kind::Filler ||
            listed.isExcluded || !potential.reaches(distanceSquared)) {
            return {};
        }
        const MixedPair pair =
            potential.pair(distanceSquared, stateOf(own.a, other.a), stateOf(own.b, other.b));
        if constexpr (Total::kActive) {
            pair.addTo(sums, EnergyTerm::LennardJones, EnergyTerm::Coulomb);
        }
        return listed.separation * pair.strength();
    }

private:
    [[nodiscard]] LOCKSTEP_HD PairState stateOf(AtomState first, AtomState second) const {
        PairState pair = table[first.type * types + second.type];
        pair.chargeProduct *= first.charge * second.charge;
        return pair;
    }
};

}  // namespace lockstep
