// Perturbed charges on the mesh. They are copied out to two short lists, of mixed charges and of changes,
// which ordinary sources spread and gather. `SolveMode` says why these two.
#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/pme/mesh_work.hpp"

namespace lockstep {

struct PerturbedLists {
    const PerturbedCharge* charges = nullptr;
    MeshAtoms all, mixed, changes;
};

/// Copies the perturbed charges to the two lists. One item a perturbed charge.
struct ListPerturbedCharge {
    PerturbedLists lists;

    LOCKSTEP_HD void operator()(int index) const {
        const PerturbedCharge charge = lists.charges[index];
        const Position at = lists.all.positions[charge.slot];
        lists.mixed.positions[index] = {at.x, at.y, at.z, charge.mixed};
        lists.changes.positions[index] = {at.x, at.y, at.z, charge.change};
    }
};

/// Returns the two lists' forces to their atoms. One item a perturbed charge.
struct ReturnPerturbedForce {
    PerturbedLists lists;

    LOCKSTEP_HD void operator()(int index) const {
        const FixedForce mixed = lists.mixed.forces[index];
        const FixedForce change = lists.changes.forces[index];
        const bool inRange =
            sumOfMagnitudes(mixed.as<float>()) + sumOfMagnitudes(change.as<float>()) < kForceLimit;
        lists.all.forces[lists.charges[index].slot] = inRange ? mixed + change : overflowedForce();
    }
};

class PerturbedSource final : public MeshSource {
public:
    /// `plain` and `mixed` are sources of the first mesh, and `changes` of the second.
    PerturbedSource(const Stream& stream, std::unique_ptr<MeshSource> plain,
                    std::unique_ptr<MeshSource> mixed, std::unique_ptr<MeshSource> changes);

    void setAtoms(MeshAtoms atoms) override;
    void setPerturbedCharges(const std::vector<PerturbedCharge>& charges) override;
    void regroup() override;
    void spread() override;
    void gather(const Triangle<float>& reciprocal) override;

private:
    const Stream& stream_;
    std::unique_ptr<MeshSource> plain_, mixed_, changes_;
    Buffer<PerturbedCharge> charges_;
    Buffer<Position> positions_;  ///< Of both lists, end to end.
    Buffer<FixedForce> forces_;   ///< Likewise.
    PerturbedLists lists_;
    int count_ = 0;
};

}  // namespace lockstep
