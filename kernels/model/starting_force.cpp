#include "kernels/model/starting_force.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/core/nearest_image.hpp"
#include "kernels/model/term_profiles.hpp"

namespace lockstep {
namespace {

double repulsionAt(double distance, double c12) {
    return c12 > 0 ? 12 * c12 / std::pow(distance, 13) : 0;
}

/// The input's atoms, filed one by one under their cells. Cells share buckets, so an empty box costs nothing.
class ContactFinder {
public:
    ContactFinder(const System& system, const std::vector<Position>& positions, double range)
        : system_(system),
          positions_(positions),
          metric_(system.box),
          range_(range),
          latest_(positions.size(), -1),
          earlier_(positions.size(), -1),
          types_(positions.size()) {
        constexpr double kMostCells = 1 << 20;
        const auto along = [&](int axis) {
            return std::clamp(system.box.heights()[axis] / (2 * range), 1.0, kMostCells);
        };
        cells_ = Double3{along(0), along(1), along(2)}.as<int>();
    }

    /// Files an atom, and returns the largest repulsion between it and those filed before.
    double add(const MoleculeType& molecule, int firstAtom, int index) {
        const int atom = firstAtom + index;
        const Position own = positions_[atom];
        types_[atom] = molecule.atoms[index].type;
        double largest = 0;
        // A cell is twice the range wide, so all partners are in the cells at the corners of one around the
        // atom.
        for (int corner = 0; corner < 8; ++corner) {
            const auto shifted = [&](std::uint32_t ticks, int axis) {
                const auto halfCell = static_cast<std::uint32_t>(kTicksPerBox / 2 / cells_[axis]);
                return (corner >> axis & 1) != 0 ? ticks + halfCell : ticks - halfCell;
            };
            for (int other = latest_[bucketOf({shifted(own.x, 0), shifted(own.y, 1), shifted(own.z, 2)})];
                 other >= 0; other = earlier_[other]) {
                const double distance = length(metric_.between(own, positions_[other]));
                if (distance < range_ &&
                    std::ranges::count(molecule.exclusions[index], other - firstAtom) == 0) {
                    largest = std::max(
                        largest, repulsionAt(distance,
                                             system_.topology.lennardJones(types_[atom], types_[other]).c12));
                }
            }
        }
        earlier_[atom] = std::exchange(latest_[bucketOf(own)], atom);
        return largest;
    }

private:
    [[nodiscard]] std::size_t bucketOf(Position point) const {
        const std::size_t column =
            static_cast<std::size_t>(sliceOf(point.x, cells_.x)) * cells_.y + sliceOf(point.y, cells_.y);
        return (column * cells_.z + sliceOf(point.z, cells_.z)) % latest_.size();
    }

    const System& system_;
    const std::vector<Position>& positions_;
    Metric metric_;
    double range_;
    Int3 cells_;
    std::vector<int> latest_;   ///< By bucket: the atom filed last, or -1.
    std::vector<int> earlier_;  ///< By atom: the one filed before it in its bucket.
    std::vector<int> types_;
};

double largestContactForce(const System& system, const std::vector<Position>& positions, double least,
                           double most) {
    const Topology& topology = system.topology;
    const std::vector<int> types = topology.typesInUse();
    std::vector<double> hardest(topology.atomTypes);
    for (const int type : types) {
        for (const int other : types) {
            hardest[type] = std::max(hardest[type], topology.lennardJones(type, other).c12);
        }
    }
    const double range = std::pow(12 * std::ranges::max(hardest) / least, 1.0 / 13);
    ContactFinder finder(system, positions, std::min(range, system.interactions.cutoff));
    double largest = 0;
    topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        for (int index = 0; index < molecule.size() && largest < most; ++index) {
            // An atom whose type changes may overlap others, because it has a soft core or is decoupled.
            if (const Atom& atom = molecule.atoms[index];
                hardest[atom.type] > 0 && atom.in(EndState::B).type == atom.type) {
                largest = std::max(largest, finder.add(molecule, firstAtom, index));
            }
        }
    });
    return largest;
}

/// The largest force of a restricted angle or dihedral whose angle is that between `first` and `second`. It
/// acts at the end of a `lever`, in nm.
double restrictedForce(Double3 first, Double3 second, double lever, const TermParameters& p) {
    const double lengths = length(first) * length(second);
    const Profile profile = restrictedProfile(static_cast<float>(dot(first, second) / lengths),
                                              static_cast<float>(length(cross(first, second)) / lengths),
                                              static_cast<float>(p[0]), static_cast<float>(p[1]));
    return std::abs(profile.slope) / lever;
}

/// The largest force of a term, if it is of a kind whose force has no bound. `link(n)` is the vector from its
/// atom n to the next.
template <class Link>
double startingForceOf(const BondedTerm& term, double lambda, const Link& link) {
    const TermParameters b = term.parametersB.value_or(term.parameters);
    TermParameters p{};
    std::ranges::transform(term.parameters, b, p.begin(),
                           [&](double inA, double inB) { return std::lerp(inA, inB, lambda); });
    switch (term.kind) {
        case TermKind::Bond:
        case TermKind::HarmonicPotential:
            return std::abs(p[1] * (length(link(0)) - p[0]));
        case TermKind::QuarticBond: {
            const double distance = length(link(0));
            return std::abs(p[1] * (square(distance) - p[0]) * distance);
        }
        case TermKind::RestraintPotential: {
            const Float3 ends = Double3{p[0], p[1], p[2]}.as<float>();
            return std::abs(restraintProfile(static_cast<float>(length(link(0))), ends.x, ends.y, ends.z,
                                             static_cast<float>(p[3]))
                                .slope);
        }
        case TermKind::RestrictedAngle:
            return restrictedForce(-link(0), link(1), std::min(length(link(0)), length(link(1))), p);
        case TermKind::RestrictedDihedral: {
            const Double3 axis = normalized(link(1));
            const Double3 nearNormal = cross(link(0), axis);
            const Double3 farNormal = cross(axis, link(2));
            return restrictedForce(nearNormal, farNormal, std::min(length(nearNormal), length(farNormal)), p);
        }
        case TermKind::Pair14:
            return b[1] != term.parameters[1] ? 0 : repulsionAt(length(link(0)), p[1]);
        default:
            return 0;
    }
}

double largestSpringForce(const System& system, const std::vector<Position>& positions) {
    const Metric metric(system.box);
    const NearestImage nearestImage(system.box);
    const auto between = [&](Position from, Position to) {
        return nearestImage.of(metric.between(from, to)).as<double>();
    };
    double largest = 0;
    const auto includeTerms = [&](const std::vector<BondedTerm>& terms, int firstAtom) {
        for (const BondedTerm& term : terms) {
            const auto link = [&](int from) {
                return between(positions[firstAtom + term.atoms[from]],
                               positions[firstAtom + term.atoms[from + 1]]);
            };
            largest = std::max(largest, startingForceOf(term, system.lambda(lambdaOf(term.kind)), link));
        }
    };
    system.topology.forEachMolecule(
        [&](const MoleculeType& molecule, int firstAtom) { includeTerms(molecule.terms, firstAtom); });
    includeTerms(system.topology.intermolecularTerms, 0);
    for (const PositionRestraint& restraint : system.topology.positionRestraints) {
        const RestraintSpring& a = restraint.spring;
        const RestraintSpring b = restraint.springB.value_or(a);
        const auto mixed = [&](Double3 RestraintSpring::* part) {
            return a.*part + (b.*part - a.*part) * system.lambda(Lambda::Restraint);
        };
        const Position origin = system.box.toPosition(
            system.box.vectors.rowTimes(mixed(&RestraintSpring::fraction)) + mixed(&RestraintSpring::offset),
            0);
        const Double3 stretch = between(origin, positions[restraint.atom]);
        const Double3 force = restraint.flatRadius
                                  ? FlatBottom::of(restraint).at(stretch.as<float>()).force.as<double>()
                                  : timesEach(mixed(&RestraintSpring::stiffness), stretch);
        largest = std::max(largest, length(force));
    }
    return largest;
}

double largestKineticEnergy(const System& system) {
    double largest = 0;
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        for (int index = 0; index < molecule.size(); ++index) {
            largest = std::max(largest, molecule.atoms[index].mass *
                                            squaredLength(system.velocities[firstAtom + index]) / 2);
        }
    });
    return largest;
}

}  // namespace

double hardestWallForce(const Topology& topology, double energy) {
    const std::vector<int> types = topology.typesInUse();
    double hardest = 0;
    for (const int type : types) {
        for (const int other : types) {
            hardest = std::max(hardest, topology.lennardJones(type, other).wallForce(energy));
        }
    }
    return hardest;
}

double largestStartingForce(const System& system, double least, double most) {
    std::vector<Position> positions(system.positions.size());
    std::ranges::transform(system.positions, positions.begin(),
                           [&](Double3 point) { return system.box.toPosition(point, 0); });
    return std::max({largestContactForce(system, positions, least, most),
                     largestSpringForce(system, positions),
                     hardestWallForce(system.topology, largestKineticEnergy(system))});
}

}  // namespace lockstep
