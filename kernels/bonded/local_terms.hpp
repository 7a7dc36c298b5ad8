// The local topology: the bonded terms that fall to this rank until the next repartition.
//
// The rank's groups that terms act on are *numbered* in topology order, and so are their slots. A *chunk* is
// a range of those numbers. It lists every term that acts on one of its atoms, so one CPU thread or GPU block
// finds their whole force. Few terms reach into a second chunk, which then has a copy.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/bonded/bonded_formulas.hpp"
#include "kernels/device/keyed_table.hpp"

namespace lockstep {

/// All about a term but its atoms.
struct alignas(16) TermType {
    /// A pair has C6, C12 and the product of its charges. Others have their kind's, at the first step's
    /// lambda.
    Parameters parameters{};
    TermKind kind = TermKind::Bond;
    int perturbation = -1;  ///< Its index in `TermTables::perturbations`, if it has one.

    /// A chunk has a run of terms for each kind, but all perturbed terms share one.
    [[nodiscard]] LOCKSTEP_HD TermKind run() const {
        return perturbation < 0 ? kind : TermKind::PerturbedExclusion;
    }
};

struct alignas(8) PackedTerm {
    /// The term's atoms. In a chunk they are numbers. Before that, each is 4 * group + member, where the
    /// group is relative to the shape's own in a shape's terms, and global in an intermolecular term.
    std::array<int, kMostTermAtoms> atoms{};
    int type : 31 = 0;        ///< Its index in `TermTables::types`.
    unsigned isCopy : 1 = 0;  ///< Then another chunk counts its energy and virial.
};

struct Chunks {
    static constexpr int kMostAtoms = 384;

    int atoms = 0;
    int atomsPerChunk = 1;
    const int* slots = nullptr;   ///< By number.
    const int* starts = nullptr;  ///< By chunk and kind: where that run begins in `terms`.
    const PackedTerm* terms = nullptr;

    [[nodiscard]] LOCKSTEP_HD int count() const { return divideRoundingUp(atoms, atomsPerChunk); }
    [[nodiscard]] LOCKSTEP_HD int firstAtomOf(int chunk) const { return chunk * atomsPerChunk; }
    [[nodiscard]] LOCKSTEP_HD int atomsIn(int chunk) const {
        return std::min(atomsPerChunk, atoms - firstAtomOf(chunk));
    }
};

/// Writes the keys that sort groups into topology order. One item a group.
struct ListGlobals {
    const GroupIdentity* identities;
    std::uint32_t* keys;

    LOCKSTEP_HD void operator()(int group) const { keys[group] = identities[group].global; }
};

/// One item a group's number.
struct NumberGroups {
    const GroupIdentity* identities;
    const int* order;
    int* globals;  ///< By number.
    int* numbers;  ///< In the order of `identities`.

    LOCKSTEP_HD void operator()(int number) const {
        globals[number] = identities[order[number]].global;
        numbers[order[number]] = number;
    }
};

/// One item a slot's number.
struct FindSlots {
    AtomView atoms;
    const int* globals;
    int* slots;

    LOCKSTEP_HD void operator()(int number) const {
        const int size = atoms.layout.groupSize;
        slots[number] = atoms.places[globals[number / size]] * size + number % size;
    }
};

/// Puts this rank's terms in their chunks. `kLanes` items for each group that terms act on, home or halo, go
/// through the terms that begin in it.
struct SelectTerms {
    static constexpr int kLanes = 16;

    AtomView atoms;
    JaggedView<PackedTerm> shapeTerms;
    KeyedView<PackedTerm> intermolecularTerms;  ///< By global group.
    const TermType* types;
    const int* numbers;  ///< By place, from `firstBonded` on.
    Chunks chunks;
    int* cursors;       ///< By chunk and kind: where in `local` the next term goes. One more counts copies.
    PackedTerm* local;  ///< If null, terms are only counted.

    LOCKSTEP_HD void operator()(int item) const {
        const GroupIdentity own = atoms.identities[atoms.firstBonded + item / kLanes];
        const auto selectAmong = [&](std::span<const PackedTerm> terms, int origin) {
            for (std::size_t index = item % kLanes; index < terms.size(); index += kLanes) {
                select(terms[index], origin);
            }
        };
        selectAmong(shapeTerms[own.shape], own.global);
        selectAmong(intermolecularTerms[own.global], 0);
    }

private:
    /// Keeps the term if it is this rank's. Its groups count from the global group `origin`.
    LOCKSTEP_HD void select(PackedTerm term, int origin) const {
        Position corner;
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < kMostTermAtoms; ++atom) {
            const int found = atoms.find(origin + (term.atoms[atom] >> 2));
            if (found < 0) {
                return;
            }
            term.atoms[atom] =
                numbers[found - atoms.firstBonded] * atoms.layout.groupSize + (term.atoms[atom] & 3);
            corner = atom == 0 ? atoms.unitAnchors[found] : lowerCorner(corner, atoms.unitAnchors[found]);
        }
        if (atoms.domain.contains(corner)) {
            addToChunks(term);
        }
    }

    LOCKSTEP_HD void addToChunks(PackedTerm term) const {
        const auto run = static_cast<int>(types[term.type].run());
        std::array<int, kMostTermAtoms> chunkOf{};
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < kMostTermAtoms; ++atom) {
            chunkOf[atom] = term.atoms[atom] / chunks.atomsPerChunk;
            bool isNew = true;
            LOCKSTEP_UNROLL
            for (int earlier = 0; earlier < atom; ++earlier) {
                isNew = isNew && chunkOf[earlier] != chunkOf[atom];
            }
            if (!isNew) {
                continue;
            }
            term.isCopy = atom > 0 ? 1 : 0;
            const int at = takeNextAtomically(cursors[chunkOf[atom] * kTermKinds + run]);
            if (local != nullptr) {
                local[at] = term;
            } else if (atom > 0) {
                takeNextAtomically(cursors[chunks.count() * kTermKinds]);
            }
        }
    }
};

}  // namespace lockstep
