#include "app/systems/replicate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "app/systems/whole_molecules.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/nearest_image.hpp"

namespace lockstep {
namespace {

/// Numbers the copies, with x running fastest.
struct Tiling {
    Int3 copies;
    int atomsPerCopy;

    [[nodiscard]] int count() const { return product(copies); }

    [[nodiscard]] Int3 cellOf(int copy) const {
        return {copy % copies.x, copy / copies.x % copies.y, copy / (copies.x * copies.y)};
    }

    /// The index of `atom` in `cell`, which may lie beyond the periodic boundary.
    [[nodiscard]] int atomIn(Int3 cell, int atom) const {
        const auto along = [&](int axis) {
            return (cell[axis] % copies[axis] + copies[axis]) % copies[axis];
        };
        return ((along(2) * copies.y + along(1)) * copies.x + along(0)) * atomsPerCopy + atom;
    }
};

void require(bool condition, Int3 copies, const std::string& problem) {
    if (!condition) {
        throw Error(ExitCode::BadInput,
                    fmt::format("-replicate {} {} {} {}", copies.x, copies.y, copies.z, problem));
    }
}

void requireCountable(const System& system, Int3 copies) {
    const double count = product(copies.as<double>());
    const double atoms = count * system.atoms();
    require(atoms <= 5e8, copies, fmt::format("makes {:.3g} atoms, and the limit is 500M", atoms));
    const double points = count * product(system.interactions.meshSize.as<double>());
    require(!system.interactions.usesMesh || points < 0x1p31, copies,
            fmt::format("makes a PME mesh of {:.3g} points, and the limit is 2.1e+09", points));
}

/// Refuses to tile a molecule that is bonded to its own periodic image. Once molecules are whole, that shows
/// as a link that still crosses the box.
void requireFiniteMolecules(const System& system, Int3 copies) {
    const Topology& topology = system.topology;
    std::vector<std::vector<AtomPair>> links(topology.moleculeTypes.size());
    std::ranges::transform(topology.moleculeTypes, links.begin(), linkedPairs);
    topology.forEachMolecule([&](const MoleculeType& molecule, int first) {
        for (const auto [a, b] : links[&molecule - topology.moleculeTypes.data()]) {
            const Int3 boxes = boxesIn(system.positions[first + a] - system.positions[first + b], system.box);
            if (timesEach(boxes, copies - Int3{1, 1, 1}) != Int3{}) {
                require(
                    false, copies,
                    fmt::format("cannot tile molecule {}: atoms {} and {} bond it to its own periodic image",
                                molecule.name, first + a + 1, first + b + 1));
            }
        }
    });
}

template <class T>
std::vector<T> repeated(const std::vector<T>& values, int times) {
    std::vector<T> all;
    all.reserve(values.size() * times);
    for (int copy = 0; copy < times; ++copy) {
        all.insert(all.end(), values.begin(), values.end());
    }
    return all;
}

std::vector<MoleculeBlock> tiledBlocks(const std::vector<MoleculeBlock>& blocks, int times) {
    if (blocks.size() == 1) {
        return {{blocks.front().type, blocks.front().count * times}};
    }
    return repeated(blocks, times);
}

std::vector<Double3> tiledPositions(const System& system, const Tiling& tiling) {
    std::vector<Double3> positions;
    positions.reserve(system.positions.size() * tiling.count());
    for (int copy = 0; copy < tiling.count(); ++copy) {
        const Double3 shift = system.box.vectors.rowTimes(tiling.cellOf(copy).as<double>());
        for (const Double3& position : system.positions) {
            positions.push_back(position + shift);
        }
    }
    return positions;
}

/// The intermolecular terms of all copies. A term that reached across the boundary now reaches into the next
/// copy.
std::vector<BondedTerm> tiledTerms(const System& system, const Tiling& tiling) {
    std::vector<BondedTerm> terms;
    for (int copy = 0; copy < tiling.count(); ++copy) {
        for (const BondedTerm& term : system.topology.intermolecularTerms) {
            BondedTerm& tiled = terms.emplace_back(term);
            Int3 cell = tiling.cellOf(copy);
            int previous = term.atoms[0];
            for (int member = 0; member < formOf(term.kind).atoms; ++member) {
                const int atom = term.atoms[member];
                cell += boxesIn(system.positions[previous] - system.positions[atom], system.box);
                tiled.atoms[member] = tiling.atomIn(cell, atom);
                previous = atom;
            }
        }
    }
    return terms;
}

/// The position restraints of all copies. Each atom is tied to the nearest image of its reference point.
std::vector<PositionRestraint> tiledRestraints(const System& system, const Tiling& tiling) {
    // An atom may be far from its point along an axis that is not restrained.
    const NearestImage nearestImage(system.box);
    const auto boxesToNearest = [&](Double3 separation) {
        const Double3 wrapped =
            separation - system.box.vectors.rowTimes(boxesIn(separation, system.box).as<double>());
        return boxesIn(separation - nearestImage.of(wrapped.as<float>()).as<double>(), system.box);
    };
    const auto tiled = [&](RestraintSpring spring, int atom, Int3 cell) {
        const Double3 point = system.box.vectors.rowTimes(spring.fraction) + spring.offset;
        const Double3 boxes =
            spring.fraction + (cell + boxesToNearest(system.positions[atom] - point)).as<double>();
        spring.fraction = {boxes.x / tiling.copies.x, boxes.y / tiling.copies.y, boxes.z / tiling.copies.z};
        return spring;
    };
    std::vector<PositionRestraint> restraints;
    for (int copy = 0; copy < tiling.count(); ++copy) {
        const Int3 cell = tiling.cellOf(copy);
        for (const auto& [atom, spring, springB, flatRadius] : system.topology.positionRestraints) {
            restraints.push_back({tiling.atomIn(cell, atom), tiled(spring, atom, cell),
                                  springB ? std::optional(tiled(*springB, atom, cell)) : std::nullopt,
                                  flatRadius});
        }
    }
    return restraints;
}

/// Scales the degrees of freedom to `times` copies. Removing a group's momentum costs three, however many
/// copies the group spans; the coupling groups share that cost by their size.
void multiplyDegreesOfFreedom(System& system, int times) {
    Dynamics& dynamics = system.dynamics;
    const std::set<int> groups(system.topology.momentumGroups.begin(), system.topology.momentumGroups.end());
    const double removed = dynamics.intervals.momentumRemoval > 0 ? 3 * std::max<int>(groups.size(), 1) : 0;
    const double total = dynamics.degreesOfFreedom();
    for (CouplingGroup& group : dynamics.couplingGroups) {
        group.degreesOfFreedom *= total > 0 ? times + (times - 1) * removed / total : 0;
    }
}

}  // namespace

System replicate(System system, Int3 copies) {
    requireCountable(system, copies);
    require(system.pull.coordinates.empty(), copies, "cannot tile pull coordinates");
    require(!system.interactions.correctsSlab || copies.z == 1, copies,
            "cannot stack a slab (ewald-geometry = 3dc) along z");
    Topology& topology = system.topology;
    system.positions = withWholeMolecules(topology, system.box, std::move(system.positions));
    requireFiniteMolecules(system, copies);

    // These need the atoms and the box of one copy.
    const Tiling tiling{copies, system.atoms()};
    multiplyDegreesOfFreedom(system, tiling.count());
    topology.intermolecularTerms = tiledTerms(system, tiling);
    topology.positionRestraints = tiledRestraints(system, tiling);
    system.positions = tiledPositions(system, tiling);

    system.velocities = repeated(system.velocities, tiling.count());
    topology.blocks = tiledBlocks(topology.blocks, tiling.count());
    for (auto* groups : {&topology.couplingGroups, &topology.momentumGroups, &topology.compressedGroups,
                         &topology.accelerationGroups, &topology.frozenAxes}) {
        *groups = repeated(*groups, tiling.count());
    }
    const auto [xx, yx, yy, zx, zy, zz] = system.box.vectors;
    system.box = {{xx * copies.x, yx * copies.y, yy * copies.y, zx * copies.z, zy * copies.z, zz * copies.z}};
    if (system.interactions.usesMesh) {
        system.interactions.meshSize = timesEach(system.interactions.meshSize, copies);
    }
    return system;
}

}  // namespace lockstep
