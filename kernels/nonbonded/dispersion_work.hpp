// Takes what LJ-PME's mesh has computed away from the pairs within the cut-off, excluded ones too.
#pragma once

#include "kernels/nonbonded/ewald_fit.hpp"
#include "kernels/tiles/listed_pairs.hpp"

namespace lockstep {

/// An atom's dispersion charge in the two end states.
struct alignas(8) DispersionCharge {
    float a = 0, b = 0;

    [[nodiscard]] LOCKSTEP_HD bool isZero() const { return a == 0 && b == 0; }
};

/// A formula for `ListedPairs`.
struct RemoveMeshDispersion {
    static constexpr bool kNeedsBoth = true;

    EwaldFit share;
    float cutoffSquared;
    float shift;  ///< Of the energy of pairs that are not excluded.
    float lambda;
    const DispersionCharge* charges;  ///< By shape and member.

    [[nodiscard]] LOCKSTEP_HD bool isMarked(int atom) const { return !charges[atom].isZero(); }

    template <class Total>
    LOCKSTEP_HD Float3 operator()(const ListedPair& pair, Total& sums) const {
        const float distanceSquared = squaredLength(pair.separation);
        if (distanceSquared >= cutoffSquared) {
            return {};
        }
        const DispersionCharge own = charges[pair.atom];
        const DispersionCharge other = charges[pair.other];
        const float change = own.b * other.b - own.a * other.a;
        const float product = std::fma(lambda, change, own.a * other.a);
        const float variable = distanceSquared - share.centre;
        if constexpr (Total::kActive) {
            const float energy =
                evaluatePolynomial<kLongDegree>(share.potential, variable) - (pair.isExcluded ? 0 : shift);
            sums.addEnergy(EnergyTerm::LennardJones, product * energy);
            sums.addDhdl(Lambda::LennardJones, change * energy);
        }
        return pair.separation * (-product * evaluatePolynomial<kLongDegree>(share.force, variable));
    }
};

}  // namespace lockstep
