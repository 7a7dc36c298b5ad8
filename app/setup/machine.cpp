#include "app/setup/machine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <omp.h>

#include <algorithm>
#include <map>
#include <span>

namespace lockstep {
namespace {

std::optional<int> requestedThreads(const Communicator& world, const HardwareRequest& request,
                                    const Environment& environment) {
    if (request.threadsPerRank) {
        return request.threadsPerRank;
    }
    if (request.totalThreads) {
        return std::max(1, *request.totalThreads / world.size());
    }
    if (environment.contains("OMP_NUM_THREADS")) {
        return omp_get_max_threads();
    }
    return std::nullopt;
}

/// The default number of threads: the processors that this rank may use, divided by the number of ranks on
/// its node that may use the same ones.
int shareOfProcessors(const Communicator& world) {
    const std::string mine = fmt::format("{} {}", hostName(), fmt::join(allowedProcessors(), ","));
    return std::max(
        1, omp_get_num_procs() / static_cast<int>(std::ranges::count(world.allGatherText(mine), mine)));
}

}  // namespace

int Machine::mostOnOneGpu(std::ptrdiff_t count) const {
    std::map<std::string, int> users;
    int most = 0;
    for (const RankHardware& rank : std::span(ranks).first(count)) {
        most = rank.gpuUuid.empty() ? most : std::max(most, ++users[rank.gpuUuid]);
    }
    return most;
}

bool Machine::processesShareGpuWithoutMps() const {
    const auto lacksMps = [](const RankHardware& rank) { return !rank.gpuUuid.empty() && !rank.underMps; };
    return !ranksAreThreads && ranksShareGpu() && std::ranges::any_of(ranks, lacksMps);
}

std::string whyNoGpu(const Communicator& world) {
    const std::vector<std::string> reasons =
        world.allGatherText(gpu::count() > 0 ? ""
                                             : fmt::format("rank {} on {} has none ({})", world.rank(),
                                                           hostName(), gpu::whyAbsent()));
    const auto reason = std::ranges::find_if_not(reasons, &std::string::empty);
    return reason == reasons.end() ? "" : *reason;
}

int chooseGpu(const HardwareRequest& request, int rankOnNode, int ranksOnNode, int gpus) {
    const std::vector<int>& tasks = request.gpuTasks;
    int chosen = rankOnNode * std::min(gpus, ranksOnNode) / ranksOnNode;
    if (!request.gpuIds.empty()) {
        chosen =
            request
                .gpuIds[rankOnNode * std::min<std::size_t>(request.gpuIds.size(), ranksOnNode) / ranksOnNode];
    } else if (std::ssize(tasks) == ranksOnNode) {
        chosen = tasks[rankOnNode];
    } else if (!tasks.empty()) {
        // GROMACS lists a single rank's pair and PME work as two tasks, so a repeated id is accepted.
        if (std::ranges::count(tasks, tasks.front()) != std::ssize(tasks)) {
            throw Error(
                ExitCode::BadInput,
                fmt::format(
                    "-gputasks names {} GPUs, but {} rank(s) of this node need one; give one for each rank",
                    tasks.size(), ranksOnNode));
        }
        chosen = tasks.front();
    }
    if (chosen >= gpus) {
        throw Error(ExitCode::Unavailable,
                    fmt::format("there is no GPU {}: this node shows {}", chosen, gpus));
    }
    return chosen;
}

Machine claimMachine(const Communicator& world, const HardwareRequest& request,
                     const Environment& environment, bool usesGpu) {
    const int share = shareOfProcessors(world);
    const int threads = requestedThreads(world, request, environment).value_or(share);
    omp_set_num_threads(threads);
    // A node's GPUs are divided among only those of its ranks that use one.
    const std::vector<std::string> users = world.allGatherText(usesGpu ? hostName() : "");
    const auto usersBefore =
        static_cast<int>(std::count(users.begin(), users.begin() + world.rank(), hostName()));
    const auto usersOnNode = static_cast<int>(std::ranges::count(users, hostName()));
    gpu::Description device;
    world.collectively([&] {
        if (usesGpu) {
            gpu::select(chooseGpu(request, usersBefore, usersOnNode, gpu::count()));
            device = gpu::describeSelected();
        }
    });

    struct Counts {
        int threads, cores, processingUnits, gpus;
        bool underMps;
    };
    const std::vector<Counts> counts =
        world.allGather(Counts{threads, physicalCores(), processingUnits(), gpu::count(), device.underMps});
    const std::vector<std::string> hosts = world.allGatherText(hostName());
    const std::vector<std::string> names = world.allGatherText(device.name);
    const std::vector<std::string> uuids = world.allGatherText(device.uuid);
    Machine machine{.ranksAreThreads = world.ranksAreThreads(), .nodes = 0};
    for (int rank = 0; rank < world.size(); ++rank) {
        machine.ranks.push_back(
            {hosts[rank], counts[rank].threads, names[rank], uuids[rank], counts[rank].underMps});
        if (std::ranges::find(hosts, hosts[rank]) == hosts.begin() + rank) {
            ++machine.nodes;
            machine.cores += counts[rank].cores;
            machine.processingUnits += counts[rank].processingUnits;
            machine.gpus += counts[rank].gpus;
        }
    }
    return machine;
}

}  // namespace lockstep
