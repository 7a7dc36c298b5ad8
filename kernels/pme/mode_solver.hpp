#pragma once

#include <span>

#include "kernels/device/buffer.hpp"
#include "kernels/model/system.hpp"
#include "kernels/pme/solve_work.hpp"

namespace lockstep {

/// Turns one block of the charges' spectrum into that of the potential.
class ModeSolver {
public:
    /// `spectra` hold the block for each of the mesh's grids, with the modes in the `order` that
    /// `Modes` describes.
    ModeSolver(const Stream& stream, const System& system, const Geometry* geometry, MeshBlock modes,
               const std::vector<int>& order, std::span<Complex* const> spectra);

    /// Queues what a change of the geometry calls for.
    void followBox() const;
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
    void prepare(Part<Transform>& part, const Interactions& interactions, Complex* spectrum,
                 Complex* changeSpectrum);
    template <class Transform>
    void tabulate(const Part<Transform>& part) const;

    const Stream& stream_;
    Buffer<int> order_;
    Modes modes_;
    Buffer<float> moduli_;
    Part<CoulombTransform> coulomb_;
    Part<DispersionTransform> dispersion_;
};

}  // namespace lockstep
