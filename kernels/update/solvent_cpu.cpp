#include "kernels/update/solvent_cpu.hpp"

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

constexpr int kMoleculesPerBatch = 32;

/// A vector for each atom of a batch of molecules, in the order in which the compiler can vectorise over
/// molecules.
template <int Atoms>
class BatchVectors {
public:
    [[nodiscard]] Float3 at(int molecule, int atom) const {
        return {values_[atom][0][molecule], values_[atom][1][molecule], values_[atom][2][molecule]};
    }
    void set(int molecule, int atom, Float3 value) {
        values_[atom][0][molecule] = value.x;
        values_[atom][1][molecule] = value.y;
        values_[atom][2][molecule] = value.z;
    }

private:
    float values_[Atoms][3][kMoleculesPerBatch];
};

/// Takes a batch through one stage of the pass after the other. Only the loads and stores are not vectorised.
template <int Atoms>
struct AdvanceSolvent {
    AtomView atoms;
    StepContext context;
    Advance pass;
    ConstraintGroupPlan plan;

    [[gnu::flatten]] void advanceBatch(int firstPlace) const {
        const int count = std::min(kMoleculesPerBatch, atoms.layout.firstSolute - firstPlace);
        BatchVectors<Atoms> before, velocities, steps, corrections;
        for (int molecule = 0; molecule < count; ++molecule) {
            const int place = firstPlace + molecule;
            LOCKSTEP_UNROLL
            for (int atom = 0; atom < Atoms; ++atom) {
                const int slot = slotOf(place, atom);
                const Float3 force = forceWithSites(atoms, pass.fromSites, place, plan.members[atom]);
                context.checkForce(sumOfMagnitudes(force), slot);
                const FreeStep free =
                    pass.plainStep(atoms, atoms.velocities[slot], force, plan.inverseMasses[atom]);
                velocities.set(molecule, atom, free.velocity.value);
                steps.set(molecule, atom, free.step);
                before.set(molecule, atom,
                           atoms.metric().between(atoms.positions[slotOf(place, 0)], atoms.positions[slot]));
            }
        }

        if constexpr (Atoms == 3) {
            std::array<int, kMoleculesPerBatch> isSolved;
            for (int molecule = 0; molecule < count; ++molecule) {
                std::array<Float3, 3> moves;
                isSolved[molecule] =
                    settle(plan.water, {Float3{}, before.at(molecule, 1), before.at(molecule, 2)},
                           {steps.at(molecule, 0), steps.at(molecule, 1), steps.at(molecule, 2)}, moves);
                corrections.set(molecule, 0, moves[0]);
                corrections.set(molecule, 1, moves[1]);
                corrections.set(molecule, 2, moves[2]);
            }
            for (int molecule = 0; molecule < count; ++molecule) {
                if (isSolved[molecule] == 0) {
                    context.report(FaultKind::Constraint, slotOf(firstPlace + molecule, 0));
                }
            }
        }

        const float rate = pass.rate();
        for (int molecule = 0; molecule < count; ++molecule) {
            LOCKSTEP_UNROLL
            for (int atom = 0; atom < Atoms; ++atom) {
                const int slot = slotOf(firstPlace + molecule, atom);
                const Float3 correction = Atoms == 3 ? corrections.at(molecule, atom) : Float3{};
                const Float3 step = steps.at(molecule, atom) + correction;
                if (!atoms.metric().canMoveBy(step)) {
                    context.report(FaultKind::Displacement, slot);
                }
                atoms.velocities[slot].value = multiplyAdd(correction, rate, velocities.at(molecule, atom));
                atoms.positions[slot] = atoms.metric().moved(atoms.positions[slot], step);
            }
        }
    }

    [[nodiscard]] int slotOf(int place, int atom) const {
        return place * atoms.layout.groupSize + plan.members[atom];
    }
};

template <int Atoms>
void advanceBatches(const AdvanceSolvent<Atoms>& work) {
    const auto advance = [&](int batch) {
        const AdvanceSolvent<Atoms> copy = work;  // No store can change a copy, so it stays in registers.
        copy.advanceBatch(batch * kMoleculesPerBatch);
    };
    launchOnCpu(divideRoundingUp(work.atoms.layout.firstSolute, kMoleculesPerBatch), advance, 2);
}

}  // namespace

bool advanceSolventOnCpu(const AtomView& atoms, const StepContext& context, const Advance& pass,
                         const ConstraintGroupPlan* plans) {
    if (atoms.solventShape < 0 || !pass.isPlain() || !pass.movesPositions || context.wantsEnergy) {
        return false;
    }
    const ConstraintGroupPlan& plan = plans[atoms.solventShape * atoms.layout.groupSize];
    if (plan.kind == ConstraintGroupKind::Settle && !plan.carriesSite) {
        advanceBatches<3>({atoms, context, pass, plan});
        return true;
    }
    if (plan.kind == ConstraintGroupKind::Free) {
        advanceBatches<1>({atoms, context, pass, plan});
        return true;
    }
    return false;
}

}  // namespace lockstep
