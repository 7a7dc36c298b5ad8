#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/model/lincs_settings.hpp"
#include "kernels/update/coupled_work.hpp"

namespace lockstep {

/// Constraints that tie more atoms together than one thread can move, on the side of `stream`. If there are
/// any, all atoms must be at home.
class CoupledConstraints {
public:
    CoupledConstraints(const Stream& stream, const AtomView& atoms, const Patches& patches,
                       LincsSettings settings);

    /// Returns, by slot, what must be added to the steps that `pass` is about to make. Moves nothing.
    [[nodiscard]] const Float3* solve(const StepContext& context, const Advance& pass) const;

    /// Reports a fault unless the positions obey the constraints.
    void check(const StepContext& context) const;

private:
    [[nodiscard]] PatchInputs inputsFor(const StepContext& context, const Advance& pass) const;

    const Stream& stream_;
    const AtomView& atoms_;
    Iteration iteration_;
    Buffer<Patch> patches_;
    Buffer<PatchAtom> patchAtoms_;
    Buffer<PatchBond> bonds_;
    Jagged<BondEnd> ends_;
    Buffer<Float3> corrections_;
};

}  // namespace lockstep
