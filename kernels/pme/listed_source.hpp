// Values on the mesh that positions do not carry. Each grid's atoms are copied out to a list, which an
// ordinary source spreads and gathers.
#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/pme/mesh_work.hpp"

namespace lockstep {

/// Copies a listed atom's position, with its value in the place of the charge, and clears its force, which
/// the plain source need not do for an atom without charge. One item a listed charge.
struct CopyListedPosition {
    const ListedCharge* charges;
    MeshAtoms all, listed;

    LOCKSTEP_HD void operator()(int index) const {
        const Position at = all.positions[charges[index].slot];
        listed.positions[index] = {at.x, at.y, at.z, charges[index].value};
        all.forces[charges[index].slot] = {};
    }
};

/// Adds the forces of one grid's list to their atoms. One item a listed charge.
struct ReturnListedForce {
    const ListedCharge* charges;
    MeshAtoms all, listed;

    LOCKSTEP_HD void operator()(int index) const {
        FixedForce& total = all.forces[charges[index].slot];
        const FixedForce term = listed.forces[index];
        const bool inRange =
            sumOfMagnitudes(total.as<float>()) + sumOfMagnitudes(term.as<float>()) < kForceLimit;
        total = inRange ? total + term : overflowedForce();
    }
};

class ListedSource final : public MeshSource {
public:
    /// `plain` is a source of the first grid, and `byGrid` has one more of each.
    ListedSource(const Stream& stream, std::unique_ptr<MeshSource> plain,
                 std::vector<std::unique_ptr<MeshSource>> byGrid);

    void setAtoms(MeshAtoms atoms) override;
    void setListedCharges(const std::vector<ListedCharge>& charges) override;
    void regroup() override;
    void spread() override;
    void gather() override;

private:
    /// One grid's run of the listed charges.
    struct List {
        MeshSource* source;
        int first, count;
    };

    [[nodiscard]] MeshAtoms listedAtoms(int first, int count) const {
        return {positions_.span().subspan(first, count), forces_.span().subspan(first, count)};
    }
    void copyPositions() const;

    const Stream& stream_;
    std::unique_ptr<MeshSource> plain_;
    std::vector<std::unique_ptr<MeshSource>> byGrid_;
    MeshAtoms all_;
    int count_ = 0;
    std::vector<List> lists_;  ///< Those that are not empty.
    Buffer<ListedCharge> charges_;
    Buffer<Position> positions_;
    Buffer<FixedForce> forces_;
};

}  // namespace lockstep
