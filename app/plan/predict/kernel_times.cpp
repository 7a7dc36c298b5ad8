#include "app/plan/predict/kernel_times.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <barrier>
#include <thread>

#include "app/cli/flag_reader.hpp"
#include "app/report/json_file.hpp"
#include "app/report/log_text.hpp"
#include "app/setup/planning.hpp"
#include "app/systems/builtin.hpp"
#include "comm/ranks/thread_communicator.hpp"

namespace lockstep::plan {

namespace {

std::optional<Kernel> kernelOf(Phase phase) {
    switch (phase) {
        case Phase::Pairs:
        case Phase::Prune:
            return Kernel::Pairs;
        case Phase::Bonded:
            return Kernel::Bonded;
        case Phase::MeshSpread:
        case Phase::MeshGather:
            return Kernel::MeshAtoms;
        case Phase::MeshSolve:
            return Kernel::MeshPoints;
        case Phase::Update:
        case Phase::Coupling:
        case Phase::CopyPositions:
        case Phase::CopyForces:
            return Kernel::Update;
        case Phase::Sort:
        case Phase::Search:
        case Phase::LocalTopology:
        case Phase::MeshRegroup:
            return Kernel::Search;
        default:
            return std::nullopt;
    }
}

/// Sums the phases' times by kernel. Kernels overlap on a GPU, so the sums are scaled to the run's wall time.
PerKernel kernelTimesIn(const PhaseTimes& phases, double steps, double wallSeconds, const ListPlan& lists) {
    PerKernel seconds;
    double total = 0;
    for (int phase = 0; phase < kPhases; ++phase) {
        const PhaseTime& time = phases[phase];
        if (const std::optional<Kernel> kernel = kernelOf(static_cast<Phase>(phase));
            kernel && time.calls > 0) {
            seconds[*kernel] +=
                time.seconds /
                (kernel == Kernel::Search ? static_cast<double>(time.calls) * lists.searchInterval : steps);
            total += time.seconds;
        }
    }
    if (!(seconds[Kernel::Search] > 0 && seconds[Kernel::Pairs] > 0)) {
        refuse(
            fmt::format("the timed steps hold no pair search; time {} steps or more", lists.searchInterval));
    }
    for (double& value : seconds.values) {
        value *= wallSeconds / total;
    }
    return seconds;
}

/// The time of the slowest of `copies` simultaneous runs: the median of several rounds.
double slowestSeconds(const System& system, const RunPlan& plan, int copies) {
    constexpr int kRounds = 9;  // On a shared host, a burst of other work can spoil several.
    std::vector<std::vector<double>> seconds(kRounds, std::vector<double>(copies));
    std::barrier start(copies);
    const auto runCopy = [&](int copy) {
        omp_set_num_threads(1);
        const ThreadCommunicator alone(std::make_shared<ThreadCommunicator::SharedState>(1), 0);
        for (std::vector<double>& round : seconds) {
            start.arrive_and_wait();
            round[copy] =
                simulate(system, plan, alone, {}, {.observe = [](const StepReport&) {}}).wallSeconds;
        }
    };
    std::vector<std::jthread> threads(copies);
    for (int copy = 0; copy < copies; ++copy) {
        threads[copy] = std::jthread(runCopy, copy);
    }
    threads.clear();
    std::vector<double> slowest(kRounds);
    std::ranges::transform(seconds, slowest.begin(), std::ranges::max);
    std::ranges::sort(slowest);
    return slowest[kRounds / 2];
}

}  // namespace

PerKernel workOf(const Job& job, std::int64_t listEntries) {
    const System& system = job.input.system;
    const ListPlan& lists = job.plan.schedule.lists;
    const double listed = static_cast<double>(listEntries) * square(job.plan.grouping.groupSize);
    const bool hasMesh = system.interactions.usesMesh;
    PerKernel work;
    work[Kernel::Pairs] =
        lists.pairWork([&](double radius) { return listed * std::pow(radius / lists.outerRadius, 3); });
    work[Kernel::Bonded] = static_cast<double>(system.topology.bondedTermCount());
    work[Kernel::MeshAtoms] = hasMesh ? system.atoms() : 0;
    work[Kernel::MeshPoints] = hasMesh ? product(system.interactions.meshSize) : 0;
    work[Kernel::Update] = system.atoms();
    work[Kernel::Search] = listed / lists.searchInterval;
    return work;
}

PerKernel kernelTimesOf(const RunResult& result, const ListPlan& lists) {
    return kernelTimesIn(result.phasesByRank.front(), static_cast<double>(result.timedSteps),
                         result.wallSeconds, lists);
}

ReportedTimes readKernelTimes(const std::filesystem::path& report, const Job& job) {
    ReportedTimes times;
    readJson(readSmallFile(report), report.string(), [&](const Json& json) {
        const ListPlan& lists = job.plan.schedule.lists;
        if (json.value("command", "") != "mdrun" || !isSameJson(json.at("ranks"), toJson(RankLayout{}))) {
            refuse("-timings takes what lockstep mdrun -json wrote on one rank");
        }
        if (json.at("input_hash") != formatHash(job.input.hash) ||
            json.at("atoms") != job.input.system.atoms() ||
            json.at("pair_list").at("nstlist") != lists.searchInterval ||
            !isSameJson(json.at("pme_split"), splitOf(job.input.system.interactions))) {
            refuse("that run had another input, -nstlist or -tunepme");
        }
        const double steps = numberIn(json, "timed_steps", 1, 1e15);
        PhaseTimes phases;
        for (const Json& phase : listIn(json, "phases")) {
            const auto* label =
                std::ranges::find(kPhaseLabels, phase.at("name").get<std::string>(), &PhaseLabel::name);
            if (label != kPhaseLabels.end()) {
                phases[label - kPhaseLabels.begin()] = {
                    .calls = static_cast<std::int64_t>(numberIn(phase, "calls", 0, 1e15)),
                    .seconds = numberIn(phase, "ms_per_step", 0, 1e9) * 1e-3 * steps};
            }
        }
        times = {kernelTimesIn(phases, steps, numberIn(json, "ms_per_step", 1e-6, 1e9) * 1e-3 * steps, lists),
                 json.at("gpu").is_null() ? "" : json["gpu"].get<std::string>()};
    });
    return times;
}

double measureSlowdown(int ranks) {
    const System system = buildSystem("water", 6000, 1);
    const RunPlan plan = planRun(system, {.length = {.steps = 20}}, {.whyNoGpu = "cores are being timed"});
    static const double kAlone = slowestSeconds(system, plan, 1);
    return std::max(1.0, slowestSeconds(system, plan, ranks) / kAlone);
}

}  // namespace lockstep::plan
