#pragma once

#include <span>

#include "kernels/device/buffer.hpp"
#include "kernels/model/system.hpp"
#include "kernels/pme/solve_work.hpp"

namespace lockstep {

/// Turns one block of the charges' spectrum into that of the potential.
class ModeSolver {
public:
    /// `spectra` hold the block for each of the mesh's grids.
    ModeSolver(const Stream& stream, const System& system, MeshBlock modes,
               std::span<Complex* const> spectra);

    /// Sets the box for work queued from now on. Waits for the stream.
    void setBox(const Box& box);
    void solve(const StepContext& context) const;
    /// For a kernel that solves as part of its transforms.
    [[nodiscard]] const SolveMode& work() const { return work_; }

private:
    const Stream& stream_;
    Buffer<float> moduli_, influences_;
    double coulombFactor_;
    SolveMode work_;
};

}  // namespace lockstep
