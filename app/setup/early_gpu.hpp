// Selects a process's GPU before MPI starts. UCX picks its network ports by the GPU that is selected in
// MPI_Init, and some libraries bind to that GPU for good.
#pragma once

#include <optional>

#include "app/cli/run_request.hpp"
#include "app/host/environment.hpp"

namespace lockstep {

/// The GPU that `claimMachine` will give this process, of the `gpus` that it sees, judged by the launcher's
/// variables. Nothing if they do not tell, or if this or another rank of the node may use no GPU.
std::optional<int> predictGpu(const RunRequest& request, const Environment& environment, int gpus);

/// Selects that GPU, if there is one. Any failure is left to `claimMachine`, which reports it on all ranks.
void selectGpuEarly(const RunRequest& request, const Environment& environment);

}  // namespace lockstep
