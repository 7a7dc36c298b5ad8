#include "kernels/coupling/coupling.hpp"

#include <algorithm>

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

Mass<float> massOf(const Atom& atom) {
    return {static_cast<float>(atom.mass), static_cast<float>(atom.massPerLambda)};
}

std::vector<Bath> bathsOf(const Dynamics& dynamics) {
    const double interval = dynamics.intervals.thermostat * dynamics.timeStep;
    std::vector<Bath> baths;
    baths.reserve(dynamics.couplingGroups.size());
    for (const CouplingGroup& group : dynamics.couplingGroups) {
        // Only v-rescale allows a coupling time of zero, and only Nose-Hoover needs a temperature above zero.
        const bool timed =
            group.time > 0 || (group.time == 0 && dynamics.thermostat == ThermostatKind::VelocityRescale);
        const bool warm = group.temperature > 0 || dynamics.thermostat != ThermostatKind::NoseHoover;
        baths.push_back({.coupled = timed && warm && group.degreesOfFreedom > 0,
                         .degreesOfFreedom = group.degreesOfFreedom,
                         .energyPerDegree = kBoltzmann * group.temperature / 2,
                         .time = group.time,
                         .interval = interval});
    }
    return baths;
}

std::vector<Mass<double>> momentumGroupMasses(const System& system) {
    const std::vector<std::uint8_t>& groups = system.topology.momentumGroups;
    std::vector<Mass<double>> masses(system.dynamics.momentumGroups);
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        for (int atom = 0; atom < molecule.size(); ++atom) {
            if (const std::size_t group = groups.empty() ? 0 : groups[firstAtom + atom];
                group < masses.size()) {
                masses[group].value += molecule.atoms[atom].mass;
                masses[group].perLambda += molecule.atoms[atom].massPerLambda;
            }
        }
    });
    return masses;
}

}  // namespace

Coupling::Coupling(const Stream& stream, const AtomView& atoms, const System& system,
                   const Grouping& grouping, SumOverRanks sumOverRanks)
    : stream_(stream),
      atoms_(atoms),
      sumOverRanks_(std::move(sumOverRanks)),
      system_(system),
      masses_(stream, grouping.tabulate(system.topology, massOf)),
      baths_(stream, bathsOf(system.dynamics)),
      states_(stream, baths_.size()),
      kinetic_(stream, 2 * baths_.size()),
      scales_(stream, baths_.size()),
      groupMasses_(stream, momentumGroupMasses(system)),
      momenta_(stream, groupMasses_.size()) {}

template <int Size>
void Coupling::reduce(Sums<Size>* sums, int count) const {
    sumOverRanks_({reinterpret_cast<std::int64_t*>(sums), static_cast<std::size_t>(count) * Size});
}

void Coupling::measureBefore(const Stream& stream, std::int64_t step) {
    const Motion motion = motionAt(std::max(step - 1, system_.dynamics.firstStep));
    launch(stream, couplingGroups(), ClearKineticEnergy{kineticBefore(step)});
    for (int group = 0; group < couplingGroups(); ++group) {
        launchSumming(stream, atoms_.layout.homeSlots(), SumKineticEnergy{motion, group},
                      kineticBefore(step) + group);
    }
    reduce(kineticBefore(step), couplingGroups());
}

void Coupling::applyThermostat(const Stream& stream, std::int64_t step, const StepContext& context) {
    launch(stream, couplingGroups(),
           ApplyThermostat{system_.dynamics.thermostat, system_.dynamics.seed, context, baths_.data(),
                           kineticBefore(step), states_.data(), scales_.data()});
}

void Coupling::removeMomentum(std::int64_t step) {
    const auto groups = static_cast<int>(momenta_.size());
    const int slots = atoms_.layout.homeSlots();
    stream_.clear(momenta_.data(), groups);
    for (int group = 0; group < groups; ++group) {
        launchSumming(stream_, slots, SumMomentum{motionAt(step), group}, momenta_.data() + group);
    }
    reduce(momenta_.data(), groups);
    launch(stream_, slots, RemoveMomentum{motionAt(step), groups, momenta_.data(), groupMasses_.data()});
}

void Coupling::copyToHost(HostCopy copy) {
    kinetic_.copyToHost(stream_, copy);
    states_.copyToHost(stream_, copy);
}

Kinetics Coupling::kinetics(HostCopy copy) const {
    const std::span<const KineticSum> sums = kinetic_.onHost(copy);
    Kinetics kinetics{std::vector<KineticSum>(baths_.size())};
    for (std::size_t index = 0; index < sums.size(); ++index) {
        sums[index].addTo(kinetics.halfSteps[index % baths_.size()]);
    }
    for (const BathState& state : states_.onHost(copy)) {
        kinetics.thermostatEnergy += state.energyAdded;
    }
    return kinetics;
}

std::vector<BathState> Coupling::save(std::int64_t step) const {
    std::vector<BathState> states = states_.fetch(stream_);
    for (int group = 0; group < couplingGroups(); ++group) {
        stream_.copy(&states[group].kinetic, kineticBefore(step) + group, 1);
    }
    stream_.synchronize();
    return states;
}

void Coupling::restore(std::int64_t step, const std::vector<BathState>& states) {
    stream_.copy(states_.data(), states.data(), couplingGroups());
    for (int group = 0; group < couplingGroups(); ++group) {
        stream_.copy(kineticBefore(step) + group, &states[group].kinetic, 1);
    }
    stream_.synchronize();
}

}  // namespace lockstep
