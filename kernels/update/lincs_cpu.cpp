#include "kernels/update/lincs_work.hpp"

namespace lockstep {
namespace {

template <class Total>
void solvePatch(const PatchInputs& inputs, const Patch& patch, Total& sums) {
    std::array<Float3, kPatchSize> moves, pushes;
    std::array<LincsBond, kPatchSize> bonds;
    for (int atom = 0; atom < patch.atoms; ++atom) {
        moves[atom] = inputs.freeStepOf(inputs.atomOf(patch, atom));
    }
    for (int index = 0; index < patch.bonds; ++index) {
        bonds[index] = LincsBond(inputs, patch, index, moves.data());
    }
    moves.fill({});

    for (int round = 0; round < inputs.iteration.rounds; ++round) {
        for (int index = 0; index < patch.bonds; ++index) {
            bonds[index].startRound(round, moves.data());
        }
        for (int sweep = 0; sweep < inputs.iteration.sweeps; ++sweep) {
            for (int index = 0; index < patch.bonds; ++index) {
                pushes[index] = bonds[index].sweep(inputs.iteration, moves.data());
            }
            for (int atom = 0; atom < patch.atoms; ++atom) {
                moves[atom] = inputs.moveOf(patch, atom, pushes.data());
            }
        }
    }

    for (int index = 0; index < patch.bonds; ++index) {
        bonds[index].finish(inputs, patch, moves.data(), sums);
    }
    for (int atom = 0; atom < patch.atoms; ++atom) {
        inputs.keepIfOwn(inputs.atomOf(patch, atom), moves[atom]);
    }
}

}  // namespace

void solvePatchesOnCpu(const PatchInputs& inputs) {
#pragma omp parallel for schedule(dynamic) if (inputs.count > 1)
    for (int index = 0; index < inputs.count; ++index) {
        if (inputs.context.wantsEnergy) {
            EnergySums sums;
            solvePatch(inputs, inputs.patches[index], sums);
            sums.addTo(*inputs.context.sums());
        } else {
            NoSums none;
            solvePatch(inputs, inputs.patches[index], none);
        }
    }
}

}  // namespace lockstep
