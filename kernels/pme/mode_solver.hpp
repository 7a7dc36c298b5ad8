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
    /// For a kernel that solves as part of its transforms, where there is one grid.
    [[nodiscard]] const SolveMode<CoulombTransform>& work() const { return coulomb_.work; }

private:
    /// What one pair potential needs. Its spectrum is null if the mesh does not carry it.
    template <class Transform>
    struct Part {
        Buffer<float> influences;
        SolveMode<Transform> work;
    };

    template <class Transform>
    void tabulate(Part<Transform>& part, const Box& box);

    const Stream& stream_;
    const Interactions& interactions_;
    Modes modes_;
    Buffer<float> moduli_;
    Part<CoulombTransform> coulomb_;
    Part<DispersionTransform> dispersion_;
};

}  // namespace lockstep
