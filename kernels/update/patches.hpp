// Cuts coupled constraints into overlapping patches, from the topology alone.
//
// What one constraint does to another falls about fourfold with each bond between them. So a patch that holds
// all constraints within `kPatchMargin` bonds of its *own* atoms gets their moves right to single precision,
// without a word with other patches.
#pragma once

#include <array>
#include <vector>

#include "kernels/model/grouping.hpp"

namespace lockstep {

constexpr int kPatchMargin = 14;
/// The most atoms, and the most constraints, of a patch.
constexpr int kPatchSize = 512;

struct PatchAtom {
    int group = 0;  ///< Global.
    int member = 0;
    float inverseMass = 0;
};

struct PatchBond {
    std::array<int, 2> atoms{};  ///< Within the patch.
    float length = 0;
    float lengthSlope = 0;
    float reducedMass = 0;
};

/// One of an atom's bonds.
struct alignas(8) BondEnd {
    int bond = 0;     ///< Within the patch.
    float yield = 0;  ///< The atom's inverse mass; negative if it is the bond's first.
};

struct Patch {
    int firstAtom = 0, atoms = 0;
    int ownAtoms = 0;  ///< They come first. A bond belongs to the patch that owns its first atom.
    int firstBond = 0, bonds = 0;
};

struct Patches {
    std::vector<Patch> patches;
    std::vector<PatchAtom> atoms;
    std::vector<PatchBond> bonds;
    std::vector<std::vector<BondEnd>> ends;  ///< Like `atoms`.
    bool hasTriangles = false;
};

Patches cutIntoPatches(const Topology& topology, const Grouping& grouping);

}  // namespace lockstep
