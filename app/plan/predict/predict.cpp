#include "app/plan/predict/predict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <omp.h>

#include <set>

#include "app/cli/flag_reader.hpp"
#include "app/plan/predict/kernel_times.hpp"
#include "app/plan/predict/ranks_alone.hpp"
#include "app/setup/planning.hpp"
#include "comm/ranks/thread_communicator.hpp"

namespace lockstep::plan {

namespace {

/// The numbers of ranks to predict for: those of -gpus, or the one that -dd and -npme imply.
std::set<int> countsFrom(const Options& options, bool usesMesh) {
    constexpr int kMostRanks = 4096;
    const FlagReader flags(options.given);
    if (options.run.layout.grid) {
        const int pmeRanks =
            options.run.layout.pmeRanks < 0 ? static_cast<int>(usesMesh) : options.run.layout.pmeRanks;
        if (flags.text("gpus") || pmeRanks > kMostRanks - product(*options.run.layout.grid)) {
            refuse(fmt::format(
                "-dd and -npme set the number of ranks, which excludes -gpus; it may be {} at most",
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

/// Those of -comm, or else all that `machine` describes and that work between threads as well as processes.
std::vector<TransportKind> transportsOf(const Options& options, const MachineModel& machine) {
    const auto isDescribed = [&](TransportKind kind) { return machine.link(kind, Scope::Node).has_value(); };
    std::vector<TransportKind> kinds = options.comm.transports;
    for (const TransportTraits& transport : kTransports) {
        if (options.comm.transports.empty() && !transport.needsProcesses && isDescribed(transport.kind)) {
            kinds.push_back(transport.kind);
        }
    }
    if (kinds.empty() || !std::ranges::all_of(kinds, isDescribed)) {
        refuse(fmt::format(
            "-machine {} has no link within a node for {}; add a file that has one, such as hgx-h100",
            fmt::join(machine.names, ","),
            options.comm.transports.empty() ? "any transport" : "a transport that -comm names"));
    }
    return kinds;
}

/// A run on one rank with all tasks on `side`, and without trajectory frames.
RunRequest oneRankRequest(const RunRequest& given, Side side, const LengthRequest& length) {
    return {.placement = {.pairs = side, .update = side},
            .layout = {.pmeRanks = 0},
            .hardware = given.hardware,
            .length = length,
            .numerics = given.numerics,
            .intervals = {.positions = 0, .velocities = 0, .forces = 0, .compressedPositions = 0},
            .checkpoint = given.checkpoint,
            .usesGraphs = given.usesGraphs};
}

RunResult simulateSilently(const Job& job, const RunPlan& plan) {
    return simulate(job.input.system, plan, *job.world, {},
                    {.observe = [](const StepReport&) {}, .resumeFrom = job.resumedState()});
}

/// Takes the kernel times from -timings, else from the machine file's costs, else from a short run here.
/// Returns that run if it was on a GPU.
std::optional<Job> findKernelTimes(const Options& options, const Job& job, Prediction& prediction) {
    const MachineModel& machine = prediction.machine;
    const FlagReader flags(options.given);
    // If -machine gives kernel costs, they are used even where a GPU could be timed.
    const bool takesCosts =
        machine.hasGpus && machine.secondsPerUnit && (flags.text("machine") || gpu::count() == 0);
    if (const std::optional<std::string> report = flags.text("timings")) {
        const ReportedTimes times = readKernelTimes(*report, job);
        if (times.gpu.empty() == machine.hasGpus) {
            refuse(fmt::format("{} was timed on a {}, but the links of -machine are for {} buffers", *report,
                               machine.hasGpus ? "CPU" : "GPU", machine.hasGpus ? "GPU" : "host"));
        }
        prediction.seconds = times.seconds;
        prediction.kernelOrigin = fmt::format("measured for this input on {}, from {}",
                                              machine.hasGpus ? times.gpu : "a CPU", *report);
    } else if (takesCosts) {
        prediction.seconds = timesFromCosts(prediction.work, machine);
        prediction.kernelOrigin = fmt::format("scaled from another input ({})", machine.kernelOrigin);
    } else if (machine.hasGpus && gpu::count() == 0) {
        refuse(
            "there is no GPU here to time the kernels on; give -timings, or put a machine with kernel costs, "
            "such as hgx-h100, first in -machine");
    } else {
        const ListPlan& lists = job.plan.schedule.lists;
        const std::int64_t usual = std::max(machine.hasGpus ? 2000 : 20, 2 * lists.searchInterval);
        const std::int64_t steps = options.run.length.steps > 0 ? *options.run.length.steps : usual;
        RunRequest request = oneRankRequest(options.run, machine.hasGpus ? Side::Device : Side::Host,
                                            {.steps = steps, .resetHalfway = true});
        request.hardware.threadsPerRank = request.hardware.threadsPerRank.value_or(1);
        Job run = prepareJob(options, request, *job.world);
        prediction.seconds = kernelTimesOf(simulateSilently(run, run.plan), lists);
        const RankHardware& rank = run.machine.ranks.front();
        prediction.kernelOrigin =
            fmt::format("measured for this input here, on {}",
                        machine.hasGpus ? rank.gpuName : fmt::format("{} CPU thread(s)", rank.threads));
        if (machine.hasGpus) {
            return run;
        }
    }
    return std::nullopt;
}

/// The factor by which `count` CPU ranks slow each other down. It comes from a machine file, or is measured
/// now if that file describes this host.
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

void addEstimates(const Options& options, const Job& job, const std::optional<Job>& onGpu,
                  const Snapshot& state, Prediction& prediction) {
    const System& system = job.input.system;
    const ListPlan& lists = job.plan.schedule.lists;
    const LayoutProblem problem = layoutProblemOf(system, job.plan.grouping, lists);
    StepModel model{prediction.machine, prediction.seconds, state.box.heights(), lists, problem.usesMesh};
    std::vector<int> withoutLayout, withoutLink;
    for (const int count : countsFrom(options, problem.usesMesh)) {
        const std::vector<RankLayout> layouts =
            options.run.layout.grid ? std::vector{chooseLayout(problem, count, options.run.layout.pmeRanks,
                                                               options.run.layout.grid)}
                                    : candidateLayouts(problem, count, options.run.layout.pmeRanks);
        model.slowdown = slowdownOf(count, prediction.machine);
        const std::size_t before = prediction.estimates.size();
        for (std::size_t index = 0; const Traffic& traffic : trafficOf(system, job.plan, state, layouts)) {
            const RankLayout& ranks = layouts[index++];
            const std::optional<BusiestRanks> measured =
                onGpu ? timeBusiestRanks(*onGpu, ranks, traffic) : std::nullopt;
            if (measured) {
                // It also holds for later layouts that are not timed.
                model.scaleTo(*measured, ranks, traffic);
            }
            for (const TransportKind transport : transportsOf(options, prediction.machine)) {
                if (const std::optional<StepTime> time = model.predict(ranks, traffic, transport)) {
                    prediction.estimates.push_back(
                        {count, ranks, transport, *time, system.dynamics.timeStep * 86.4 / time->total(),
                         traffic.haloBytes(), traffic.linkBytes(), traffic.meshBytes(), measured});
                }
            }
        }
        if (prediction.estimates.size() == before) {
            (layouts.empty() ? withoutLayout : withoutLink).push_back(count);
        }
    }
    if (!withoutLayout.empty()) {
        prediction.notes.push_back(fmt::format("No layout of this box uses {} {}.",
                                               fmt::join(withoutLayout, ", "), prediction.units()));
    }
    if (!withoutLink.empty()) {
        prediction.notes.push_back(
            fmt::format("{} {} need a link between nodes of {}: add infiniband or roce to -machine, or run "
                        "doctor on two nodes.",
                        fmt::join(withoutLink, ", "), prediction.units(), prediction.machine.ranksPerNode));
    }
}

}  // namespace

std::vector<Flag> predictFlags() {
    return {
        {"predict", "", "estimate the speed on many GPUs, without running on them"},
        {"machine", "LIST", "files from doctor -json, or names of shipped ones (hgx-h100,infiniband)"},
        {"timings", "FILE", "kernel times, from mdrun -json on one rank"},
        {"gpus", "LIST", "the numbers of GPUs to predict for (1,2,4,...,512)"},
        {"html", "FILE", "write a web page with the predicted curves"},
    };
}

std::optional<Prediction> predictIfAsked(const Options& options) {
    const FlagReader flags(options.given);
    if (!flags.isOn("predict")) {
        for (const Flag& flag : predictFlags()) {
            if (flag.name != "predict" && flags.text(flag.name)) {
                refuse(fmt::format("-{} needs -predict", flag.name));
            }
        }
        return std::nullopt;
    }
    Prediction prediction{loadMachine(splitAtCommas(flags.text("machine").value_or("hgx-h100,infiniband")))};
    // Check -gpus and -comm before anything runs.
    countsFrom(options, false);
    transportsOf(options, prediction.machine);

    const ThreadCommunicator alone(std::make_shared<ThreadCommunicator::SharedState>(1), 0);
    const Job job = prepareJob(
        options, oneRankRequest(options.run, Side::Host, {.steps = options.run.length.steps}), alone);
    // A run of no steps gives the first state and the size of the pair list.
    const RunRequest noSteps = oneRankRequest(options.run, Side::Host, {.steps = 0});
    const RunResult first = simulateSilently(job, planRun(job.input.system, noSteps, {}, job.resumedState()));
    prediction.work = workOf(job, first.listEntries);
    const std::optional<Job> onGpu = findKernelTimes(options, job, prediction);
    addEstimates(options, job, onGpu, first.finalState, prediction);
    if (prediction.estimates.empty()) {
        refuse(fmt::format("nothing to predict. {}", fmt::join(prediction.notes, " ")));
    }
    prediction.notes.emplace_back(
        "The figures are Lockstep's, not GROMACS's, whose kernels and messages differ; tune -gmx measures "
        "GROMACS.");
    if (std::ranges::any_of(prediction.estimates,
                            [](const Estimate& each) { return each.measured.has_value(); })) {
        prediction.notes.emplace_back(
            "No layout ran with a GPU for each rank. Those of up to 8 ranks were timed rank by rank on this "
            "GPU, where they fit. Larger layouts are scaled like the last of those.");
    }
    if (prediction.machine.ranksPerNode == 0) {
        prediction.notes.emplace_back(
            "No file gives the size of a node, so all ranks are taken to be on one.");
    }
    if (!job.input.system.topology.intermolecularTerms.empty()) {
        prediction.notes.emplace_back(
            "A bonded term between distant molecules would widen the halo beyond what is counted.");
    }
    if (!prediction.machine.hasGpus) {
        prediction.notes.emplace_back(
            "The links were measured on host buffers, so this is for ranks on CPUs.");
    } else if (prediction.machine.sharedGpu) {
        prediction.notes.emplace_back(
            "The links were measured on one shared GPU, which says nothing of a link between GPUs.");
    }
    return prediction;
}

}  // namespace lockstep::plan
