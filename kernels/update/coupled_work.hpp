// SHAKE on one patch of coupled constraints. A sweep takes the bonds colour by colour, so those of one colour
// may be done in any order, or all at once.
#pragma once

#include "kernels/device/stream.hpp"
#include "kernels/update/advance.hpp"
#include "kernels/update/constraint_formulas.hpp"
#include "kernels/update/patches.hpp"

namespace lockstep {

/// Chains and rings take a dozen or two, and the triangles of constrained angles up to some hundreds.
constexpr int kMostPatchSweeps = 1000;

struct PatchInputs {
    AtomView atoms;
    StepContext context;
    Advance pass;
    const Patch* patches;
    int count;
    const PatchAtom* patchAtoms;
    const PatchBond* bonds;
    Float3* corrections;  ///< The result, by slot.

    [[nodiscard]] LOCKSTEP_HD int slotOf(const Patch& patch, int atom) const {
        const PatchAtom found = patchAtoms[patch.firstAtom + atom];
        return atoms.places[found.group] * atoms.layout.groupSize + found.member;
    }

    [[nodiscard]] LOCKSTEP_HD Float3 vectorOf(const Patch& patch, const PatchBond& bond) const {
        return atoms.metric.between(atoms.positions[slotOf(patch, bond.atoms[0])],
                                    atoms.positions[slotOf(patch, bond.atoms[1])]);
    }
};

/// One bond while its patch is solved.
class ShakenBond {
public:
    ShakenBond() = default;

    LOCKSTEP_HD ShakenBond(const PatchInputs& inputs, const Patch& patch, int index)
        : bond_(inputs.bonds[patch.firstBond + index]), before_(inputs.vectorOf(patch, bond_)) {
        const AtomView& atoms = inputs.atoms;
        std::array<Float3, 2> steps;
        LOCKSTEP_UNROLL
        for (int end = 0; end < 2; ++end) {
            const PatchAtom atom = inputs.patchAtoms[patch.firstAtom + bond_.atoms[end]];
            const Float3 force =
                forceWithSites(atoms, inputs.pass.fromSites, atoms.places[atom.group], atom.member);
            const int slot = inputs.slotOf(patch, bond_.atoms[end]);
            steps[end] =
                inputs.pass.kicked(atoms, slot, force, atom.inverseMass).value * inputs.pass.driftTime;
            inverseMasses_[end] = atom.inverseMass;
        }
        freeChange_ = steps[1] - steps[0];
    }

    [[nodiscard]] LOCKSTEP_HD int colour() const { return bond_.colour; }
    [[nodiscard]] LOCKSTEP_HD bool converged() const { return converged_; }

    /// `corrections` are by atom of the patch.
    LOCKSTEP_HD void shake(Float3* corrections) {
        const ShakeMove move =
            shakeBond(before_, freeChange_, bond_.length, inverseMasses_[0], inverseMasses_[1],
                      corrections[bond_.atoms[0]], corrections[bond_.atoms[1]]);
        multiplier_ += move.multiplier;
        converged_ = move.converged;
    }

    /// After the last sweep.
    template <class Total>
    LOCKSTEP_HD void finish(const PatchInputs& inputs, const Patch& patch, Total& sums) const {
        if (!converged_) {
            inputs.context.report(FaultKind::Constraint, inputs.slotOf(patch, bond_.atoms[0]));
        }
        if constexpr (Total::kActive) {
            if (bond_.atoms[0] < patch.ownAtoms) {
                SymmetricTensor virial;
                virial.addOuter(before_, before_ * multiplier_);
                inputs.pass.addConstraintSums(sums, virial, multiplier_ * bond_.length * bond_.lengthSlope);
            }
        }
    }

private:
    PatchBond bond_;
    Float3 before_, freeChange_;
    std::array<float, 2> inverseMasses_{};
    float multiplier_ = 0;
    bool converged_ = true;
};

/// Finds bonds that patches have left apart, as a margin too thin for a stiff network would. `kPatchSize`
/// items a patch.
struct CheckLengths {
    PatchInputs inputs;

    LOCKSTEP_HD void operator()(int item) const {
        constexpr float kTolerance = 1e-4F;
        const Patch patch = inputs.patches[item / kPatchSize];
        if (item % kPatchSize < patch.bonds) {
            const PatchBond bond = inputs.bonds[patch.firstBond + item % kPatchSize];
            if (!(std::fabs(length(inputs.vectorOf(patch, bond)) - bond.length) < kTolerance * bond.length)) {
                inputs.context.report(FaultKind::Constraint, inputs.slotOf(patch, bond.atoms[0]));
            }
        }
    }
};

void solvePatchesOnCpu(const PatchInputs& inputs);
void solvePatchesOnGpu(const Stream& stream, const PatchInputs& inputs);

}  // namespace lockstep
