// What the couplings do with every atom: sum its motion, and shift or scale its velocity.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/coupling/coupling_state.hpp"
#include "kernels/device/chain.hpp"

namespace lockstep {

using MomentumSum = Sums<3>;

template <class Real>
struct Mass {
    Real value = 0;  ///< At the first step's lambda.
    Real perLambda = 0;
};

/// Velocities with their masses.
struct Motion {
    AtomView atoms;
    const Mass<float>* masses;  ///< By shape and member; zero for a filler.
    float lambdaChange;

    [[nodiscard]] LOCKSTEP_HD Mass<float> massOf(int slot) const {
        const Mass<float> mass = masses[atoms.shapeSlotOf(slot)];
        return {std::fma(lambdaChange, mass.perLambda, mass.value), mass.perLambda};
    }
};

/// Zeroes the sums of the kinetic energy. Unlike a memset, it lets the next kernel start early. One item a
/// coupling group.
struct ClearKineticEnergy {
    static constexpr bool kStartsEarly = true;

    KineticSum* sums;

    LOCKSTEP_HD void operator()(int group) const {
        awaitPredecessor();
        sums[group] = {};
    }
};

/// Sums the kinetic energy of each coupling group. One item a slot.
struct SumKineticEnergy {
    static constexpr bool kStartsEarly = true;

    Motion motion;
    int couplingGroup;

    template <class Total>
    LOCKSTEP_HD void operator()(int slot, Total& sums) const {
        awaitPredecessor();
        const Velocity velocity = motion.atoms.velocities[slot];
        if constexpr (Total::kActive) {
            if (velocity.couplingGroup == couplingGroup) {
                const Mass<float> mass = motion.massOf(slot);
                SymmetricTensor tensor;
                tensor.addOuter(velocity.value, velocity.value * (mass.value / 2));
                LOCKSTEP_UNROLL
                for (int element = 0; element < 6; ++element) {
                    sums.add(element, tensor.elements[element]);
                }
                sums.add(6, mass.perLambda * squaredLength(velocity.value) / 2);
            }
        }
    }
};

/// Sums the momentum for centre-of-mass removal. One item a slot.
struct SumMomentum {
    Motion motion;
    int momentumGroup;

    template <class Total>
    LOCKSTEP_HD void operator()(int slot, Total& sums) const {
        const Velocity velocity = motion.atoms.velocities[slot];
        if constexpr (Total::kActive) {
            if (velocity.momentumGroup == momentumGroup) {
                const Float3 momentum = velocity.value * motion.massOf(slot).value;
                sums.add(0, momentum.x);
                sums.add(1, momentum.y);
                sums.add(2, momentum.z);
            }
        }
    }
};

/// Subtracts the centre-of-mass velocity. One item a slot.
struct RemoveMomentum {
    Motion motion;
    int groups;
    const MomentumSum* momenta;
    const Mass<double>* groupMasses;

    LOCKSTEP_HD void operator()(int slot) const {
        Velocity& velocity = motion.atoms.velocities[slot];
        if (velocity.momentumGroup < groups && motion.massOf(slot).value > 0) {
            const MomentumSum& sum = momenta[velocity.momentumGroup];
            const Mass<double> mass = groupMasses[velocity.momentumGroup];
            const double inverseMass = 1 / (mass.value + motion.lambdaChange * mass.perLambda);
            velocity.value -=
                velocity.unlessFrozen((Double3{sum[0], sum[1], sum[2]} * inverseMass).as<float>());
        }
    }
};

}  // namespace lockstep
