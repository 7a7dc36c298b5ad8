// The thermostats. Each turns the kinetic energy of the last half step into a scale for the next update.
#pragma once

#include "kernels/core/random.hpp"
#include "kernels/coupling/coupling_state.hpp"
#include "kernels/device/chain.hpp"
#include "kernels/update/velocity_scaling.hpp"

namespace lockstep {

/// One coupling group's heat bath.
struct Bath {
    bool coupled = false;
    double degreesOfFreedom = 0;
    double energyPerDegree = 0;  ///< kB T / 2
    double time = 0;             ///< ps in which it relaxes, or Nose-Hoover's period.
    double interval = 0;         ///< ps from one coupling to the next.

    [[nodiscard]] LOCKSTEP_HD double meanEnergy() const { return degreesOfFreedom * energyPerDegree; }

    /// Stochastic velocity rescaling (Bussi, Donadio and Parrinello 2007).
    [[nodiscard]] LOCKSTEP_HD double drawRescaling(double energy, Random random) const {
        const double memory = time > 0.1 * interval ? std::exp(-interval / time) : 0;
        const double fresh = (1 - memory) * energyPerDegree;
        const double amplitude = std::sqrt(memory * energy) + random.normal() * std::sqrt(fresh);
        return std::sqrt((square(amplitude) + fresh * random.chiSquared(degreesOfFreedom - 1)) / energy);
    }

    /// Berendsen et al. (1984), within GROMACS's limits.
    [[nodiscard]] LOCKSTEP_HD double weakRescaling(double energy) const {
        const double squared = 1 + interval / time * (meanEnergy() / energy - 1);
        return std::sqrt(std::fmin(std::fmax(squared, square(0.8)), square(1.25)));
    }

    /// Nose (1984) and Hoover (1985). The friction acts on the mean of the old and the new velocity.
    LOCKSTEP_HD VelocityScale advanceFriction(double energy, BathState& state) const {
        const double squaredFrequency = square(2 * kPi / time);
        const double before = state.friction;
        state.friction += interval * squaredFrequency * (energy / meanEnergy() - 1);
        state.frictionIntegral += interval * (before + state.friction) / 2;
        state.energyAdded =
            -meanEnergy() * (square(state.friction) / squaredFrequency + 2 * state.frictionIntegral);
        const double half = interval * state.friction / 2;
        return {static_cast<float>((1 - half) / (1 + half)), static_cast<float>(1 / (1 + half))};
    }
};

/// Advances the thermostat and gives its velocity scale. One item a coupling group.
struct ApplyThermostat {
    static constexpr bool kStartsEarly = true;

    ThermostatKind kind;
    std::int64_t seed;
    StepContext context;
    const Bath* baths;
    const KineticSum* kinetic;
    BathState* states;
    VelocityScale* scales;

    LOCKSTEP_HD void operator()(int group) const {
        const Bath bath = baths[group];
        awaitPredecessor();
        const double energy = energyOf(kinetic[group]);
        scales[group] = {};
        if (bath.coupled && kind == ThermostatKind::NoseHoover) {
            scales[group] = bath.advanceFriction(energy, states[group]);
        } else if (bath.coupled && energy > 0) {
            const auto factor =
                static_cast<float>(kind == ThermostatKind::Berendsen
                                       ? bath.weakRescaling(energy)
                                       : bath.drawRescaling(energy, Random(seed, context.step(), group)));
            scales[group].old = factor;
            states[group].energyAdded += (square(static_cast<double>(factor)) - 1) * energy;
        }
    }
};

}  // namespace lockstep
