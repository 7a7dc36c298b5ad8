#include "kernels/coupling/coupling.hpp"

#include <cmath>

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

std::vector<float> massesOf(const Topology& topology, const Grouping& grouping) {
    std::vector<float> masses;
    for (int shape = 0; shape < std::ssize(grouping.shapes); ++shape) {
        for (int member = 0; member < grouping.groupSize; ++member) {
            const Atom* atom = grouping.atomOf(topology, shape, member);
            masses.push_back(atom != nullptr ? static_cast<float>(atom->mass) : 0);
        }
    }
    return masses;
}

std::vector<Bath> bathsOf(const Dynamics& dynamics) {
    const double interval = dynamics.intervals.thermostat * dynamics.timeStep;
    std::vector<Bath> baths;
    baths.reserve(dynamics.couplingGroups.size());
    for (const CouplingGroup& group : dynamics.couplingGroups) {
        baths.push_back({.coupled = group.time >= 0 && group.degreesOfFreedom > 0,
                         .degreesOfFreedom = group.degreesOfFreedom,
                         .energyPerDegree = kBoltzmann * group.temperature / 2,
                         .memory = group.time > 0.1 * interval ? std::exp(-interval / group.time) : 0});
    }
    return baths;
}

std::vector<double> momentumGroupMasses(const System& system) {
    const std::vector<std::uint8_t>& groups = system.topology.momentumGroups;
    std::vector<double> masses(system.dynamics.momentumGroups);
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        for (int atom = 0; atom < molecule.size(); ++atom) {
            if (const std::size_t group = groups.empty() ? 0 : groups[firstAtom + atom];
                group < masses.size()) {
                masses[group] += molecule.atoms[atom].mass;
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
      seed_(system.dynamics.seed),
      masses_(stream, massesOf(system.topology, grouping)),

      baths_(stream, bathsOf(system.dynamics)),
      kinetic_(stream, 2 * baths_.size()),
      factors_(stream, baths_.size()),
      groupMasses_(stream, momentumGroupMasses(system)),
      momenta_(stream, groupMasses_.size()) {}

template <int Size>
void Coupling::pool(Sums<Size>* sums, int count) const {
    if (!sumOverRanks_) {
        return;
    }
    std::vector<std::int64_t> values(static_cast<std::size_t>(count) * Size);
    stream_.copyBytes(values.data(), sums, count * sizeof(Sums<Size>));
    stream_.synchronize();
    sumOverRanks_(values);
    stream_.copyBytes(sums, values.data(), count * sizeof(Sums<Size>));
    stream_.synchronize();
}

void Coupling::measureBefore(std::int64_t step) {
    stream_.clear(kineticBefore(step), couplingGroups());
    for (int group = 0; group < couplingGroups(); ++group) {
        launchSumming(stream_, atoms_.layout.homeSlots(), SumKineticEnergy{motion(), group},
                      kineticBefore(step) + group);
    }
    pool(kineticBefore(step), couplingGroups());
}

const VelocityScale* Coupling::drawVelocityFactors(std::int64_t step) {
    launch(stream_, couplingGroups(),
           DrawVelocityFactor{seed_, step, kineticBefore(step), baths_.data(), factors_.data()});
    return factors_.data();
}

void Coupling::removeMomentum() {
    const auto groups = static_cast<int>(momenta_.size());
    const int slots = atoms_.layout.homeSlots();
    stream_.clear(momenta_.data(), groups);
    for (int group = 0; group < groups; ++group) {
        launchSumming(stream_, slots, SumMomentum{motion(), group}, momenta_.data() + group);
    }
    pool(momenta_.data(), groups);
    launch(stream_, slots, RemoveMomentum{motion(), groups, momenta_.data(), groupMasses_.data()});
}

double Coupling::kineticEnergy() const {
    KineticSum both;
    for (const KineticSum& sum : kinetic_.fetch(stream_)) {
        sum.addTo(both);
    }
    return both[0] / 2;
}

double Coupling::thermostatEnergy() const {
    double total = 0;
    for (const Bath& bath : baths_.fetch(stream_)) {
        total += bath.energyAdded;
    }
    return total;
}

}  // namespace lockstep
