// The sums over all atoms that the thermostat and centre-of-mass removal need, and what those do with them.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/core/random.hpp"
#include "kernels/coupling/coupling_state.hpp"
#include "kernels/update/friction.hpp"

namespace lockstep {

using MomentumSum = Sums<3>;

/// Velocities with their masses.
struct Motion {
    AtomView atoms;
    const float* masses;  ///< By shape and member; zero for a blank.

    [[nodiscard]] LOCKSTEP_HD float massOf(int slot) const {
        const int size = atoms.layout.groupSize;
        return masses[atoms.identities[slot / size].shape * size + slot % size];
    }
};

/// One item a slot.
struct SumKineticEnergy {
    Motion motion;
    int couplingGroup;

    template <class Total>
    LOCKSTEP_HD void operator()(int slot, Total& sums) const {
        const Velocity velocity = motion.atoms.velocities[slot];
        if constexpr (Total::kActive) {
            if (velocity.couplingGroup == couplingGroup) {
                sums.add(0, motion.massOf(slot) * squaredLength(velocity.value) / 2);
            }
        }
    }
};

/// One item a slot.
struct SumMomentum {
    Motion motion;
    int momentumGroup;

    template <class Total>
    LOCKSTEP_HD void operator()(int slot, Total& sums) const {
        const Velocity velocity = motion.atoms.velocities[slot];
        if constexpr (Total::kActive) {
            if (velocity.momentumGroup == momentumGroup) {
                const Float3 momentum = velocity.value * motion.massOf(slot);
                sums.add(0, momentum.x);
                sums.add(1, momentum.y);
                sums.add(2, momentum.z);
            }
        }
    }
};

/// One item a slot.
struct RemoveMomentum {
    Motion motion;
    int groups;
    const MomentumSum* momenta;
    const double* groupMasses;

    LOCKSTEP_HD void operator()(int slot) const {
        Velocity& velocity = motion.atoms.velocities[slot];
        if (velocity.momentumGroup < groups && motion.massOf(slot) > 0) {
            const MomentumSum& sum = momenta[velocity.momentumGroup];
            velocity.value -=
                (Double3{sum[0], sum[1], sum[2]} * (1 / groupMasses[velocity.momentumGroup])).as<float>();
        }
    }
};

struct Bath {
    bool coupled = false;
    double degreesOfFreedom = 0;
    double energyPerDegree = 0;  ///< kB T / 2
    double memory = 0;           ///< The share of the kinetic energy that survives one coupling interval.
    double energyAdded = 0;      ///< Since the start.
};

/// Stochastic velocity rescaling (Bussi, Donadio and Parrinello 2007). One item a coupling group.
struct DrawVelocityFactor {
    std::int64_t seed, step;
    const KineticSum* kinetic;
    Bath* baths;
    VelocityScale* factors;

    LOCKSTEP_HD void operator()(int group) const {
        Bath& bath = baths[group];
        const double energy = kinetic[group][0];
        factors[group] = {};
        if (!bath.coupled || energy <= 0) {
            return;
        }
        Random random(seed, step, group);
        const double fresh = (1 - bath.memory) * bath.energyPerDegree;
        const double amplitude = std::sqrt(bath.memory * energy) + random.normal() * std::sqrt(fresh);
        const double target = square(amplitude) + fresh * random.chiSquared(bath.degreesOfFreedom - 1);
        factors[group].old = static_cast<float>(std::sqrt(target / energy));
        bath.energyAdded += (square(static_cast<double>(factors[group].old)) - 1) * energy;
    }
};

}  // namespace lockstep
