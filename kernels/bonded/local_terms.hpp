// The local topology: the bonded terms that fall to this rank until the next repartition.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/bonded/bonded_formulas.hpp"
#include "kernels/device/jagged.hpp"

namespace lockstep {

struct alignas(16) PackedTerm {
    static constexpr int kMostPerturbations = 1 << 23;

    /// The term's atoms. In the local topology they are slots. Before that, each is 4 * group + member, where
    /// the group is relative to the shape's own in a shape's terms, and global in an intermolecular term.
    std::array<int, kMostTermAtoms> atoms{};
    /// A pair has C6, C12 and the product of its charges. Others have their kind's, at the first step's
    /// lambda.
    Parameters parameters{};
    TermKind kind : 8 = TermKind::Bond;
    int perturbation : 24 = -1;  ///< Its index in `TermTables::perturbations`, if it has one.
};

/// Selects this rank's terms. `kLanes` items for each solute group, home or halo, go through the terms that
/// begin in it. After those comes one item for each intermolecular term.
struct SelectTerms {
    static constexpr int kLanes = 16;

    AtomView atoms;
    JaggedView<PackedTerm> shapeTerms;
    const PackedTerm* intermolecularTerms;
    int* cursors;       ///< By kind: where in `local` its next term goes.
    PackedTerm* local;  ///< If null, terms are only counted.

    LOCKSTEP_HD void operator()(int item) const {
        const int groupItems = (atoms.layout.endOfSolute - atoms.layout.firstSolute) * kLanes;
        if (item >= groupItems) {
            select(intermolecularTerms[item - groupItems], 0);
            return;
        }
        const GroupIdentity own = atoms.identities[atoms.layout.firstSolute + item / kLanes];
        const auto terms = shapeTerms[own.shape];
        for (std::size_t index = item % kLanes; index < terms.size(); index += kLanes) {
            select(terms[index], own.global);
        }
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
            term.atoms[atom] = found * atoms.layout.groupSize + (term.atoms[atom] & 3);
            corner = atom == 0 ? atoms.unitAnchors[found] : lowerCorner(corner, atoms.unitAnchors[found]);
        }
        if (atoms.domain.contains(corner)) {
            const int at = takeNextAtomically(cursors[static_cast<int>(term.kind)]);
            if (local != nullptr) {
                local[at] = term;
            }
        }
    }
};

}  // namespace lockstep
