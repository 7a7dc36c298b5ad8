#include "kernels/pairlist/buffer_model.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "kernels/core/random.hpp"
#include "kernels/core/units.hpp"
#include "kernels/model/constraint_groups.hpp"
#include "kernels/model/site_formulas.hpp"
#include "kernels/pairlist/local_density.hpp"

namespace lockstep {
namespace {

using Mobility = BufferModel::Mobility;
using Expansion = BufferModel::Expansion;

constexpr int kOrders = std::tuple_size_v<Expansion>;
constexpr int kLeadBins = 12;
constexpr double kLeadStep = 0.01;  ///< nm. Leads are rounded down, which errs towards a wider buffer.

/// The atoms of one class of mobility, by lead.
struct Population {
    std::array<double, kLeadBins> charge{};  ///< The sum of magnitudes.
    std::map<int, std::array<double, kLeadBins>> byType;
};

/// Rounds a mass down by at most 19%, so that similar atoms share a class.
double massClass(double mass) {
    return std::exp2(std::floor(4 * std::log2(mass)) / 4);
}

/// The masses of the molecule at `firstAtom`. A site gets that of a free atom which moves as fast as its
/// parents, if unconstrained, would move it.
std::vector<double> effectiveMasses(const System& system, const MoleculeType& molecule, int firstAtom) {
    std::vector<double> masses(molecule.size());
    std::ranges::transform(molecule.atoms, masses.begin(), &Atom::mass);
    const Metric metric(system.box);
    const auto at = [&](int atom) { return system.box.toPosition(system.positions[firstAtom + atom], 0); };
    const auto between = [&](int from, int to) { return metric.between(at(from), at(to)); };
    for (const VirtualSite& site : molecule.sites) {
        double inverseMass = 0;
        for (const Float3 axis : {Float3{1, 0, 0}, Float3{0, 1, 0}, Float3{0, 0, 1}}) {
            const std::vector<Float3> levers = sharesOfParents(site, between, axis);
            for (std::size_t parent = 0; parent < levers.size(); ++parent) {
                inverseMass += squaredLength(levers[parent]) / masses[site.parents()[parent]] / 3;
            }
        }
        // Parents in a degenerate arrangement end the run at its first step.
        masses[site.atoms[0]] = std::isfinite(inverseMass) ? 1 / inverseMass : 1;
    }
    return masses;
}

/// Keeps only the constraints that end in an atom with no other, which leaves stars of coupled groups. The
/// rest would slow atoms down, and get no credit here.
MoleculeType withoutInnerConstraints(MoleculeType molecule) {
    std::vector<int> counts(molecule.size());
    for (const Constraint& constraint : molecule.constraints) {
        ++counts[constraint.atoms[0]];
        ++counts[constraint.atoms[1]];
    }
    std::erase_if(molecule.constraints, [&](const Constraint& constraint) {
        return counts[constraint.atoms[0]] > 1 && counts[constraint.atoms[1]] > 1;
    });
    return molecule;
}

std::vector<Mobility> mobilitiesOf(const MoleculeType& molecule, const std::vector<double>& masses) {
    std::vector<Mobility> mobilities(molecule.size());
    for (const ConstraintGroup& constraintGroup :
         splitCoupled(findConstraintGroups(withoutInnerConstraints(molecule)))) {
        double constraintGroupMass = 0;
        for (const int atom : constraintGroup.atoms) {
            constraintGroupMass += masses[atom];
        }
        const double centreMass = masses[constraintGroup.atoms[0]];
        mobilities[constraintGroup.atoms[0]] = {massClass(centreMass)};
        for (std::size_t member = 1; member < constraintGroup.atoms.size(); ++member) {
            const double arm = std::ceil(constraintGroup.lengths[member] / 0.02) * 0.02;
            const double mass = masses[constraintGroup.atoms[member]];
            mobilities[constraintGroup.atoms[member]] = {
                massClass(constraintGroupMass), massClass(mass / (1 - mass / constraintGroupMass)), arm};
        }
    }
    return mobilities;
}

/// Samples every shape's leads, from its first group, as seen by partners one cut-off away in all directions.
std::map<Mobility, Population> countPopulations(const System& system, const Grouping& grouping) {
    const Topology& topology = system.topology;
    const std::vector<int> counts = topology.moleculeCounts();
    std::vector<std::vector<Mobility>> mobilities(counts.size());
    std::vector<bool> sampled(grouping.shapes.size());
    std::map<Mobility, Population> populations;
    const Metric metric(system.box);
    const int size = grouping.groupSize;
    for (const GroupIdentity& group : grouping.groups) {
        if (sampled[group.shape]) {
            continue;
        }
        sampled[group.shape] = true;
        const GroupShape& shape = grouping.shapes[group.shape];
        const MoleculeType& molecule = topology.moleculeTypes[shape.moleculeType];
        if (mobilities[shape.moleculeType].empty()) {
            const int firstAtom = grouping.atomOfSlot[group.global * size] - shape.atoms[0];
            mobilities[shape.moleculeType] =
                mobilitiesOf(molecule, effectiveMasses(system, molecule, firstAtom));
        }
        std::vector<Position> members;
        for (int member = 0; member < size && shape.atoms[member] != kFiller; ++member) {
            members.push_back(system.box.toPosition(
                system.positions[grouping.atomOfSlot[group.global * size + member]], 0));
        }
        const int samples = std::clamp(16 * counts[shape.moleculeType], 16, 4096);
        const double weight = static_cast<double>(counts[shape.moleculeType]) / samples;
        Random random(0, 0, group.shape);
        for (std::size_t member = 0; member < members.size(); ++member) {
            const Atom& atom = molecule.atoms[shape.atoms[member]];
            Population& population = populations[mobilities[shape.moleculeType][shape.atoms[member]]];
            for (int sample = 0; sample < samples; ++sample) {
                const Double3 partner =
                    normalized(Double3{random.normal(), random.normal(), random.normal()}) *
                    system.interactions.cutoff;
                double lead = 0;
                for (const Position& other : members) {
                    const Double3 offset = metric.between(members[member], other).as<double>();
                    lead = std::max(lead, length(partner) - length(partner - offset));
                }
                const int bin = std::min(static_cast<int>(lead / kLeadStep), kLeadBins - 1);
                population.charge[bin] += weight * std::abs(atom.charge);
                population.byType[atom.type][bin] += weight;
            }
        }
    }
    return populations;
}

/// The magnitudes of the potential of two unit charges, and of its derivatives, at the cut-off.
Expansion coulombAtCutoff(const Interactions& interactions) {
    const double r = interactions.coulombEnd();
    if (const std::optional<double> k = interactions.reactionField) {
        const double factor = interactions.coulombFactor;
        return {interactions.shiftCoulomb ? 0 : factor / r, factor * std::abs(1 / (r * r) - 2 * *k * r),
                factor * 2 * (1 / (r * r * r) + *k)};
    }
    if (!interactions.usesMesh) {
        return {};
    }
    if (const std::optional<CompactScreening> screening = interactions.compactScreening) {
        // Only the broad lobe, (1 - x^2)^2, still has a second derivative there, and that is 8.
        return {0, 0, 0, interactions.coulombFactor * 8 * screening->broadHeight() / std::pow(r, 4)};
    }
    const double beta = interactions.beta();
    const double value = interactions.coulombFactor * std::erfc(beta * r) / r;
    const double gaussian =
        interactions.coulombFactor * 2 * beta / std::sqrt(kPi) * std::exp(-square(beta * r));
    const double slope = (value + gaussian) / r;
    return {interactions.shiftCoulomb ? 0 : value, slope, 2 * slope / r + 2 * square(beta) * gaussian};
}

/// A switch or a shorter cut-off of its own only lessens the error, and gets no credit here.
Expansion lennardJonesAtCutoff(const Interactions& interactions, const LennardJones& pair) {
    const double r = interactions.lennardJonesEnd();
    const bool jumps = !interactions.shiftLennardJones && interactions.lennardJonesSwitch == Switch::None;
    const double repulsion = pair.c12 * std::pow(r, -12);
    const double dispersion = pair.c6 * std::pow(r, -6);
    return {jumps ? std::abs(repulsion - dispersion) : 0, std::abs(12 * repulsion - 6 * dispersion) / r,
            std::abs(156 * repulsion - 42 * dispersion) / (r * r)};
}

/// By atom type. One that does not repel its own kind gets the widest wall that it has with another.
std::vector<double> wallRadiiOf(const Topology& topology, double thermalEnergy) {
    const std::vector<int> types = topology.typesInUse();
    std::vector<double> radii(topology.atomTypes);
    for (const int type : types) {
        for (const int other : topology.lennardJones(type, type).c12 > 0 ? std::vector{type} : types) {
            radii[type] = std::max(radii[type], topology.lennardJones(type, other).wallRadius(thermalEnergy));
        }
    }
    return radii;
}

/// The chance of a move beyond `distance`, for a Gaussian of width `sigma` along each axis.
double chanceOfFlight(double distance, double sigma) {
    const double z = std::max(distance, 0.0) / sigma;
    return std::erfc(z / std::numbers::sqrt2) + std::sqrt(2 / kPi) * z * std::exp(-z * z / 2);
}

/// Pairs start uniformly spread beyond `gap` and move by a Gaussian of width `sigma`. Element k is the
/// integral over them of depth^k / k!, for those that end at some depth inside the cut-off.
Expansion penetration(double gap, double sigma) {
    const double z = gap / sigma;
    const double density = std::exp(-z * z / 2) / std::sqrt(2 * kPi);
    const double tail = std::erfc(z / std::numbers::sqrt2) / 2;
    Expansion integrals{(density - z * tail) * sigma};
    for (int order = 1; order < kOrders; ++order) {
        const double twoBelow = order > 1 ? integrals[order - 2] : tail;
        integrals[order] = (square(sigma) * twoBelow - gap * integrals[order - 1]) / (order + 1);
    }
    return integrals;
}

double missedEnergy(const Expansion& potential, const Expansion& penetration) {
    return std::inner_product(potential.begin(), potential.end(), penetration.begin(), 0.0);
}

/// The least buffer that `suffices`.
double narrowest(const auto& suffices) {
    constexpr double kResolution = 0.001;
    constexpr int kWidest = 1 << 14;
    return kResolution *
           firstAtLeast(1, kWidest, [&](int steps) { return suffices(steps * kResolution) ? 1 : 0; });
}

}  // namespace

BufferModel::BufferModel(const System& system, const Grouping& grouping)
    : cutoff_(system.interactions.cutoff),
      coulombCutoff_(system.interactions.coulombEnd()),
      timeStep_(system.dynamics.timeStep),
      thermalEnergy_(kBoltzmann * system.expectedTemperature()),
      volume_(system.box.volume()),
      atoms_(system.atoms()) {
    const std::map<Mobility, Population> populations = countPopulations(system, grouping);
    const Expansion coulomb = coulombAtCutoff(system.interactions);
    const std::vector<double> wallRadii = wallRadiiOf(system.topology, thermalEnergy_);
    const LocalDensity density = measureLocalDensity(system, grouping, wallRadii);
    wallRadius_ = std::ranges::max(wallRadii);
    diluteShare_ = density.dilute;
    for (auto first = populations.begin(); first != populations.end(); ++first) {
        for (auto second = first; second != populations.end(); ++second) {
            std::array<PairClass, 2 * kLeadBins - 1> byLead;
            const auto add = [&](const auto& ofFirst, const auto& ofSecond, const Expansion& expansion,
                                 const LennardJones* lennardJones) {
                const double factor = (first == second ? 0.5 : 1) *
                                      (lennardJones != nullptr ? density.ofLennardJones : density.ofCharges);
                for (int bins = 0; bins < kLeadBins * kLeadBins; ++bins) {
                    const double pairs = ofFirst[bins / kLeadBins] * ofSecond[bins % kLeadBins] * factor;
                    PairClass& sum = byLead[bins / kLeadBins + bins % kLeadBins];
                    Expansion& potential = lennardJones != nullptr ? sum.lennardJones : sum.coulomb;
                    for (int order = 0; order < kOrders; ++order) {
                        potential[order] += pairs * expansion[order];
                    }
                    sum.repelling += lennardJones != nullptr && lennardJones->c12 > 0 ? pairs : 0;
                }
            };
            add(first->second.charge, second->second.charge, coulomb, nullptr);
            for (const auto& [a, ofFirst] : first->second.byType) {
                for (const auto& [b, ofSecond] : second->second.byType) {
                    const LennardJones& pair = system.topology.lennardJones(a, b);
                    add(ofFirst, ofSecond, lennardJonesAtCutoff(system.interactions, pair), &pair);
                }
            }
            for (int bin = 0; bin < std::ssize(byLead); ++bin) {
                const PairClass& sum = byLead[bin];
                if (sum.coulomb != Expansion{} || sum.lennardJones != Expansion{}) {
                    pairs_.push_back({first->first, second->first, bin * kLeadStep, sum.coulomb,
                                      sum.lennardJones, sum.repelling});
                }
            }
        }
    }
}

/// Of the displacement along one direction. A swing starts like free flight and is bounded by its sphere.
double BufferModel::variance(const Mobility& mobility, double time) const {
    const double flight = thermalEnergy_ * time * time;
    const double bound = 2 * square(mobility.arm) / 3;
    return flight / mobility.constraintGroupMass +
           (bound > 0 ? -bound * std::expm1(-flight / mobility.swingMass / bound) : 0);
}

double BufferModel::spreadOf(const PairClass& pair, int lifetime) const {
    const double age = (lifetime - 1) * timeStep_;
    return std::sqrt(variance(pair.first, age) + variance(pair.second, age));
}

double BufferModel::driftOf(double energy, int lifetime, double radius) const {
    return energy * 4 * kPi * square(radius) / (volume_ * lifetime * timeStep_ * atoms_);
}

double BufferModel::coulombDrift(int lifetime, double buffer) const {
    double energy = 0;
    for (const PairClass& pair : pairs_) {
        energy += missedEnergy(pair.coulomb, penetration(buffer + pair.lead, spreadOf(pair, lifetime)));
    }
    return driftOf(energy, lifetime, coulombCutoff_ + buffer);
}

ListError BufferModel::errorOf(int lifetime, double buffer, bool byAnchors) const {
    if (lifetime <= 1) {
        return {};
    }
    const double radius = cutoff_ + buffer;
    double energy = 0;
    double force = 0;
    double flights = 0;
    for (const PairClass& pair : pairs_) {
        const double sigma = spreadOf(pair, lifetime);
        const Expansion missed = penetration(buffer + (byAnchors ? 0 : pair.lead), sigma);
        flights += pair.repelling * chanceOfFlight(radius - wallRadius_, sigma);
        energy += missedEnergy(pair.lennardJones, missed);
        force += pair.lennardJones[1] * missed[0];
    }
    const double shell = 4 * kPi * square(radius) / volume_;
    // The missed force grows at least linearly with the list's age, so its mean is at most half of the last.
    return {driftOf(energy, lifetime, radius) + coulombDrift(lifetime, radius - coulombCutoff_),
            kBarPerPressureUnit * force / 2 * shell * cutoff_ / (3 * volume_),
            diluteShare_ * flights * 4 * kPi / 3 * std::pow(wallRadius_, 3) / volume_ /
                (lifetime * timeStep_ * atoms_)};
}

double BufferModel::smallestBuffer(int lifetime, ListError allowed, bool byAnchors) const {
    return narrowest([&](double buffer) {
        const ListError error = errorOf(lifetime, buffer, byAnchors);
        return error.drift <= allowed.drift && error.pressure <= allowed.pressure &&
               error.overlaps <= allowed.overlaps;
    });
}

double BufferModel::smallestCoulombBuffer(int lifetime, double drift) const {
    return narrowest([&](double buffer) { return lifetime <= 1 || coulombDrift(lifetime, buffer) <= drift; });
}

}  // namespace lockstep
