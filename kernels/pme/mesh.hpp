#pragma once

#include <memory>
#include <span>

#include "kernels/device/buffer.hpp"
#include "kernels/model/system.hpp"
#include "kernels/pme/mesh_work.hpp"

namespace lockstep {

/// The long-range part of particle-mesh Ewald, on the side of `stream`. It knows charges and positions only,
/// and their order does not change a bit of the result.
class Mesh {
public:
    /// `forces` has an element for each of `positions`.
    Mesh(const Stream& stream, const System& system, std::span<const Position> positions, FixedForce* forces);

    /// Must follow every reordering of the positions.
    void regroup() { traversal_->regroup(); }

    void spread() { traversal_->spread(); }
    void solve(const StepContext& context);
    /// Overwrites the forces.
    void gather(const StepContext& context) { traversal_->gather(context); }

private:
    const Stream& stream_;
    Buffer<std::int32_t> charges_;
    Buffer<float> values_, moduli_;
    Buffer<Complex> spectrum_;
    MeshView view_;
    SolveMode solveMode_;
    std::unique_ptr<Fft> fft_;
    std::unique_ptr<MeshTraversal> traversal_;
};

}  // namespace lockstep
