#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/device/buffer.hpp"
#include "kernels/model/system.hpp"
#include "kernels/pme/solve_work.hpp"

namespace lockstep {

/// The long-range part of particle-mesh Ewald, on the side of `stream`. It knows charges and positions only,
/// and neither their order nor their division among sources changes a bit of the result.
class Mesh {
public:
    Mesh(const Stream& stream, const System& system);

    /// For work queued from now on. Waits for the stream.
    void setBox(const Box& box);
    [[nodiscard]] const Triangle<float>& reciprocal() const { return solveMode_.modes.reciprocal; }

    /// A set of atoms, such as one rank's, that spreads onto this mesh and gathers from it.
    [[nodiscard]] std::unique_ptr<MeshSource> makeSource() const;

    /// Once all sources have spread, turns their charges into the potential.
    void solve(const StepContext& context);

private:
    struct Grid {
        Grid(const Stream& stream, const System& system);

        Buffer<std::int32_t> charges;
        Buffer<float> values;
        Buffer<Complex> spectrum;
        MeshView view;
    };

    [[nodiscard]] std::unique_ptr<MeshSource> makeSource(const Grid& grid) const;

    const Stream& stream_;
    std::vector<Grid> grids_;  ///< Of the charges and, if some are perturbed, of their changes.
    Buffer<float> moduli_, influences_;
    double coulombFactor_;
    SolveMode solveMode_;
    std::unique_ptr<Fft> fft_;  ///< Null where the solve is fused.
};

}  // namespace lockstep
