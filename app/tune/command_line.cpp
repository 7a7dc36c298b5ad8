#include "app/tune/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "app/gromacs/command_line.hpp"

namespace lockstep::tune {
namespace {

using std::to_string;

/// Runs change folder.
std::string anchored(const std::string& path) {
    return std::filesystem::absolute(path).string();
}

Words launcherWords(const Site& site, const Layout& layout) {
    if (layout.threads) {
        return {};
    }
    CommandLine command{.words = site.launcher};
    const auto binds = [](const std::string& word) { return word.find("bind") != std::string::npos; };
    if (site.usesSrun()) {
        // By default, srun deals ranks to the sockets in turn, and so puts every other one far from its GPU.
        command.add({fmt::format("--nodes={}", layout.nodes),
                     fmt::format("--ntasks-per-node={}", layout.ranks / layout.nodes),
                     fmt::format("--cpus-per-task={}", layout.threadsPerRank()), "--threads-per-core=1",
                     "--distribution=block:block"});
    } else if (site.usesMpirun() && site.hasOpenMpi() && std::ranges::none_of(site.launcher, binds)) {
        command.add({"--bind-to", "none"});  // Or all threads of a rank may get one core.
    }
    return command.add({"-n", to_string(layout.ranks)}).words;
}

/// The flags that both programs spell alike.
void addLayout(CommandLine& command, const Setup& setup, Program program, const Layout& layout) {
    const bool isLockstep = program == Program::Lockstep;
    if (layout.threads && (isLockstep || !setup.gromacs.mpi)) {
        command.add({"-ntmpi", to_string(layout.ranks)});
    }
    command.add({"-ntomp", to_string(layout.threadsPerRank())});
    if (layout.ranks > 1 && layout.tasks.pme != "none") {
        command.add({"-npme", to_string(layout.npme)});
    }
    command.add(layout.ranks > 1 ? setup.grid : Words{});
    for (const TaskKind& kind : kTaskKinds) {
        // GROMACS updates on the GPU by default where it can, and -update gpu is fatal where it cannot.
        const std::string& side = layout.tasks.*kind.side;
        if (side != "none" && (isLockstep || kind.side != &Tasks::update || side == "cpu")) {
            command.add({fmt::format("-{}", kind.name), side});
        }
    }
}

void addLockstepFlags(CommandLine& command, const Setup& setup, const Layout& layout) {
    addLayout(command, setup, Program::Lockstep, layout);
    if (layout.ranks > 1) {
        command.add({"-comm", layout.comm});
    }
    if (!layout.graphs) {
        command.add({"-nographs"});
    }
    if (layout.comm == "nvshmem" && layout.sharesGpu()) {
        command.variables["CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"] = to_string(100 * layout.gpus / layout.ranks);
    }
    command.add(setup.subject.flags);
}

void addGromacsFlags(CommandLine& command, const Setup& setup, const Layout& layout) {
    const Gromacs& gromacs = setup.gromacs;
    addLayout(command, setup, Program::Gromacs, layout);
    // -pin on would leave the cores that it was given, and processes that share theirs would pin to the same.
    command.add({"-pin", gromacs.inherits && layout.threads && layout.copies == 1 ? "inherit" : "off"});
    if (layout.gpus > 0 && gromacs.nstlist > 0 && std::ranges::count(gromacs.flags, "-nstlist") == 0) {
        command.add({"-nstlist", to_string(gromacs.nstlist)});
    }
    command.add(gromacs.flags);
    if (layout.gpus > 0 && layout.comm == "staged") {
        command.variables["GMX_DISABLE_DIRECT_GPU_COMM"] = "1";
    } else if (layout.gpus > 0 && layout.ranks > 1 && !gromacs.isDirectByDefault()) {
        command.variables["GMX_ENABLE_DIRECT_GPU_COMM"] = "1";
    }
    if (layout.ranks == 1 && layout.graphs && layout.tasks.countOn("cpu") == 0) {
        command.variables["GMX_CUDA_GRAPH"] = "1";
    }
    if (layout.npme > 1 && layout.tasks.pme == "gpu") {
        command.variables["GMX_GPU_PME_DECOMPOSITION"] = "1";
    }
}

CommandLine userCommand(const Setup& setup, Program program, const Layout& layout) {
    CommandLine command{.words = launcherWords(setup.site, layout)};
    if (!layout.threads && layout.wantsMps() && setup.site.mps) {
        command.add({setup.site.wrapper});  // After the launcher, so that it runs on every node.
    }
    const Subject& subject = setup.subject;
    if (program == Program::Lockstep) {
        command.add({setup.site.lockstep, "mdrun"})
            .add(subject.tpr.empty() ? Words{} : Words{"-s", subject.tpr});
        addLockstepFlags(command.add(subject.source), setup, layout);
    } else {
        const std::string usualName = layout.threads ? "gmx" : "gmx_mpi";
        command.add({setup.gromacs.isTimed() ? setup.gromacs.path : usualName, "mdrun", "-s",
                     subject.tpr.empty() ? "topol.tpr" : subject.tpr});
        addGromacsFlags(command, setup, layout);
    }
    return command;
}

}  // namespace

std::string shellText(const CommandLine& command) {
    Words parts;
    for (const auto& [name, value] : command.variables) {
        parts.push_back(name + "=" + shellWord(value));
    }
    std::ranges::transform(command.words, std::back_inserter(parts), shellWord);
    return fmt::format("{}", fmt::join(parts, " "));
}

std::vector<int> coresOf(const Site& site, const Layout& layout) {
    // Nodes number their GPUs and cores in the same order, so each GPU draws on its own share while that
    // lasts.
    const int count = layout.cores / layout.nodes;
    const int perGpu = std::max(1, count / std::max(1, layout.gpus / layout.nodes));
    const int share =
        std::max(perGpu, static_cast<int>(site.cores.size() / std::max<std::size_t>(1, site.gpus.size())));
    std::vector<int> cores(count);
    for (int index = 0; index < count; ++index) {
        cores[index] = site.cores[(index / perGpu * share + index % perGpu) % site.cores.size()];
    }
    return cores;
}

CommandLine confined(const Site& site, const Layout& layout, const std::string& program) {
    CommandLine command{.words = launcherWords(site, layout)};
    // srun confines its tasks itself. Other launchers may bind them anywhere, so each rank is moved
    // afterwards.
    if (layout.threads || !site.usesSrun()) {
        command.add({"taskset", "-c", fmt::format("{}", fmt::join(coresOf(site, layout), ","))});
    }
    return command.add({program});
}

Words inputFlags(const Subject& subject) {
    CommandLine flags{.words = subject.tpr.empty() ? Words{} : Words{"-s", anchored(subject.tpr)}};
    return flags.add(subject.source).words;
}

Words gpuFlags(const Site& site, const Layout& layout) {
    const std::vector ids(site.gpus.begin(), site.gpus.begin() + layout.gpus / layout.nodes);
    // Without a comma, each digit would be a GPU.
    const char* end = ids.size() == 1 && ids[0] > 9 ? "," : "";
    return ids.empty() ? Words{} : Words{"-gpu_id", fmt::format("{}{}", fmt::join(ids, ","), end)};
}

CommandLine trialCommand(const Setup& setup, const Trial& trial, const char* verb) {
    const Layout& layout = trial.layout;
    const bool isLockstep = trial.program == Program::Lockstep;
    CommandLine command = confined(setup.site, layout, isLockstep ? setup.site.lockstep : setup.gromacs.path);
    if (isLockstep) {
        addLockstepFlags(command.add({verb}).add(inputFlags(setup.subject)), setup, layout);
        command.add({"-json", "run.json"});
    } else {
        // GROMACS's PME tuning takes thousands of steps, and would reach into the timed half.
        addGromacsFlags(command.add({"mdrun", "-s", anchored(setup.gromacs.tpr), "-notunepme"}), setup,
                        layout);
    }
    command.add(gpuFlags(setup.site, layout));
    return command.add({"-nsteps", to_string(trial.steps), "-resethway", "-noconfout", "-deffnm", "run"});
}

JobLines jobLines(const Setup& setup, Program program, const Layout& layout) {
    const CommandLine run = userCommand(setup, program, layout);
    std::string mdrun = shellText(run);
    if (layout.copies > 1) {
        const std::string wrapper =
            layout.wantsMps() && setup.site.mps ? shellWord(setup.site.wrapper) + " " : "";
        mdrun = fmt::format("seq -f run%g {0} | {1}xargs -n 1 -P {0} {2}{3} -deffnm", layout.copies, wrapper,
                            run.variables.empty() ? "" : "env ", mdrun);
    }
    // --gpus-per-task would hide the ranks' GPUs from each other, and so rule out direct copies.
    const int tasks = layout.threads ? 1 : layout.ranks;
    return {mdrun,
            fmt::format(
                "sbatch --nodes={} --ntasks-per-node={} --cpus-per-task={} --threads-per-core=1{} --wrap {}",
                layout.nodes, tasks / layout.nodes, layout.cores / tasks,
                layout.gpus > 0 ? fmt::format(" --gpus-per-node={}", layout.gpus / layout.nodes) : "",
                shellWord(mdrun))};
}

}  // namespace lockstep::tune
