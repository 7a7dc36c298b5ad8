#pragma once

#include "kernels/pme/mode_solver.hpp"
#include "kernels/pme/transforms.hpp"

namespace lockstep {

/// One member's part in turning a mesh's charges into the potential. Between the three stages, several
/// members must exchange modes. A mesh on one rank just goes through them.
class SlabSolver {
public:
    /// `geometry` is on the side of `stream`.
    SlabSolver(const Stream& stream, const System& system, const Geometry* geometry, const MeshSlabs& slabs,
               int member);

    /// Queues what a change of the geometry calls for.
    void followBox() const { solver_.followBox(); }

    // The arrays of `grids` hold the slab. The first stage clears their charges.
    void transformPlanes(std::span<const MeshView> grids, const StepContext& context) const;
    void solveColumns(const StepContext& context) const;
    void restorePlanes(std::span<const MeshView> grids) const;

    /// The modes of this slab that lie in the columns of `other`.
    [[nodiscard]] std::span<Complex> planeModesFor(int grid, int other) const;
    /// The modes of these columns that lie in the slab of `other`.
    [[nodiscard]] std::span<Complex> columnModesFrom(int grid, int other) const;

private:
    [[nodiscard]] SlabModes planeModes(int grid) const;

    MeshSlabs slabs_;
    int member_;
    std::unique_ptr<MeshTransforms> transforms_;
    int sentModes_;  ///< The room in `sent_` for each grid.
    Buffer<Complex> sent_, storage_;
    std::vector<Complex*> columns_;  ///< Of each grid, in `storage_`.
    ModeSolver solver_;
};

}  // namespace lockstep
