#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/model/lincs_settings.hpp"
#include "kernels/update/lincs_work.hpp"

namespace lockstep {

/// LINCS, for constraints that tie more atoms together than one thread can move, on the side of `stream`.
class Lincs {
public:
    Lincs(const Stream& stream, const AtomView& atoms, LincsSettings settings)
        : stream_(stream), atoms_(atoms), settings_(settings) {}

    /// Sets the fragments to solve, which must include all that move a home atom. `sent` lists the home atoms
    /// that other ranks need, and `received` counts the atoms of the constraint halo. Waits for the stream.
    void assign(Patches fragments, const std::vector<PatchAtom>& sent = {}, int received = 0);

    /// Queues the unconstrained motion of the atoms that other ranks need into `sent()`.
    void pack(const StepContext& context, const Advance& pass) const;
    [[nodiscard]] const FreeMotion* sent() const { return sent_.data(); }

    /// The buffer for the constraint halo, which must be filled before `solve`.
    [[nodiscard]] FreeMotion* received() const { return received_.data(); }

    /// Returns, by slot, what must be added to the steps that `pass` is about to make. Moves nothing.
    [[nodiscard]] const Float3* solve(const StepContext& context, const Advance& pass) const;

private:
    [[nodiscard]] PatchInputs inputsFor(const StepContext& context, const Advance& pass) const;

    const Stream& stream_;
    const AtomView& atoms_;
    LincsSettings settings_;
    Iteration iteration_;
    int widest_ = 0;
    int patchCount_ = 0, sentCount_ = 0;
    Buffer<Patch> patches_;
    Buffer<PatchAtom> patchAtoms_, sentAtoms_;
    Buffer<PatchBond> bonds_;
    Buffer<int> endStarts_;
    Buffer<BondEnd> ends_;
    Buffer<FreeMotion> sent_, received_;
    Buffer<Float3> corrections_;

    // For large patches on a GPU.
    bool needsScratch_ = false;
    Buffer<Float3> moves_, pushes_;
    Buffer<LincsBond> lincsBonds_;
};

}  // namespace lockstep
