#include "app/compare/trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "app/compare/hooks/jitter.hpp"
#include "app/report/progress.hpp"
#include "comm/ranks/idle.hpp"
#include "comm/ranks/watchdog.hpp"

namespace lockstep::compare {
namespace {

/// The first step and up to 16 more, each just before a search, where the ranks wait for each other anyway.
std::vector<std::int64_t> sparseSamples(const Schedule& schedule) {
    constexpr int kMostSamples = 16;
    const std::int64_t interval = schedule.lists.searchInterval;
    const std::int64_t stride =
        ((*schedule.lastStep - schedule.firstStep) / kMostSamples / interval + 1) * interval;
    std::vector<std::int64_t> steps{schedule.firstStep};
    for (std::int64_t search = (schedule.firstStep / stride + 1) * stride; search <= schedule.lastStep;
         search += stride) {
        steps.push_back(search - 1);
    }
    return steps;
}

/// Names the atom and the term by which two trails differ, if both kept the same step.
void contrast(const HashTrace& expected, const HashTrace& found, Difference& difference) {
    if (expected.state() && found.state() && expected.state()->step == found.state()->step) {
        difference.atoms = differingAtoms(*expected.state(), *found.state());
    }
    if (expected.energies() && found.energies() && expected.energies()->step == found.energies()->step) {
        difference.term = differingTerm(*expected.energies(), *found.energies());
    }
}

}  // namespace

std::optional<int> Outcome::rankHolding(Position position) const {
    return result ? std::optional(ownerOf(result->domains, position)) : std::nullopt;
}

Trials::Trials(const Job& job) : job_(job), lifeline_(job.world->split(0)) {
    // One rank may begin its fatal wait a whole time-out after another.
    constexpr double kGraceSeconds = 10;
    lifeline_->setTimeout(2 * job.world->timeout() + kGraceSeconds);
    job.world->onRoot([&] {
        // Alone, this rank also takes on what a PME rank does on its GPU.
        if (job.plan.placement.uses(Side::Device) && !job.plan.usesGpu(0)) {
            const std::vector<int>& named = job.options.run.hardware.gpuIds.empty()
                                                ? job.options.run.hardware.gpuTasks
                                                : job.options.run.hardware.gpuIds;
            gpu::select(named.empty() ? 0 : named.front());
        }
    });
}

RunPlan Trials::planFor(const Trial& trial) const {
    RunPlan plan = job_.plan;
    plan.traces = false;
    if (!trial.transports) {
        plan.ranks = {};
    }
    Schedule& schedule = plan.schedule;
    Intervals& intervals = schedule.intervals;
    intervals.positions = intervals.velocities = intervals.forces = intervals.compressedPositions = 0;
    schedule.reportsFrom = schedule.firstStep;  // The steps that a resumed run repeats can go wrong too.
    schedule.sampledSteps = sparseSamples(schedule);
    if (trial.window) {
        schedule.lastStep = trial.window->step;
        std::erase_if(schedule.sampledSteps, [&](std::int64_t step) { return step >= trial.window->after; });
        for (std::int64_t step = trial.window->after; step <= trial.window->step; ++step) {
            schedule.sampledSteps.push_back(step);
        }
    }
    return plan;
}

RunResult Trials::follow(const Trial& trial, const Communicator& ranks, const LinkTransports& links,
                         HashTrace& trace) const {
    const RunPlan plan = planFor(trial);
    ProgressLine progress(trial.label + ": ", plan.schedule, job_.options.output);
    const auto observe = [&](const StepReport& report) {
        trace.add(report);
        progress.update(report.work);
    };
    return simulate(job_.input.system, plan, ranks, links,
                    {.observe = observe, .resumeFrom = job_.resumedState()});
}

Outcome Trials::run(const Trial& trial, const HashTrace* expected) const {
    Outcome outcome{HashTrace(job_.plan.schedule.firstStep, expected)};
    if (trial.transports) {
        runOnAllRanks(trial, outcome);
    } else {
        outcome.result.emplace();
        whileOthersSleep(*job_.world, [&](const Communicator& alone) {
            outcome.result = follow(trial, alone, {}, outcome.trace);
        });
    }
    const std::optional<Bracket> bracket = lifeline_->broadcast(outcome.trace.difference());
    Difference difference = outcome.difference.value_or(Difference{});
    if (difference.message && bracket && bracket->step < difference.message->step) {
        difference.message.reset();  // It came too late to be the cause.
    }
    if (difference.message || bracket) {
        difference.bracket =
            difference.message ? Bracket{difference.message->step - 1, difference.message->step} : *bracket;
        difference.wasAudited = trial.isAudited;
        outcome.isPinned = bracket && bracket->isExact();
    }
    outcome.difference = difference.message || bracket ? std::optional(difference) : std::nullopt;
    return outcome;
}

/// Leaves the message and the failure, if any, in the outcome's difference.
void Trials::runOnAllRanks(const Trial& trial, Outcome& outcome) const {
    const Communicator& world = *job_.world;
    Injector injector(trial.injection.value_or(Injection{}), world);
    Jitter jitter(trial.jitterMicroseconds.value_or(0));
    Audit audit(world);
    LinkTransports links = *trial.transports;
    for (const auto& [hook, isWanted] :
         std::initializer_list<std::pair<ChannelHook*, bool>>{{&injector, trial.injection.has_value()},
                                                              {&jitter, trial.jitterMicroseconds.has_value()},
                                                              {&audit, trial.isAudited}}) {
        if (isWanted) {
            links.hooks.push_back(hook);
        }
    }
    Difference& difference = outcome.difference.emplace();
    try {
        outcome.result = follow(trial, world, links, outcome.trace);
    } catch (const CollectiveError& error) {
        if (error.code() != ExitCode::RunFailed) {
            throw;
        }
        difference.failure = error.what();
    } catch (const Stall& error) {
        if (error.blamesStoppedRank()) {
            throw;
        }
        outcome.hung = true;
        explainHang(error, audit.awaited(), difference);
    }
    if (!outcome.result) {
        outcome.trace.breakOff();
    }
    if (const std::optional<Delivery> corrupted = lifeline_->broadcast(audit.firstCorrupted())) {
        difference.message = corrupted;
    }
    if (trial.isAudited && !outcome.hung) {
        outcome.paths = bytesByPath(audit, links, world);
    }
}

/// One lost message stalls every rank in the end. It is the one that was awaited first.
void Trials::explainHang(const Error& error, const std::optional<Delivery>& awaited,
                         Difference& difference) const {
    struct Wait {
        std::optional<Delivery> awaited;
        bool isForMessage;
        std::chrono::system_clock::time_point end;
    };
    const bool isForMessage = std::string_view(error.what()).find("message") != std::string_view::npos;
    const std::vector<Wait> waits =
        lifeline_->allGather(Wait{awaited, isForMessage, std::chrono::system_clock::now()});
    const auto first = std::ranges::min_element(waits, {}, [](const Wait& wait) {
        return std::tuple(wait.awaited ? wait.awaited->step : INT64_MAX, !wait.isForMessage, wait.end);
    });
    difference.message = first->awaited;
    difference.failure = lifeline_->allGatherText(error.what())[first - waits.begin()];
}

Difference Trials::locate(Trial suspect, Outcome& outcome, Trial baseline, const HashTrace& trace) const {
    constexpr int kMostReruns = 3;
    const std::string failure = outcome.difference->failure;
    std::optional<bool> recurred;
    bool baselineVaries = false;
    baseline.label += ", again";
    suspect.label += ", again";
    suspect.isAudited = true;
    for (int rerun = 0; rerun < kMostReruns && !outcome.isPinned && !outcome.hung; ++rerun) {
        Trial watched = baseline;
        watched.window = suspect.window = outcome.difference->bracket;
        const Outcome expected = run(watched, &trace);
        if (expected.difference) {
            baselineVaries = true;
            outcome.hung = expected.hung;
            break;
        }
        Outcome again = run(suspect, &expected.trace);
        recurred = recurred.value_or(false) || again.difference;
        if (again.difference) {
            outcome = std::move(again);
            baseline.window = suspect.window;
        }
    }
    Difference difference = *outcome.difference;
    difference.recurred = recurred;
    difference.baselineVaries = baselineVaries;
    difference.failure = difference.failure.empty() ? failure : difference.failure;
    if (!outcome.hung && !baselineVaries) {
        // Only hashes were kept of the baseline. Held against the suspect's, it keeps what they differ in.
        const Outcome mirror = run(baseline, &outcome.trace);
        outcome.hung = mirror.hung;
        contrast(mirror.trace, outcome.trace, difference);
    }
    if (difference.message) {
        difference.rank = difference.message->receiver;
    } else if (difference.atoms) {
        difference.rank = outcome.rankHolding(difference.atoms->position);
    }
    return difference;
}

}  // namespace lockstep::compare
