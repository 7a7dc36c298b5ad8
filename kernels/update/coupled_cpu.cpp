#include "kernels/update/coupled_work.hpp"

namespace lockstep {
namespace {

template <class Total>
void solvePatch(const PatchInputs& inputs, const Patch& patch, Total& sums) {
    std::array<Float3, kPatchSize> corrections;
    std::array<ShakenBond, kPatchSize> bonds;
    for (int index = 0; index < patch.bonds; ++index) {
        bonds[index] = ShakenBond(inputs, patch, index);
    }
    bool converged = false;
    for (int sweep = 0; sweep < kMostPatchSweeps && !converged; ++sweep) {
        converged = true;
        for (int index = 0; index < patch.bonds; ++index) {
            bonds[index].shake(corrections.data());
            converged = converged && bonds[index].converged();
        }
    }
    for (int index = 0; index < patch.bonds; ++index) {
        bonds[index].finish(inputs, patch, sums);
    }
    for (int atom = 0; atom < patch.ownAtoms; ++atom) {
        inputs.corrections[inputs.slotOf(patch, atom)] = corrections[atom];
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
