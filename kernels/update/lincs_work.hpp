// LINCS (Hess et al., 1997) on one patch of coupled constraints.
//
// Each of its *rounds* solves linear equations for how hard every bond pushes its atoms apart. The first
// makes the bonds right along their old directions, and the others correct for their having turned. LINCS's
// series for the inverse matrix is taken as Jacobi iteration, which needs no matrix: in a *sweep*, every bond
// mends its own length as if alone, and then every atom adds up its bonds' pushes.
#pragma once

#include "kernels/device/jagged.hpp"
#include "kernels/update/advance.hpp"
#include "kernels/update/patches.hpp"

namespace lockstep {

/// The iteration's parameters. The defaults give plain Jacobi iteration.
struct Iteration {
    int rounds = 0;
    int sweeps = 0;     ///< In each round.
    float gain = 1;     ///< The share of its error that a bond mends in a sweep.
    float inertia = 0;  ///< The share of the last sweep's change that it repeats.
};

/// All that LINCS needs to know of an atom's state.
struct FreeMotion {
    Ticks start;
    Float3 step;  ///< The step that it would make without constraints.
};

/// Adds to an atom's `move` what the push of one of its bonds does.
LOCKSTEP_HD Float3 addPush(BondEnd end, const Float3* pushes, Float3 move) {
    return multiplyAdd(pushes[end.bond], end.signedInverseMass, move);
}

/// What a bond needs to know of each of its atoms.
struct alignas(16) BoundAtom {
    Ticks start;
    float inverseMass = 0;
};

struct PatchInputs {
    AtomView atoms;
    StepContext context;
    Advance pass;
    Iteration iteration;
    int count;
    int widest;  ///< The most atoms or bonds in a patch, up to `kPatchSize`.
    const Patch* patches;
    const PatchAtom* patchAtoms;
    const PatchBond* bonds;
    JaggedView<BondEnd> ends;  ///< Like `patchAtoms`.
    const FreeMotion* received;
    Float3* corrections;  ///< The result, by slot.

    [[nodiscard]] LOCKSTEP_HD PatchAtom atomOf(const Patch& patch, int atom) const {
        return patchAtoms[patch.firstAtom + atom];
    }

    /// The slot of `atom`, which must be a home atom.
    [[nodiscard]] LOCKSTEP_HD int slotOf(PatchAtom atom) const {
        return atoms.places[atom.group] * atoms.layout.groupSize + atom.member;
    }

    [[nodiscard]] LOCKSTEP_HD Position positionOf(PatchAtom atom) const {
        if (atom.group >= 0) {
            return atoms.positions[slotOf(atom)];
        }
        const Ticks start = received[~atom.group].start;
        return {start.x, start.y, start.z};
    }

    [[nodiscard]] LOCKSTEP_HD Float3 freeStepOf(PatchAtom atom) const {
        if (atom.group < 0) {
            return received[~atom.group].step;
        }
        const Float3 force = forceWithSites(atoms, pass.fromSites, atoms.places[atom.group], atom.member);
        const int slot = slotOf(atom);
        return pass.isPlain()
                   ? pass.plainStep(atoms, atoms.velocities[slot], force, atom.inverseMass).step
                   : pass.anyStep(atoms, context, slot, atoms.velocities[slot], force, inverseMassOf(atom))
                         .step;
    }

    [[nodiscard]] LOCKSTEP_HD float inverseMassFactorOf(PatchAtom atom) const {
        return pass.inverseMassFactor(atom.inverseMass, atom.massPerLambda);
    }
    [[nodiscard]] LOCKSTEP_HD float inverseMassOf(PatchAtom atom) const {
        return atom.inverseMass * inverseMassFactorOf(atom);
    }

    [[nodiscard]] LOCKSTEP_HD BoundAtom boundAtomOf(PatchAtom atom) const {
        return {ticksOf(positionOf(atom)), inverseMassOf(atom)};
    }

    LOCKSTEP_HD void keepIfOwn(PatchAtom atom, Float3 move) const {
        if (atom.isOwn) {
            corrections[slotOf(atom)] = move;
        }
    }

    /// How far `pushes`, by bond of the patch, move `atom` at the mass that it has in the first step.
    [[nodiscard]] LOCKSTEP_HD Float3 moveOf(const Patch& patch, int atom, const Float3* pushes) const {
        Float3 move;
        for (const BondEnd end : ends[patch.firstAtom + atom]) {
            move = addPush(end, pushes, move);
        }
        return move;
    }
};

/// One bond while its patch is solved. Arrays of steps and moves are by atom of the patch.
class LincsBond {
public:
    LincsBond() = default;

    /// `atomAt` gives the `BoundAtom` of an atom of the patch.
    template <class AtomAt>
    LOCKSTEP_HD LincsBond(const PatchInputs& inputs, const PatchBond& bond, const AtomAt& atomAt,
                          const Float3* freeSteps)
        : bond_(bond) {
        const BoundAtom first = atomAt(bond.atoms[0]);
        const BoundAtom second = atomAt(bond.atoms[1]);
        before_ = inputs.atoms.metric().between({first.start.x, first.start.y, first.start.z},
                                                {second.start.x, second.start.y, second.start.z});
        direction_ = normalized(before_);
        free_ = before_ + across(freeSteps);
        reducedMass_ = 1 / (first.inverseMass + second.inverseMass);
        bond_.length = std::fma(inputs.pass.lengthChange, bond_.lengthPerLambda, bond_.length);
    }

    LOCKSTEP_HD void startRound(int round, const Float3* moves) {
        change_ = 0;
        if (round == 0) {
            wantedStretch_ = bond_.length - dot(direction_, free_);
        } else {
            // This is NaN for a bond that has turned by 45 degrees.
            const float along = std::sqrt(2 * square(bond_.length) - squaredLength(free_ + across(moves)));
            wantedStretch_ = dot(direction_, across(moves)) + (along - bond_.length);
        }
    }

    /// Does one sweep for this bond. Returns its whole push so far: the move of its second atom times that
    /// atom's mass.
    LOCKSTEP_HD Float3 sweep(const Iteration& iteration, const Float3* moves) {
        const float shortfall = wantedStretch_ - dot(direction_, across(moves));
        change_ = std::fma(shortfall, iteration.gain * reducedMass_, iteration.inertia * change_);
        push_ += change_;
        return direction_ * push_;
    }

    template <class Total>
    LOCKSTEP_HD void finish(const PatchInputs& inputs, const Patch& patch, const Float3* moves,
                            Total& sums) const {
        const PatchAtom first = inputs.atomOf(patch, bond_.atoms[0]);
        if (!first.isOwn) {
            return;
        }
        // Energy steps also look for a network so stiff that LINCS does not converge.
        constexpr float kTolerance = 0.01F;
        const float error =
            Total::kActive ? (length(free_ + across(moves)) - bond_.length) / bond_.length : 0;
        if (!(std::fabs(wantedStretch_) < bond_.length && std::fabs(error) < kTolerance)) {
            inputs.context.report(FaultKind::Constraint, inputs.slotOf(first));
        }
        if constexpr (Total::kActive) {
            SymmetricTensor virial;
            virial.addOuter(before_, direction_ * push_);
            inputs.pass.addConstraintSums(sums, virial, push_ * bond_.lengthPerLambda);
            sums.addConstraintError(inputs.pass.movesPositions ? error : 0);
        }
    }

private:
    [[nodiscard]] LOCKSTEP_HD Float3 across(const Float3* moves) const {
        return moves[bond_.atoms[1]] - moves[bond_.atoms[0]];
    }

    PatchBond bond_;
    Float3 before_, direction_;
    Float3 free_;  ///< The bond after unconstrained steps.
    float reducedMass_ = 0;
    float wantedStretch_ = 0;  ///< What the moves should add to that, along `direction_`.
    float push_ = 0;
    float change_ = 0;  ///< Of `push_`, in the last sweep.
};

/// Working arrays, by atom and by bond of one patch.
struct PatchScratch {
    Float3* moves;
    Float3* pushes;
    LincsBond* bonds;
};

/// Solves one patch. The lanes of a `Team` share its atoms and bonds, and `meet` between the stages.
template <class Team, class Total>
LOCKSTEP_HD void solvePatch(const PatchInputs& inputs, const Patch& patch, PatchScratch scratch,
                            Total& sums) {
    const auto forEach = [](int count, const auto& body) {
        for (int index = Team::lane(); index < count; index += Team::kLanes) {
            body(index);
        }
        Team::meet();
    };
    Float3* moves = scratch.moves;
    LincsBond* bonds = scratch.bonds;
    forEach(patch.atoms, [&](int atom) { moves[atom] = inputs.freeStepOf(inputs.atomOf(patch, atom)); });
    const auto atomAt = [&](int atom) { return inputs.boundAtomOf(inputs.atomOf(patch, atom)); };
    forEach(patch.bonds, [&](int bond) {
        bonds[bond] = LincsBond(inputs, inputs.bonds[patch.firstBond + bond], atomAt, moves);
    });
    forEach(patch.atoms, [&](int atom) { moves[atom] = {}; });
    for (int round = 0; round < inputs.iteration.rounds; ++round) {
        forEach(patch.bonds, [&](int bond) { bonds[bond].startRound(round, moves); });
        for (int sweep = 0; sweep < inputs.iteration.sweeps; ++sweep) {
            forEach(patch.bonds,
                    [&](int bond) { scratch.pushes[bond] = bonds[bond].sweep(inputs.iteration, moves); });
            forEach(patch.atoms, [&](int atom) {
                moves[atom] = inputs.moveOf(patch, atom, scratch.pushes) *
                              inputs.inverseMassFactorOf(inputs.atomOf(patch, atom));
            });
        }
    }
    forEach(patch.bonds, [&](int bond) { bonds[bond].finish(inputs, patch, moves, sums); });
    forEach(patch.atoms, [&](int atom) { inputs.keepIfOwn(inputs.atomOf(patch, atom), moves[atom]); });
}

/// Packs the home atoms that other ranks' constraint halos need. One item an atom.
struct PackSentAtoms {
    PatchInputs inputs;
    const PatchAtom* sent;
    FreeMotion* message;

    LOCKSTEP_HD void operator()(int item) const {
        message[item] = {ticksOf(inputs.positionOf(sent[item])), inputs.freeStepOf(sent[item])};
    }
};

void solvePatchesOnCpu(const PatchInputs& inputs);
/// `scratch` spans all patches, and is null if none is large.
void solvePatchesOnGpu(const Stream& stream, const PatchInputs& inputs, PatchScratch scratch);

}  // namespace lockstep
