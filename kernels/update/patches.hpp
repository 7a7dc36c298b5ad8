// Cuts coupled constraints into overlapping patches, from the topology alone.
//
// The effect of one constraint on another falls about fourfold with each bond between them. So a patch that
// holds all constraints within `kPatchMargin` bonds of its *own* atoms gets their moves right to single
// precision, without data from other patches. The connected parts of a patch, its *fragments*, are
// independent, so a rank may solve some and not others, and pack them into patches of its own.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/model/grouping.hpp"

namespace lockstep {

constexpr int kPatchMargin = 14;
/// The most atoms, and the most constraints, of an ordinary patch. In a sheet or a crystal such a patch would
/// be nearly all margin, so there patches are *large*: as large as they must be to own half their atoms.
constexpr int kPatchSize = 512;

struct PatchAtom {
    /// The global group. For an atom of the constraint halo, the complement of its index in that halo.
    int group = 0;
    std::int16_t member = 0;
    bool isOwn = false;  ///< This patch moves it, and counts the sums of bonds that start at it.
    float inverseMass = 0;
    float massPerLambda = 0;
};

struct PatchBond {
    std::array<int, 2> atoms{};  ///< Within the patch.
    float length = 0;
    float lengthPerLambda = 0;
};

/// One of an atom's bonds.
struct alignas(8) BondEnd {
    int bond = 0;                 ///< Within the patch.
    float signedInverseMass = 0;  ///< The atom's inverse mass; negative if it is the bond's first.
};

struct Patch {
    int firstAtom = 0, atoms = 0;
    int firstBond = 0, bonds = 0;

    [[nodiscard]] LOCKSTEP_HD bool isLarge() const { return atoms > kPatchSize || bonds > kPatchSize; }
};

struct Patches {
    std::vector<Patch> patches;
    std::vector<PatchAtom> atoms;
    std::vector<PatchBond> bonds;
    bool hasTriangles = false;

    [[nodiscard]] std::span<const PatchAtom> atomsOf(const Patch& patch) const {
        return std::span(atoms).subspan(patch.firstAtom, patch.atoms);
    }
    [[nodiscard]] std::span<const PatchBond> bondsOf(const Patch& patch) const {
        return std::span(bonds).subspan(patch.firstBond, patch.bonds);
    }
    void add(std::span<const PatchAtom> newAtoms, std::span<const PatchBond> newBonds);
};

/// Each atom's bonds, in the order of the bonds.
struct BondEnds {
    std::vector<int> starts;  ///< Like `Patches::atoms`, and one more.
    std::vector<BondEnd> ends;

    explicit BondEnds(const Patches& patches);
};

/// Returns a patch for each fragment.
Patches cutIntoFragments(const Topology& topology, const Grouping& grouping);

/// Joins successive fragments into patches that are as full as can be.
Patches packed(Patches fragments);

}  // namespace lockstep
