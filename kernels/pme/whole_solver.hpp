#pragma once

#include "kernels/pme/mesh.hpp"
#include "kernels/pme/mode_solver.hpp"

namespace lockstep {

/// From charges to potential, where one rank has the whole mesh.
class WholeSolver {
public:
    WholeSolver(const Stream& stream, const System& system, const Mesh& mesh);

    /// Queues what a change of the geometry calls for.
    void followBox() const { modes_.followBox(); }
    /// Turns the charges into the potential. All sources must have spread.
    void solve(const StepContext& context);

private:
    const Stream& stream_;
    const std::vector<MeshView>& grids_;
    Buffer<Complex> storage_;
    std::vector<Complex*> spectra_;  ///< Of each grid.
    ModeSolver modes_;
    std::unique_ptr<Fft> fft_;  ///< Null where the solve is fused.
};

}  // namespace lockstep
