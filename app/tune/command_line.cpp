#include "app/tune/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "app/gromacs/command_line.hpp"

namespace lockstep::tune {
namespace {

using std::to_string;

std::string absolutePath(const std::string& path) {
    return std::filesystem::absolute(path).string();
}

std::vector<std::string> launcherArguments(const Allocation& allocation, const Layout& layout) {
    if (layout.threads) {
        return {};
    }
    CommandLine command{.arguments = allocation.launcher};
    const auto binds = [](const std::string& word) { return word.find("bind") != std::string::npos; };
    if (allocation.usesSrun()) {
        // By default, srun alternates ranks between sockets, which puts every other rank far from its GPU.
        command.add({fmt::format("--nodes={}", layout.nodes),
                     fmt::format("--ntasks-per-node={}", layout.ranks / layout.nodes),
                     fmt::format("--cpus-per-task={}", layout.threadsPerRank()), "--threads-per-core=1",
                     "--distribution=block:block"});
    } else if (allocation.usesMpirun() && allocation.hasOpenMpi() &&
               std::ranges::none_of(allocation.launcher, binds)) {
        command.add({"--bind-to", "none"});  // Open MPI may otherwise bind a whole rank to one core.
    }
    return command.add({"-n", to_string(layout.ranks)}).arguments;
}

LayoutFlags layoutFlags(const Setup& setup, const Layout& layout) {
    return {.ranks = layout.ranks,
            .ranksAreThreads = layout.threads,
            .threadsPerRank = layout.threadsPerRank(),
            .pmeRanks = layout.placement.mesh ? std::optional(layout.npme) : std::nullopt,
            .gridFlag = setup.gridFlag,
            .placement = requestFor(layout.placement)};
}

void addLockstepFlags(CommandLine& command, const Setup& setup, const Layout& layout) {
    command.add(layoutFlags(setup, layout).arguments());
    if (layout.ranks > 1) {
        command.add({"-comm", layout.commName()});
    }
    if (!layout.graphs) {
        command.add({"-nographs"});
    }
    if (layout.transport == TransportKind::Nvshmem && layout.sharesGpu()) {
        // NVSHMEM needs the MPS shares of the processes on a GPU to add up to 100 at most.
        command.variables["CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"] = to_string(100 * layout.gpus / layout.ranks);
    }
    command.add(setup.input.flags);
}

void addGromacsFlags(CommandLine& command, const Setup& setup, Layout layout) {
    if (layout.placement.mesh && !setup.gromacs.input.allowsGpuPme) {
        layout.placement.mesh = Side::Host;
    }
    const GromacsComm comm =
        layout.transport == TransportKind::Staged ? GromacsComm::Staged : GromacsComm::Direct;
    // -pin on would move threads off the run's cores, and processes that share cores would all pin to the
    // same ones.
    const bool isOneProcess = layout.threads && layout.copies == 1;
    const bool forcesGpuUpdate =
        !setup.gromacs.build.always(&GromacsRelease::updatesOnGpuByDefault) &&
        gromacsAcceptsGpuUpdate(setup.gromacs.input, layout.placement, layout.ranks, layout.npme);
    const int searchInterval = layout.nstlist > 0 ? layout.nstlist : setup.gromacs.nstlist;
    const GromacsOptions options{.build = setup.gromacs.build,
                                 .layout = layoutFlags(setup, layout),
                                 .comm = layout.gpus > 0 && layout.ranks > 1 ? comm : GromacsComm::Default,
                                 .pinning = isOneProcess ? GromacsPinning::Inherit : GromacsPinning::Off,
                                 .forcesGpuUpdate = forcesGpuUpdate,
                                 .usesGraphs = layout.graphs,
                                 .searchInterval = layout.gpus > 0 ? searchInterval : 0,
                                 .moreFlags = setup.gromacs.flags};
    options.addTo(command);
    if (layout.graphsOverRanks) {
        command.variables["GMX_CUDA_GRAPH"] = "1";
    }
    if (layout.transport == TransportKind::Nvshmem) {
        command.variables["GMX_ENABLE_NVSHMEM"] = "1";
    }
}

}  // namespace

std::vector<int> coresOf(const Allocation& allocation, const Layout& layout) {
    // Nodes number their GPUs and cores in the same order, so each GPU takes cores from its own share of the
    // node first.
    const int count = layout.cores / layout.nodes;
    const int perGpu = std::max(1, count / std::max(1, layout.gpus / layout.nodes));
    const int share = std::max(
        perGpu, static_cast<int>(allocation.cores.size() / std::max<std::size_t>(1, allocation.gpus.size())));
    std::vector<int> cores(count);
    for (int index = 0; index < count; ++index) {
        cores[index] = allocation.cores[(index / perGpu * share + index % perGpu) % allocation.cores.size()];
    }
    return cores;
}

CommandLine launchCommand(const Allocation& allocation, const Layout& layout,
                          const std::vector<std::string>& program) {
    CommandLine command{.arguments = launcherArguments(allocation, layout)};
    if (layout.wantsMps() && allocation.startsMps) {
        command.add({allocation.mpsWrapper});
    }
    // srun confines its tasks itself. Other launchers may bind them anywhere, so taskset then moves each
    // rank.
    if (layout.threads || !allocation.usesSrun()) {
        command.add({"taskset", "-c", fmt::format("{}", fmt::join(coresOf(allocation, layout), ","))});
    }
    return command.add(program);
}

std::vector<std::string> inputFlags(const InputSummary& input) {
    CommandLine flags{.arguments = input.tpr.empty()
                                       ? std::vector<std::string>{}
                                       : std::vector<std::string>{"-s", absolutePath(input.tpr)}};
    return flags.add(input.source).arguments;
}

std::vector<std::string> gpuFlags(const Allocation& allocation, const Layout& layout) {
    const std::vector ids(allocation.gpus.begin(), allocation.gpus.begin() + layout.gpus / layout.nodes);
    // -gpu_id reads "10" as GPUs 1 and 0, and "10," as GPU 10.
    const char* end = ids.size() == 1 && ids[0] > 9 ? "," : "";
    return ids.empty() ? std::vector<std::string>{}
                       : std::vector<std::string>{"-gpu_id", fmt::format("{}{}", fmt::join(ids, ","), end)};
}

CommandLine trialCommand(const Setup& setup, const Trial& trial, const char* subcommand) {
    const Layout& layout = trial.layout;
    const bool isLockstep = trial.program == Program::Lockstep;
    CommandLine command =
        launchCommand(setup.allocation, layout,
                      isLockstep ? std::vector{setup.allocation.lockstep} : setup.gromacs.program());
    if (isLockstep) {
        addLockstepFlags(command.add({subcommand}).add(inputFlags(setup.input)), setup, layout);
        command.add({"-json", "run.json"});
    } else {
        // GROMACS's PME tuning takes thousands of steps, and would reach into the timed half.
        addGromacsFlags(command.add({"mdrun", "-s", absolutePath(setup.gromacs.tpr), "-notunepme"}), setup,
                        layout);
    }
    command.add(gpuFlags(setup.allocation, layout));
    return command.add({"-nsteps", to_string(trial.steps), "-resethway", "-noconfout", "-deffnm", "run"});
}

CommandLine userCommand(const Setup& setup, Program program, const Layout& layout) {
    CommandLine command{.arguments = launcherArguments(setup.allocation, layout)};
    if (!layout.threads && layout.wantsMps() && setup.allocation.mps) {
        command.add({setup.allocation.mpsWrapper});  // After the launcher, so that it runs on every node.
    }
    const InputSummary& input = setup.input;
    if (program == Program::Lockstep) {
        command.add({setup.allocation.lockstep});
    } else {
        const std::string usualName = usualGromacsProgram(layout.threads);
        command.add(setup.gromacs.isTimed() ? setup.gromacs.program() : std::vector{usualName});
    }
    command.add({"mdrun"});
    if (layout.copies == 1 && (program == Program::Gromacs || !input.tpr.empty())) {
        command.add({"-s", input.tpr.empty() ? "topol.tpr" : input.tpr});
    }
    if (program == Program::Lockstep) {
        addLockstepFlags(command.add(input.source), setup, layout);
    } else {
        addGromacsFlags(command, setup, layout);
    }
    return command;
}

std::vector<std::string> slurmRequest(const Layout& layout) {
    const int tasks = layout.threads ? 1 : layout.ranks;
    std::vector<std::string> request{
        fmt::format("--nodes={}", layout.nodes), fmt::format("--ntasks-per-node={}", tasks / layout.nodes),
        fmt::format("--cpus-per-task={}", layout.cores / tasks), "--threads-per-core=1"};
    if (layout.gpus > 0) {
        // --gpus-per-task would hide the ranks' GPUs from each other, and so rule out direct copies.
        request.push_back(fmt::format("--gpus-per-node={}", layout.gpus / layout.nodes));
    }
    return request;
}

JobLines jobLines(const Setup& setup, Program program, const Layout& layout) {
    const CommandLine run = userCommand(setup, program, layout);
    std::string mdrun = shellText(run);
    if (layout.copies > 1) {
        const std::string mpsWrapper =
            layout.wantsMps() && setup.allocation.mps ? shellWord(setup.allocation.mpsWrapper) + " " : "";
        mdrun = fmt::format("seq -f run%g {0} | {1}xargs -n 1 -P {0} {2}{3} -deffnm", layout.copies,
                            mpsWrapper, run.variables.empty() ? "" : "env ", mdrun);
    }
    return {mdrun,
            fmt::format("sbatch {} --wrap {}", fmt::join(slurmRequest(layout), " "), shellWord(mdrun))};
}

}  // namespace lockstep::tune
