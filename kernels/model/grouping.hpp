// Groups: the fixed sets of one, three or four atoms that kernels work on.
//
// Groups come from the topology, once, and never from space or rank. A group has `groupSize` *slots*, each
// holding an atom or a *filler*, which has no mass, charge or Lennard-Jones term. Per-atom arrays are indexed
// by slot. Every copy of a molecule shares its groups' *shapes*, so tables grow with the molecule types and
// not with the system.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

constexpr int kMaxGroupSize = 4;
/// The member that holds the virtual site of a solvent like TIP4P, after an uncharged oxygen and two
/// hydrogens. Only such a solvent gives groups four slots. In the solute, this member is a filler.
constexpr int kWaterSite = 3;
constexpr int kFiller = -1;

struct GroupShape {
    int moleculeType = 0;
    /// Within the molecule; the anchor first.
    std::array<int, kMaxGroupSize> atoms{kFiller, kFiller, kFiller, kFiller};
    int unitOffset = 0;  ///< From this group to the first of its unit, in global groups.
};

/// Which group this is, wherever it is stored.
struct alignas(8) GroupIdentity {
    int global = 0;  ///< Its index in topology order.
    int shape = 0;
};

struct MoleculeGroups {
    int firstShape = 0;
    int groups = 0;
    std::vector<int> slotOfAtom;  ///< Counted from the molecule's first slot.
};

struct Grouping {
    int groupSize = 1;
    std::vector<GroupShape> shapes;
    std::vector<MoleculeGroups> molecules;  ///< By molecule type; empty for a type without molecules.
    std::vector<GroupIdentity> groups;      ///< In topology order.
    std::vector<int> atomOfSlot;            ///< The global atom, or `kFiller`, for slots in topology order.

    /// The *solvent* is the commonest molecule that is one rigid, unperturbed group, such as water or argon.
    /// Kernels have fast paths for it; all else is *solute*. -1 if there is none.
    int solventShape = -1;
    int solventGroups = 0;
    bool solventHasOuterLennardJones = false;  ///< On other members than its anchor, as in CHARMM.

    /// A bound on the distance from an anchor to the rest of its group, in nm.
    double reach = 0;

    /// If not empty, the feature that keeps all atoms on one rank.
    std::string undividable;

    [[nodiscard]] int groupCount() const { return static_cast<int>(groups.size()); }
    [[nodiscard]] int slotCount() const { return groupCount() * groupSize; }

    /// The atom in slot `member` of `shape`; null for a filler.
    [[nodiscard]] const Atom* atomOf(const Topology& topology, int shape, int member) const {
        const int atom = shapes[shape].atoms[member];
        return atom == kFiller ? nullptr : &topology.moleculeTypes[shapes[shape].moleculeType].atoms[atom];
    }

    /// A table of `property(atom)` by shape and member. A filler gets the default value.
    template <class Property>
    [[nodiscard]] auto tabulate(const Topology& topology, const Property& property) const {
        std::vector<decltype(property(Atom{}))> table(shapes.size() * groupSize);
        for (int slot = 0; slot < std::ssize(table); ++slot) {
            if (const Atom* atom = atomOf(topology, slot / groupSize, slot % groupSize)) {
                table[slot] = property(*atom);
            }
        }
        return table;
    }

    /// The inverse of `atomOfSlot`.
    [[nodiscard]] std::vector<int> slotsOfAtoms() const {
        std::vector<int> slots(atomOfSlot.size() - std::ranges::count(atomOfSlot, kFiller));
        for (int slot = 0; slot < slotCount(); ++slot) {
            if (atomOfSlot[slot] != kFiller) {
                slots[atomOfSlot[slot]] = slot;
            }
        }
        return slots;
    }
};

Grouping groupAtoms(const Topology& topology);

}  // namespace lockstep
