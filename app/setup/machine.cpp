#include "app/setup/machine.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>
#include <thread>

namespace lockstep {
namespace {

int processingUnits() {
    return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

int physicalCores() {
    std::set<std::string> cores;
    for (int unit = 0; unit < processingUnits(); ++unit) {
        std::ifstream file(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", unit));
        std::string siblings;
        cores.insert(std::getline(file, siblings) ? siblings : std::to_string(unit));
    }
    return static_cast<int>(cores.size());
}

std::optional<int> requestedThreads(const Communicator& world, const Options& options,
                                    const Environment& environment) {
    if (options.threadsPerRank) {
        return options.threadsPerRank;
    }
    if (options.totalThreads) {
        return std::max(1, *options.totalThreads / world.size());
    }
    if (environment.contains("OMP_NUM_THREADS")) {
        return omp_get_max_threads();
    }
    return std::nullopt;
}

/// A fair share of the processors that this rank is allowed on: ranks of a node with the same set split it.
int shareOfProcessors(const Communicator& world) {
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    const std::string mine =
        hostName() + std::string(reinterpret_cast<const char*>(&allowed), sizeof allowed);
    return std::max(1,
                    omp_get_num_procs() / static_cast<int>(std::ranges::count(world.gatherText(mine), mine)));
}

}  // namespace

bool Machine::ranksShareGpu() const {
    return std::ranges::any_of(ranks, [&](const RankHardware& rank) {
        return !rank.gpuUuid.empty() && std::ranges::count(ranks, rank.gpuUuid, &RankHardware::gpuUuid) > 1;
    });
}

std::string hostName() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

void requireMatchingLauncher(int ranks, const Environment& environment) {
    for (const char* variable : {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"}) {
        const auto found = environment.find(variable);
        if (ranks == 1 && found != environment.end() && std::strtol(found->second.c_str(), nullptr, 10) > 1) {
            throw Error(
                ExitCode::BadInput,
                fmt::format(
                    "{} is {}, but {} sees one rank, so the launcher does not match it. Use the mpirun "
                    "that build/env.sh puts on PATH, or srun --mpi=pmi2.",
                    variable, found->second, Communicator::library()));
        }
    }
}

std::string whyNoGpu(const Communicator& world) {
    const std::vector<std::string> reasons =
        world.gatherText(gpu::count() > 0 ? ""
                                          : fmt::format("rank {} on {} has none ({})", world.rank(),
                                                        hostName(), gpu::whyAbsent()));
    const auto reason = std::ranges::find_if_not(reasons, &std::string::empty);
    return reason == reasons.end() ? "" : *reason;
}

int chooseGpu(const Options& options, int rankOnNode, int ranksOnNode, int gpus) {
    const std::vector<int>& tasks = options.gpuTasks;
    int chosen = rankOnNode * std::min(gpus, ranksOnNode) / ranksOnNode;
    if (!options.gpuIds.empty()) {
        chosen =
            options
                .gpuIds[rankOnNode * std::min<std::size_t>(options.gpuIds.size(), ranksOnNode) / ranksOnNode];
    } else if (std::ssize(tasks) == ranksOnNode) {
        chosen = tasks[rankOnNode];
    } else if (!tasks.empty()) {
        // GROMACS counts a lone rank's pair and mesh work as two tasks.
        if (std::ranges::count(tasks, tasks.front()) != std::ssize(tasks)) {
            throw Error(
                ExitCode::BadInput,
                fmt::format(
                    "-gputasks names {} GPUs for the {} rank(s) of a node that need one, and a rank uses one",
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

Machine claimMachine(const Communicator& world, const Options& options, const Environment& environment,
                     bool usesGpu) {
    const int share = shareOfProcessors(world);
    const int threads = requestedThreads(world, options, environment).value_or(share);
    omp_set_num_threads(threads);
    // A rank that uses no GPU takes no part in dealing them.
    const std::vector<std::string> users = world.gatherText(usesGpu ? hostName() : "");
    const auto usersBefore =
        static_cast<int>(std::count(users.begin(), users.begin() + world.rank(), hostName()));
    const auto usersOnNode = static_cast<int>(std::ranges::count(users, hostName()));
    gpu::Description device;
    world.together([&] {
        if (usesGpu) {
            gpu::select(chooseGpu(options, usersBefore, usersOnNode, gpu::count()));
            device = gpu::describeSelected();
        }
    });

    struct Counts {
        int threads, cores, processingUnits, gpus;
        bool underMps;
    };
    const std::vector<Counts> counts =
        world.gather(Counts{threads, physicalCores(), processingUnits(), gpu::count(), device.underMps});
    const std::vector<std::string> hosts = world.gatherText(hostName());
    const std::vector<std::string> names = world.gatherText(device.name);
    const std::vector<std::string> uuids = world.gatherText(device.uuid);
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
