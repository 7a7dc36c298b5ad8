#include "kernels/update/coupled.hpp"

#include "kernels/device/launch.hpp"

namespace lockstep {

CoupledConstraints::CoupledConstraints(const Stream& stream, const AtomView& atoms, const Patches& patches,
                                       LincsSettings settings)
    : stream_(stream),
      atoms_(atoms),
      rounds_(1 + settings.corrections),
      // Triangles converge about half as fast.
      sweeps_(1 + settings.order * (patches.hasTriangles ? 2 : 1)),
      patches_(stream, patches.patches),
      patchAtoms_(stream, patches.atoms),
      bonds_(stream, patches.bonds),
      ends_(stream, patches.ends),
      corrections_(stream, patches.patches.empty() ? 0 : atoms.layout.homeSlots()) {}

const Float3* CoupledConstraints::solve(const StepContext& context, const Advance& pass) const {
    if (patches_.size() == 0) {
        return nullptr;
    }
    if (!stream_.onDevice()) {
        solvePatchesOnCpu(inputsFor(context, pass));
    } else if constexpr (kWithCuda) {
        solvePatchesOnGpu(stream_, inputsFor(context, pass));
    }
    return corrections_.data();
}

void CoupledConstraints::check(const StepContext& context) const {
    launch(stream_, static_cast<int>(patches_.size()) * kPatchSize, CheckLengths{inputsFor(context, {})});
}

PatchInputs CoupledConstraints::inputsFor(const StepContext& context, const Advance& pass) const {
    return {.atoms = atoms_,
            .context = context,
            .pass = pass,
            .rounds = rounds_,
            .sweeps = sweeps_,
            .count = static_cast<int>(patches_.size()),
            .patches = patches_.data(),
            .patchAtoms = patchAtoms_.data(),
            .bonds = bonds_.data(),
            .ends = ends_.view(),
            .corrections = corrections_.data()};
}

}  // namespace lockstep
