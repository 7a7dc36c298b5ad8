#include "app/setup/early_gpu.hpp"

#include <sstream>

#include "app/setup/machine.hpp"

namespace lockstep {
namespace {

struct PlaceOnNode {
    int rank, ranks;
};

/// -1 if the variable holds no number.
int launcherNumber(const Environment& environment, std::string_view variable) {
    int number = 0;
    return std::istringstream(variableOr(environment, variable)) >> number ? number : -1;
}

/// Slurm writes the tasks of each node as in "8(x3),4". Returns 0 if that has no such node.
int slurmTasksOn(int node, const std::string& tasksPerNode) {
    std::istringstream runs(tasksPerNode);
    for (std::string run; node >= 0 && std::getline(runs, run, ',');) {
        int tasks = 0;
        int nodes = 1;
        std::istringstream(run) >> tasks;
        if (const std::size_t times = run.find("(x"); times != std::string::npos) {
            std::istringstream(run.substr(times + 2)) >> nodes;
        }
        if (nodes < 1) {
            break;
        }
        if (node < nodes) {
            return tasks;
        }
        node -= nodes;
    }
    return 0;
}

/// Slurm comes last: inside a job, mpirun's ranks all inherit a SLURM_LOCALID of 0.
PlaceOnNode placeOnNode(const Environment& environment) {
    const auto number = [&](const char* variable) { return launcherNumber(environment, variable); };
    if (environment.contains("OMPI_COMM_WORLD_LOCAL_RANK")) {
        return {number("OMPI_COMM_WORLD_LOCAL_RANK"), number("OMPI_COMM_WORLD_LOCAL_SIZE")};
    }
    if (environment.contains("MPI_LOCALRANKID")) {
        return {number("MPI_LOCALRANKID"), number("MPI_LOCALNRANKS")};
    }
    return {number("SLURM_LOCALID"),
            slurmTasksOn(number("SLURM_NODEID"), variableOr(environment, "SLURM_STEP_TASKS_PER_NODE"))};
}

}  // namespace

std::optional<int> predictGpu(const RunRequest& request, const Environment& environment, int gpus) {
    // Which ranks are PME ranks is decided only after MPI has started.
    const bool someMayUseNone = request.placement.pairs == Side::Host ||
                                (request.placement.mesh == Side::Host && request.layout.pmeRanks != 0);
    const auto [rank, ranks] = placeOnNode(environment);
    if (gpus == 0 || someMayUseNone || rank < 0 || rank >= ranks) {
        return std::nullopt;
    }
    return chooseGpu(request.hardware, rank, ranks, gpus);
}

void selectGpuEarly(const RunRequest& request, const Environment& environment) {
    try {
        if (const std::optional<int> device = predictGpu(request, environment, gpu::count())) {
            gpu::select(*device);
        }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
        // `claimMachine` meets the same error, if this rank does need the GPU.
    }
}

}  // namespace lockstep
