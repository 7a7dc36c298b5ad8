#include "app/plan/predict/kernel_times.hpp"

#include <fmt/format.h>

#include "app/cli/flag_reader.hpp"
#include "app/plan/predict/json_file.hpp"
#include "app/report/log_text.hpp"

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

/// On a GPU, kernels run beside each other, so their times are scaled to add up to the run's.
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

}  // namespace

PerKernel workOf(const Job& job, std::int64_t listEntries) {
    const System& system = job.input.system;
    const ListPlan& lists = job.plan.schedule.lists;
    const double listed = static_cast<double>(listEntries) * square(job.plan.grouping.groupSize);
    const bool hasMesh = system.interactions.usesMesh;
    PerKernel work;
    work[Kernel::Pairs] = listed * std::pow(lists.innerRadius / lists.outerRadius, 3);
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
        if (json.value("command", "") != "mdrun" || json.at("ranks") != toJson(RankLayout{})) {
            refuse("-timings takes what lockstep mdrun -json wrote on one rank");
        }
        if (json.at("input_hash") != formatHash(job.input.hash) ||
            json.at("atoms") != job.input.system.atoms() ||
            json.at("pair_list").at("nstlist") != lists.searchInterval ||
            json.at("pme_split") != splitOf(job.input.system.interactions)) {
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

}  // namespace lockstep::plan
