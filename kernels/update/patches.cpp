#include "kernels/update/patches.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "kernels/model/constraint_groups.hpp"
#include "kernels/update/constraint_formulas.hpp"

namespace lockstep {
namespace {

/// All atoms with coupled constraints, in topology order. A bond's atoms count among these.
struct Network {
    std::vector<PatchAtom> atoms;
    std::vector<PatchBond> bonds;
    std::vector<std::vector<int>> bondsOfAtom;

    bool hasTriangles = false;

    [[nodiscard]] std::set<int> neighboursOf(int atom) const {
        std::set<int> neighbours;
        for (const int bond : bondsOfAtom[atom]) {
            neighbours.insert(bonds[bond].atoms[bonds[bond].atoms[0] == atom ? 1 : 0]);
        }
        return neighbours;
    }

    void add(PatchBond bond) {
        const auto [first, second] = bond.atoms;
        if (atoms[first].inverseMass + atoms[second].inverseMass <= 2 * kFrozenInverseMass) {
            return;
        }
        for (const int third : neighboursOf(first)) {
            hasTriangles = hasTriangles || neighboursOf(second).contains(third);
        }
        for (const int atom : bond.atoms) {
            bondsOfAtom[atom].push_back(static_cast<int>(bonds.size()));
        }
        bonds.push_back(bond);
    }
};

std::vector<int> coupledAtomsOf(const MoleculeType& molecule) {
    std::vector<int> atoms;
    for (const ConstraintGroup& constraintGroup : findConstraintGroups(molecule)) {
        if (constraintGroup.kind == ConstraintGroupKind::Coupled) {
            atoms.insert(atoms.end(), constraintGroup.atoms.begin(), constraintGroup.atoms.end());
        }
    }
    std::ranges::sort(atoms);
    return atoms;
}

Network networkOf(const Topology& topology, const Grouping& grouping) {
    std::vector<std::vector<int>> coupled(topology.moleculeTypes.size());
    std::ranges::transform(topology.moleculeTypes, coupled.begin(), coupledAtomsOf);
    Network network;
    int firstGroup = 0;
    topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        const auto type = &molecule - topology.moleculeTypes.data();
        std::map<int, int> indexOf;
        for (const int atom : coupled[type]) {
            const int slot = grouping.molecules[type].slotOfAtom[atom];
            const bool isFrozen =
                !topology.frozenAxes.empty() && topology.frozenAxes[firstAtom + atom] == kFullyFrozen;
            indexOf[atom] = static_cast<int>(network.atoms.size());
            network.atoms.push_back(
                {.group = firstGroup + slot / grouping.groupSize,
                 .member = static_cast<std::int16_t>(slot % grouping.groupSize),
                 .inverseMass =
                     isFrozen ? kFrozenInverseMass : static_cast<float>(1 / molecule.atoms[atom].mass),
                 .massPerLambda = static_cast<float>(molecule.atoms[atom].massPerLambda)});
        }
        network.bondsOfAtom.resize(network.atoms.size());
        for (const Constraint& constraint : molecule.constraints) {
            if (indexOf.contains(constraint.atoms[0])) {
                network.add({{indexOf[constraint.atoms[0]], indexOf[constraint.atoms[1]]},
                             static_cast<float>(constraint.length),
                             static_cast<float>(constraint.lengthPerLambda)});
            }
        }
        firstGroup += grouping.molecules[type].groups;
    });
    return network;
}

/// Some of a network's atoms, then those within `kPatchMargin` bonds of them.
struct Neighbourhood {
    int ownAtoms = 0;
    std::vector<int> atoms;
    std::map<int, int> indexOf;
    std::set<int> bonds;

    Neighbourhood(const Network& network, std::span<const int> own) : ownAtoms(static_cast<int>(own.size())) {
        for (const int atom : own) {
            include(atom);
        }
        std::size_t next = 0;
        for (int depth = 0; depth < kPatchMargin; ++depth) {
            for (const std::size_t end = atoms.size(); next < end; ++next) {
                for (const int bond : network.bondsOfAtom[atoms[next]]) {
                    bonds.insert(bond);
                    include(network.bonds[bond].atoms[0]);
                    include(network.bonds[bond].atoms[1]);
                }
            }
        }
    }

    void include(int atom) {
        if (indexOf.try_emplace(atom, static_cast<int>(atoms.size())).second) {
            atoms.push_back(atom);
        }
    }
};

/// An ordinary patch that owns the next atoms in topology order, if one can own enough of them.
std::optional<Neighbourhood> ordinaryPatchAt(const Network& network, int first,
                                             const std::vector<bool>& isTaken) {
    std::vector<int> own;
    for (int atom = first; atom < std::ssize(isTaken) && own.size() < kPatchSize / 2; ++atom) {
        if (!isTaken[atom]) {
            own.push_back(atom);
        }
    }
    for (std::size_t count = kPatchSize / 2; count >= kPatchSize / 8; count /= 2) {
        Neighbourhood found(network, std::span(own).first(std::min(count, own.size())));
        if (std::max(found.atoms.size(), found.bonds.size()) <= kPatchSize) {
            return found;
        }
    }
    return std::nullopt;
}

/// A patch that grows outwards from `seed` until it owns half its atoms, or all that it can reach.
Neighbourhood largePatchAt(const Network& network, int seed, const std::vector<bool>& isTaken) {
    std::vector<int> own{seed};
    std::set<int> seen{seed};
    std::size_t next = 0;
    for (std::size_t wanted = 8 * kPatchSize;; wanted *= 2) {
        for (; next < own.size() && own.size() < wanted; ++next) {
            for (const int neighbour : network.neighboursOf(own[next])) {
                if (!isTaken[neighbour] && seen.insert(neighbour).second) {
                    own.push_back(neighbour);
                }
            }
        }
        Neighbourhood found(network, own);
        if (next == own.size() || 2 * own.size() >= found.atoms.size()) {
            return found;
        }
    }
}

/// Adds the fragment of `patch` that holds `seed`, and notes the index of each of its atoms within it.
void addFragment(const Network& network, const Neighbourhood& patch, int seed, std::map<int, int>& indexOf,
                 Patches& fragments) {
    std::vector<int> members{seed};
    std::set<int> ties;
    indexOf[seed] = 0;
    for (std::size_t next = 0; next < members.size(); ++next) {
        for (const int bond : network.bondsOfAtom[members[next]]) {
            if (!patch.bonds.contains(bond) || !ties.insert(bond).second) {
                continue;
            }
            for (const int end : network.bonds[bond].atoms) {
                if (indexOf.try_emplace(end, static_cast<int>(members.size())).second) {
                    members.push_back(end);
                }
            }
        }
    }
    std::vector<PatchAtom> atoms;
    for (const int member : members) {
        atoms.emplace_back(network.atoms[member]).isOwn = patch.indexOf.at(member) < patch.ownAtoms;
    }
    std::vector<PatchBond> bonds;
    for (const int tie : ties) {
        PatchBond& bond = bonds.emplace_back(network.bonds[tie]);
        bond.atoms = {indexOf.at(bond.atoms[0]), indexOf.at(bond.atoms[1])};
    }
    fragments.add(atoms, bonds);
}

}  // namespace

void Patches::add(std::span<const PatchAtom> newAtoms, std::span<const PatchBond> newBonds) {
    patches.push_back({.firstAtom = static_cast<int>(atoms.size()),
                       .atoms = static_cast<int>(newAtoms.size()),
                       .firstBond = static_cast<int>(bonds.size()),
                       .bonds = static_cast<int>(newBonds.size())});
    atoms.insert(atoms.end(), newAtoms.begin(), newAtoms.end());
    bonds.insert(bonds.end(), newBonds.begin(), newBonds.end());
}

BondEnds::BondEnds(const Patches& patches)
    : starts(patches.atoms.size() + 1), ends(2 * patches.bonds.size()) {
    const auto forEachEnd = [&](const auto& visit) {
        for (const Patch& patch : patches.patches) {
            for (int bond = 0; bond < patch.bonds; ++bond) {
                const auto [first, second] = patches.bondsOf(patch)[bond].atoms;
                visit(patch.firstAtom + first, BondEnd{bond, -patches.atomsOf(patch)[first].inverseMass});
                visit(patch.firstAtom + second, BondEnd{bond, patches.atomsOf(patch)[second].inverseMass});
            }
        }
    };
    forEachEnd([&](int atom, BondEnd /*end*/) { ++starts[atom + 1]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<int> cursors = starts;
    forEachEnd([&](int atom, BondEnd end) { ends[cursors[atom]++] = end; });
}

Patches cutIntoFragments(const Topology& topology, const Grouping& grouping) {
    const Network network = networkOf(topology, grouping);
    Patches fragments{.hasTriangles = network.hasTriangles};
    std::vector<bool> isTaken(network.atoms.size());
    for (int first = 0; first < std::ssize(isTaken); ++first) {
        if (isTaken[first]) {
            continue;
        }
        std::optional<Neighbourhood> patch = ordinaryPatchAt(network, first, isTaken);
        if (!patch) {
            patch = largePatchAt(network, first, isTaken);
        }
        std::map<int, int> indexOf;
        for (const int atom : std::span(patch->atoms).first(patch->ownAtoms)) {
            isTaken[atom] = true;
            if (!indexOf.contains(atom)) {
                addFragment(network, *patch, atom, indexOf, fragments);
            }
        }
    }
    return fragments;
}

Patches packed(Patches fragments) {
    std::vector<Patch> full;
    for (const Patch& fragment : fragments.patches) {
        if (full.empty() ||
            std::max(full.back().atoms + fragment.atoms, full.back().bonds + fragment.bonds) > kPatchSize) {
            full.push_back({.firstAtom = fragment.firstAtom, .firstBond = fragment.firstBond});
        }
        Patch& patch = full.back();
        for (PatchBond& bond : std::span(fragments.bonds).subspan(fragment.firstBond, fragment.bonds)) {
            bond.atoms = {patch.atoms + bond.atoms[0], patch.atoms + bond.atoms[1]};
        }
        patch.atoms += fragment.atoms;
        patch.bonds += fragment.bonds;
    }
    fragments.patches = std::move(full);
    return fragments;
}

}  // namespace lockstep
