#include "kernels/perturbed/mixed_potential.hpp"

namespace lockstep {

MixedPotential MixedPotential::listed(const System& system) {
    const SoftCore core = system.perturbation ? system.perturbation->softCore : SoftCore{};
    MixedPotential potential;
    potential.coulombFactor_ = static_cast<float>(system.interactions.coulombFactor);
    if (core.form == SoftCore::Form::Gapsys) {
        potential.lennardJonesCore_.gapsysScale = static_cast<float>(core.lennardJonesScale);
        potential.coulombCore_.gapsysScale = static_cast<float>(core.coulombScale);
        potential.defaultSigma6_ = static_cast<float>(std::pow(core.gapsysSigma, 6));
        potential.widestCoulombCore_ = static_cast<float>(system.interactions.cutoff);
        return potential;
    }
    potential.lennardJonesCore_.beutlerAlpha = static_cast<float>(core.alpha);
    potential.power_ = core.power;
    potential.defaultSigma6_ = static_cast<float>(std::pow(core.sigma, 6));
    if (core.softensCoulomb) {
        potential.coulombCore_ = potential.lennardJonesCore_;
        potential.leastSigma6_ = potential.defaultSigma6_;
    }
    return potential;
}

MixedPotential MixedPotential::nonbonded(const System& system) {
    const Interactions& interactions = system.interactions;
    MixedPotential potential = listed(system);
    potential.lennardJonesEnd_ = static_cast<float>(interactions.lennardJonesEnd());
    potential.coulombEnd_ = static_cast<float>(interactions.cutoff);
    potential.dispersion_ = PowerModifier<6, float>(interactions);
    potential.repulsion_ = PowerModifier<12, float>(interactions);
    if (interactions.usesMesh) {
        potential.beta_ = static_cast<float>(interactions.beta());
        potential.meshShift_ = interactions.shiftCoulomb
                                   ? static_cast<float>(interactions.ewaldTolerance / interactions.cutoff)
                                   : 0;
    } else if (interactions.reactionField) {
        potential.fieldFactor_ = static_cast<float>(*interactions.reactionField);
        potential.fieldShift_ = static_cast<float>(interactions.reactionFieldShift());
    }
    return potential;
}

}  // namespace lockstep
