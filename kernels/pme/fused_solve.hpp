#pragma once

#include "kernels/pme/solve_work.hpp"

namespace lockstep {

/// Whether the GPU can solve a mesh of `size` in three kernels instead of cuFFT's eight. That needs small
/// prime factors, an even size along z, and a plane that fits shared memory.
bool canFuseSolve(Int3 size);

/// From the integer charges of `mesh`, which it clears, to the potential.
void solveFused(const Stream& stream, const MeshView& mesh, const SolveMode<CoulombTransform>& solve,
                const StepContext& context);

}  // namespace lockstep
