// The correction of Ewald sums for a slab (Yeh and Berkowitz 1999), with the terms for a net charge
// (Ballenegger, Arnold and Cerda 2009). Heights count from the floor of the box, so the empty space must hold
// that floor. As in GROMACS, the correction has no virial.
#pragma once

#include "kernels/atoms/atom_view.hpp"

namespace lockstep {

/// Something of end state A, and then of B.
using ByEndState = std::array<float, 2>;

/// The sums of q z in the two end states, and then those of q z^2.
using DipoleSums = Sums<4>;

struct SlabInputs {
    AtomView atoms;
    StepContext context;
    const ByEndState* charges;  ///< By shape and member.
    ByEndState netCharges;
    float strength;  ///< 2 pi times Coulomb's constant.

    [[nodiscard]] LOCKSTEP_HD float factor() const { return strength * atoms.geometry->inverseVolume; }
    [[nodiscard]] LOCKSTEP_HD float heightOf(int slot) const {
        return static_cast<float>(atoms.positions[slot].z) * atoms.metric().nmPerTick.zz;
    }
    [[nodiscard]] LOCKSTEP_HD float weightOfState(int state) const {
        return weightOf(static_cast<EndState>(state), context.lambdas[Lambda::Coulomb]);
    }
};

/// One item a home slot.
struct SumDipole {
    SlabInputs in;

    template <class Total>
    LOCKSTEP_HD void operator()(int slot, Total& sums) const {
        if constexpr (Total::kActive) {
            const float height = in.heightOf(slot);
            LOCKSTEP_UNROLL
            for (int state = 0; state < 2; ++state) {
                const float moment = in.charges[in.atoms.shapeSlotOf(slot)][state] * height;
                sums.add(state, moment);
                sums.add(2 + state, moment * height);
            }
        }
    }
};

/// Keeps the dipoles, adds the energy and clears the sums. One item.
struct TakeDipole {
    SlabInputs in;
    DipoleSums* moments;
    ByEndState* dipoles;

    template <class Total>
    LOCKSTEP_HD void operator()(int /*item*/, Total& sums) const {
        for (int state = 0; state < 2; ++state) {
            const double dipole = (*moments)[state];
            (*dipoles)[state] = static_cast<float>(dipole);
            if constexpr (Total::kActive) {
                const double net = in.netCharges[state];
                const double spread =
                    (*moments)[2 + state] + net * square(in.atoms.metric().nmPerTick.zz * kTicksPerBox) / 12;
                const auto energy = static_cast<float>(in.factor() * (square(dipole) - net * spread));
                sums.addEnergy(EnergyTerm::CoulombReciprocal, in.weightOfState(state) * energy);
                sums.addDhdl(Lambda::Coulomb,
                             weightDerivativeOf<float>(static_cast<EndState>(state)) * energy);
            }
        }
        *moments = {};
    }
};

/// One item a home slot.
struct ApplySlabForce {
    SlabInputs in;
    const ByEndState* dipoles;

    LOCKSTEP_HD void operator()(int slot) const {
        float force = 0;
        LOCKSTEP_UNROLL
        for (int state = 0; state < 2; ++state) {
            const float field =
                2 * in.factor() * (in.netCharges[state] * in.heightOf(slot) - (*dipoles)[state]);
            force += in.weightOfState(state) * in.charges[in.atoms.shapeSlotOf(slot)][state] * field;
        }
        in.atoms.addToPairForce(Region::Interior, slot, in.atoms.toScaled({0, 0, force}, slot, in.context),
                                in.context);
    }
};

}  // namespace lockstep
