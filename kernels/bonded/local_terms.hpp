// The local topology: the bonded terms that fall to this rank until the next repartition.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/device/jagged.hpp"

namespace lockstep {

struct alignas(16) PackedTerm {
    /// In the local topology, slots. In a shape's terms, four times the offset from the shape's own global
    /// group to the atom's, plus the atom's member.
    std::array<int, kMostTermAtoms> atoms{};
    std::array<float, kMostTermParameters> parameters{};
    TermKind kind = TermKind::Bond;
};

/// One item a solute group, home or halo, which looks through the terms that begin in it.
struct SelectTerms {
    AtomView atoms;
    JaggedView<PackedTerm> shapeTerms;
    int* cursors;       ///< By kind: where in `local` its next term goes.
    PackedTerm* local;  ///< Null only counts.

    LOCKSTEP_HD void operator()(int item) const {
        const int place = atoms.layout.firstSolute + item;
        const GroupIdentity own = atoms.identities[place];
        for (PackedTerm term : shapeTerms[own.shape]) {
            if (localise(term, place, own.global)) {
                const int at = takeNextAtomically(cursors[static_cast<int>(term.kind)]);
                if (local != nullptr) {
                    local[at] = term;
                }
            }
        }
    }

private:
    /// Turns the term's atoms into slots, and returns whether it is this rank's.
    LOCKSTEP_HD bool localise(PackedTerm& term, int place, int global) const {
        Position corner = atoms.unitAnchors[place];
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < kMostTermAtoms; ++atom) {
            // A term's unused atoms are zero, which names its own group again.
            const int found = atoms.find(global + (term.atoms[atom] >> 2));
            if (found < 0) {
                return false;
            }
            term.atoms[atom] = found * atoms.layout.groupSize + (term.atoms[atom] & 3);
            corner = lowerCorner(corner, atoms.unitAnchors[found]);
        }
        return atoms.domain.contains(corner);
    }
};

}  // namespace lockstep
