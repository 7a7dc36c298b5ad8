#include "app/plan/predict/predict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <omp.h>

#include <set>

#include "app/cli/flag_reader.hpp"
#include "app/plan/predict/crowding.hpp"
#include "app/plan/predict/kernel_times.hpp"
#include "app/setup/planning.hpp"
#include "comm/ranks/thread_communicator.hpp"

namespace lockstep::plan {

namespace {

/// -dd fixes the count.
std::set<int> countsFrom(const Options& options, bool usesMesh) {
    constexpr int kMostRanks = 4096;
    const FlagReader flags(options.given);
    if (options.run.layout.grid) {
        const int pmeRanks =
            options.run.layout.pmeRanks < 0 ? static_cast<int>(usesMesh) : options.run.layout.pmeRanks;
        if (flags.text("gpus") || pmeRanks > kMostRanks - product(*options.run.layout.grid)) {
            refuse(fmt::format("-dd and -npme fix the count, which excludes -gpus and may be {} at most",
                               kMostRanks));
        }
        return {product(*options.run.layout.grid) + pmeRanks};
    }
    const std::string list = flags.text("gpus").value_or("1,2,4,8,16,32,64,128,256,512");
    std::set<int> counts;
    for (const std::string& part : splitAtCommas(list)) {
        counts.insert(parseNumber<int>(part).value_or(0));
    }
    if (counts.empty() || *counts.begin() < 1 || *counts.rbegin() > kMostRanks) {
        refuse(fmt::format("-gpus takes counts from 1 to {}, such as 2,8,64, not '{}'", kMostRanks, list));
    }
    return counts;
}

std::vector<std::string> transportsOf(const Options& options, const MachineModel& machine) {
    using enum TransportKind;
    std::vector<std::string> names;
    for (const TransportKind kind :
         options.comm.transports.empty() ? std::vector{Staged, Direct, Peer} : options.comm.transports) {
        names.emplace_back(nameOf(kind));
    }
    const std::size_t unknown =
        std::erase_if(names, [&](const std::string& name) { return !machine.link(name, Scope::Node); });
    if (names.empty() || (unknown > 0 && !options.comm.transports.empty())) {
        refuse(
            fmt::format("-machine {} has no link within a node for {}; add a file that has, such as hgx-h100",
                        fmt::join(machine.names, ","),
                        options.comm.transports.empty() ? "any transport" : "a transport that -comm names"));
    }
    return names;
}

/// One rank, whatever the launcher, with all tasks on `side`.
Job jobOn(Side side, const HardwareRequest& hardware, const Options& options, const Communicator& alone) {
    const RunRequest request{.placement = {.pairs = side, .update = side},
                             .layout = {.pmeRanks = 0},
                             .hardware = hardware,
                             .length = {.steps = options.run.length.steps},
                             .numerics = options.run.numerics,
                             .checkpoint = options.run.checkpoint,
                             .usesGraphs = options.run.usesGraphs};
    return prepareJob(options, request, alone);
}

RunResult runFor(Job& job, std::int64_t steps) {
    Schedule& schedule = job.plan.schedule;
    schedule.intervals.positions = schedule.intervals.velocities = schedule.intervals.forces =
        schedule.intervals.compressedPositions = 0;
    schedule.lastStep = schedule.reportsFrom + steps;
    schedule.resetStep = schedule.reportsFrom + steps / 2;
    return simulate(job.input.system, job.plan, *job.world, {},
                    {.observe = [](const StepReport&) {}, .resumeFrom = job.resumedState()});
}

/// A report if one is given, else a run here if this machine has the right kind of processor, else the
/// machine file's costs.
void findKernelTimes(const Options& options, const Job& job, Forecast& forecast) {
    const MachineModel& machine = forecast.machine;
    const FlagReader flags(options.given);
    // Whoever names a machine with kernel costs means that machine, not this one.
    const bool takesCosts =
        machine.hasGpus && machine.secondsPerUnit && (flags.text("machine") || gpu::count() == 0);
    if (const std::optional<std::string> report = flags.text("timings")) {
        const ReportedTimes times = readKernelTimes(*report, job);
        if (times.gpu.empty() == machine.hasGpus) {
            refuse(fmt::format("{} was timed on a {}, but the links of -machine are for {} buffers", *report,
                               machine.hasGpus ? "CPU" : "GPU", machine.hasGpus ? "GPU" : "host"));
        }
        forecast.seconds = times.seconds;
        forecast.kernelOrigin = fmt::format("measured for this input on {}, from {}",
                                            machine.hasGpus ? times.gpu : "a CPU", *report);
    } else if (takesCosts) {
        std::ranges::transform(forecast.work.values, machine.secondsPerUnit->values,
                               forecast.seconds.values.begin(), std::multiplies{});
        forecast.kernelOrigin = fmt::format("scaled from another input ({})", machine.kernelOrigin);
    } else if (machine.hasGpus && gpu::count() == 0) {
        refuse(
            "there is no GPU here to time the kernels on; give -timings, or put a machine with kernel costs, "
            "such as hgx-h100, first in -machine");
    } else {
        HardwareRequest hardware = options.run.hardware;
        hardware.threadsPerRank = hardware.threadsPerRank.value_or(1);
        Job run = jobOn(machine.hasGpus ? Side::Device : Side::Host, hardware, options, *job.world);
        const ListPlan& lists = run.plan.schedule.lists;
        const std::int64_t usual = std::max(machine.hasGpus ? 2000 : 20, 2 * lists.searchInterval);
        forecast.seconds = kernelTimesOf(
            runFor(run, options.run.length.steps > 0 ? *options.run.length.steps : usual), lists);
        const RankHardware& rank = run.machine.ranks.front();
        forecast.kernelOrigin =
            fmt::format("measured for this input here, on {}",
                        machine.hasGpus ? rank.gpuName : fmt::format("{} CPU thread(s)", rank.threads));
    }
}

/// For ranks on CPUs: as a machine file says, or else as measured now if doctor's report is of this host.
double slowdownOf(int count, MachineModel& machine) {
    const int busy = machine.ranksPerNode > 0 ? std::min(count, machine.ranksPerNode) : count;
    if (machine.hasGpus || busy == 1) {
        return 1;
    }
    if (!machine.slowdowns.contains(busy) && machine.host == hostName() && busy <= omp_get_num_procs()) {
        machine.slowdowns[busy] = measureSlowdown(busy);
    }
    const auto beyond = machine.slowdowns.upper_bound(busy);
    return beyond == machine.slowdowns.begin() ? 1 : std::prev(beyond)->second;
}

void addEstimates(const Options& options, const Job& job, const Snapshot& state, Forecast& forecast) {
    const System& system = job.input.system;
    const ListPlan& lists = job.plan.schedule.lists;
    const LayoutProblem problem = layoutProblemOf(system, job.plan.grouping, lists);
    StepModel model{forecast.machine, forecast.seconds, state.box.heights(), lists, problem.usesMesh};
    std::vector<int> withoutLayout, withoutLink;
    for (const int count : countsFrom(options, problem.usesMesh)) {
        const std::vector<RankLayout> layouts =
            options.run.layout.grid ? std::vector{chooseLayout(problem, count, options.run.layout.pmeRanks,
                                                               options.run.layout.grid)}
                                    : candidateLayouts(problem, count, options.run.layout.pmeRanks);
        model.slowdown = slowdownOf(count, forecast.machine);
        const std::size_t before = forecast.estimates.size();
        for (std::size_t index = 0; const Traffic& traffic : trafficOf(system, job.plan, state, layouts)) {
            const RankLayout& ranks = layouts[index++];
            for (const std::string& transport : transportsOf(options, forecast.machine)) {
                if (const std::optional<StepTime> time = model.predict(ranks, traffic, transport)) {
                    forecast.estimates.push_back(
                        {count, ranks, transport, *time, system.dynamics.timeStep * 86.4 / time->total(),
                         traffic.haloBytes(), traffic.linkBytes(), traffic.meshBytes()});
                }
            }
        }
        if (forecast.estimates.size() == before) {
            (layouts.empty() ? withoutLayout : withoutLink).push_back(count);
        }
    }
    if (!withoutLayout.empty()) {
        forecast.notes.push_back(fmt::format("No layout of this box uses {} {}.",
                                             fmt::join(withoutLayout, ", "), forecast.units()));
    }
    if (!withoutLink.empty()) {
        forecast.notes.push_back(
            fmt::format("{} {} need a link between nodes of {}: add infiniband or roce to -machine, or run "
                        "doctor on two nodes.",
                        fmt::join(withoutLink, ", "), forecast.units(), forecast.machine.ranksPerNode));
    }
}

}  // namespace

std::vector<Flag> predictFlags() {
    return {
        {"predict", "", "estimate the step time on more GPUs"},
        {"machine", "LIST", "doctor -json files, or shipped machines (hgx-h100,infiniband)"},
        {"timings", "FILE", "kernel times, from mdrun -json on one rank"},
        {"gpus", "LIST", "the counts to predict for (1,2,4,...,512)"},
        {"html", "FILE", "a page with the predicted curves"},
    };
}

std::optional<Forecast> predictIfAsked(const Options& options) {
    const FlagReader flags(options.given);
    if (!flags.isOn("predict")) {
        for (const Flag& flag : predictFlags()) {
            if (flag.name != "predict" && flags.text(flag.name)) {
                refuse(fmt::format("-{} needs -predict", flag.name));
            }
        }
        return std::nullopt;
    }
    Forecast forecast{loadMachine(splitAtCommas(flags.text("machine").value_or("hgx-h100,infiniband")))};
    // Mistakes in these should show before anything runs.
    countsFrom(options, false);
    transportsOf(options, forecast.machine);

    const ThreadCommunicator alone(std::make_shared<ThreadCommunicator::Meeting>(1), 0);
    Job job = jobOn(Side::Host, options.run.hardware, options, alone);
    const RunResult first = runFor(job, 0);
    forecast.work = workOf(job, first.listEntries);
    findKernelTimes(options, job, forecast);
    addEstimates(options, job, first.finalState, forecast);
    if (forecast.estimates.empty()) {
        refuse(fmt::format("nothing to predict. {}", fmt::join(forecast.notes, " ")));
    }
    if (forecast.machine.ranksPerNode == 0) {
        forecast.notes.emplace_back("No file gives the size of a node, so all ranks are taken to be on one.");
    }
    if (!job.input.system.topology.intermolecularTerms.empty()) {
        forecast.notes.emplace_back(
            "A bonded term between distant molecules would widen the halo beyond what is counted.");
    }
    if (!forecast.machine.hasGpus) {
        forecast.notes.emplace_back("The links were measured on host buffers, so this is for ranks on CPUs.");
    } else if (forecast.machine.sharedGpu) {
        forecast.notes.emplace_back(
            "The links were measured on one shared GPU, which says nothing of a link between GPUs.");
    }
    return forecast;
}

}  // namespace lockstep::plan
