#include "kernels/update/coupled.hpp"

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

/// Plain iteration diverges where the eigenvalues of the scaled matrix exceed 2, as those of constrained
/// angles do. The heavy-ball method, with these values, gains a factor of 0.77 a sweep on all from 0.07
/// to 3.9.
Iteration iterationFor(LincsSettings settings, bool hasTriangles) {
    const int rounds = 1 + settings.corrections;
    return hasTriangles
               ? Iteration{.rounds = rounds, .sweeps = 1 + 6 * settings.order, .gain = 0.8F, .inertia = 0.6F}
               : Iteration{.rounds = rounds, .sweeps = 1 + settings.order};
}

}  // namespace

CoupledConstraints::CoupledConstraints(const Stream& stream, const AtomView& atoms, const Patches& patches,
                                       LincsSettings settings)
    : stream_(stream),
      atoms_(atoms),
      iteration_(iterationFor(settings, patches.hasTriangles)),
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
            .iteration = iteration_,
            .count = static_cast<int>(patches_.size()),
            .patches = patches_.data(),
            .patchAtoms = patchAtoms_.data(),
            .bonds = bonds_.data(),
            .ends = ends_.view(),
            .corrections = corrections_.data()};
}

}  // namespace lockstep
