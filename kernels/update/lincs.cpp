#include "kernels/update/lincs.hpp"

#include <algorithm>

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

/// Chooses the iteration. Plain Jacobi diverges where the eigenvalues of the scaled matrix exceed 2, as those
/// of constrained angles do. The heavy-ball method, with these values, shrinks the error by a factor of 0.77
/// a sweep for all eigenvalues from 0.07 to 3.9.
Iteration iterationFor(LincsSettings settings, bool hasTriangles) {
    const int rounds = 1 + settings.corrections;
    return hasTriangles
               ? Iteration{.rounds = rounds, .sweeps = 1 + 6 * settings.order, .gain = 0.8F, .inertia = 0.6F}
               : Iteration{.rounds = rounds, .sweeps = 1 + settings.order};
}

}  // namespace

void Lincs::assign(Patches fragments, const std::vector<PatchAtom>& sent, int received) {
    const Patches patches = packed(std::move(fragments));
    const BondEnds ends(patches);
    iteration_ = iterationFor(settings_, patches.hasTriangles);
    patchCount_ = static_cast<int>(patches.patches.size());
    widest_ = 0;
    for (const Patch& patch : patches.patches) {
        widest_ = std::min(std::max({widest_, patch.atoms, patch.bonds}), kPatchSize);
    }
    sentCount_ = static_cast<int>(sent.size());
    const auto fill = [this](auto& buffer, const auto& values) {
        buffer.reserve(stream_, values.size());
        stream_.copy(buffer.data(), values.data(), values.size());
    };
    fill(patches_, patches.patches);
    fill(patchAtoms_, patches.atoms);
    fill(bonds_, patches.bonds);
    fill(endStarts_, ends.starts);
    fill(ends_, ends.ends);
    fill(sentAtoms_, sent);
    sent_.reserve(stream_, sent.size());
    received_.reserve(stream_, received);
    corrections_.reserve(stream_, patchCount_ > 0 ? atoms_.layout.homeSlots() : 0);
    needsScratch_ = stream_.onDevice() && std::ranges::any_of(patches.patches, &Patch::isLarge);
    if (needsScratch_) {
        moves_.reserve(stream_, patches.atoms.size());
        pushes_.reserve(stream_, patches.bonds.size());
        lincsBonds_.reserve(stream_, patches.bonds.size());
    }
    stream_.synchronize();
}

PatchInputs Lincs::inputsFor(const StepContext& context, const Advance& pass) const {
    return {.atoms = atoms_,
            .context = context,
            .pass = pass,
            .iteration = iteration_,
            .count = patchCount_,
            .widest = widest_,
            .patches = patches_.data(),
            .patchAtoms = patchAtoms_.data(),
            .bonds = bonds_.data(),
            .ends = {endStarts_.data(), ends_.data()},
            .received = received_.data(),
            .corrections = corrections_.data()};
}

void Lincs::pack(const StepContext& context, const Advance& pass) const {
    if (sentCount_ > 0) {
        launch(stream_, sentCount_, PackSentAtoms{inputsFor(context, pass), sentAtoms_.data(), sent_.data()});
    }
}

const Float3* Lincs::solve(const StepContext& context, const Advance& pass) const {
    if (patchCount_ == 0) {
        return nullptr;
    }
    const PatchInputs inputs = inputsFor(context, pass);
    if (!stream_.onDevice()) {
        solvePatchesOnCpu(inputs);
    } else if constexpr (kWithCuda) {
        solvePatchesOnGpu(
            stream_, inputs,
            needsScratch_ ? PatchScratch{moves_.data(), pushes_.data(), lincsBonds_.data()} : PatchScratch{});
    }
    return corrections_.data();
}

}  // namespace lockstep
