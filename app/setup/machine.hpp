// What each rank runs on.
#pragma once

#include <string>
#include <vector>

#include "app/cli/options.hpp"
#include "app/host/environment.hpp"
#include "app/host/processors.hpp"
#include "comm/ranks/communicator.hpp"

namespace lockstep {

struct RankHardware {
    std::string host;
    int threads = 1;
    std::string gpuName, gpuUuid;  ///< Empty if the rank uses none.
    bool underMps = false;
};

struct Machine {
    std::vector<RankHardware> ranks;
    bool ranksAreThreads = false;
    // Totals over the nodes.
    int nodes = 1, cores = 0, processingUnits = 0, gpus = 0;

    [[nodiscard]] bool ranksShareGpu() const { return mostOnOneGpu(std::ssize(ranks)) > 1; }
    /// Of the first `count` ranks.
    [[nodiscard]] int mostOnOneGpu(std::ptrdiff_t count) const;
    /// Such processes take turns on the GPU, which is far slower. Thread ranks need no MPS.
    [[nodiscard]] bool processesShareGpuWithoutMps() const;
};

/// Why the ranks cannot all use a GPU, or empty if they can. Collective.
std::string whyNoGpu(const Communicator& world);

/// The GPU for a rank, on a node with `gpus` visible GPUs. `rankOnNode` and `ranksOnNode` count only the
/// ranks that use a GPU.
int chooseGpu(const HardwareRequest& request, int rankOnNode, int ranksOnNode, int gpus);

/// Sets this rank's number of threads, selects its GPU if it `usesGpu`, and describes all ranks. Collective.
Machine claimMachine(const Communicator& world, const HardwareRequest& request,
                     const Environment& environment, bool usesGpu);

}  // namespace lockstep
