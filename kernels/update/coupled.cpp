#include "kernels/update/coupled.hpp"

#include "kernels/device/launch.hpp"

namespace lockstep {

CoupledConstraints::CoupledConstraints(const Stream& stream, const AtomView& atoms, const Topology& topology,
                                       const Grouping& grouping)
    : stream_(stream), atoms_(atoms) {
    if (const Patches all = cutIntoPatches(topology, grouping); !all.patches.empty()) {
        patches_ = Buffer(stream, all.patches);
        patchAtoms_ = Buffer(stream, all.atoms);
        bonds_ = Buffer(stream, all.bonds);
        corrections_ = Buffer<Float3>(stream, grouping.slotCount());
    }
}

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
            .patches = patches_.data(),
            .count = static_cast<int>(patches_.size()),
            .patchAtoms = patchAtoms_.data(),
            .bonds = bonds_.data(),
            .corrections = corrections_.data()};
}

}  // namespace lockstep
