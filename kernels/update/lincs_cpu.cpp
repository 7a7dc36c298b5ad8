#include <vector>

#include "kernels/update/lincs_work.hpp"

namespace lockstep {
namespace {

struct OneThread {
    static constexpr int kLanes = 1;
    static int lane() { return 0; }
    static void meet() {}
};

template <class Total>
void solveAlone(const PatchInputs& inputs, const Patch& patch, Total& sums) {
    thread_local std::vector<Float3> moves, pushes;
    thread_local std::vector<LincsBond> bonds;
    moves.resize(patch.atoms);
    pushes.resize(patch.bonds);
    bonds.resize(patch.bonds);
    solvePatch<OneThread>(inputs, patch, {moves.data(), pushes.data(), bonds.data()}, sums);
}

}  // namespace

void solvePatchesOnCpu(const PatchInputs& inputs) {
#pragma omp parallel for schedule(dynamic) if (inputs.count > 1)
    for (int index = 0; index < inputs.count; ++index) {
        if (inputs.context.wantsEnergy) {
            EnergySums sums;
            solveAlone(inputs, inputs.patches[index], sums);
            sums.addTo(*inputs.context.sums());
        } else {
            NoSums none;
            solveAlone(inputs, inputs.patches[index], none);
        }
    }
}

}  // namespace lockstep
