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

/// The steps at which the state is compared: the first and up to 16 more. Each comes just before a pair
/// search, where the ranks wait for each other anyway.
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

/// Finds the atom and the energy term in which two traces differ, if both kept the same step.
void findAtomAndTerm(const HashTrace& expected, const HashTrace& found, Difference& difference) {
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

TrialRunner::TrialRunner(const Job& job) : job_(job), controlComm_(job.world->split(0)) {
    // In a hang, one rank may start to wait a whole time-out later than another, and so time out later.
    constexpr double kGraceSeconds = 10;
    controlComm_->setTimeout(2 * job.world->timeout() + kGraceSeconds);
    job.world->onRoot([&] {
        // In the run on one rank, rank 0 also does the PME rank's work, and so may need a GPU.
        if (job.plan.placement.uses(Side::Device) && !job.plan.usesGpu(0)) {
            const std::vector<int>& named = job.options.run.hardware.gpuIds.empty()
                                                ? job.options.run.hardware.gpuTasks
                                                : job.options.run.hardware.gpuIds;
            gpu::select(named.empty() ? 0 : named.front());
        }
    });
}

RunPlan TrialRunner::planFor(const Trial& trial) const {
    RunPlan plan = job_.plan;
    if (!trial.transports) {
        plan.ranks = {};
    }
    Schedule& schedule = plan.schedule;
    schedule.reportsFrom = schedule.firstStep;  // The steps that a resumed run repeats can go wrong too.
    schedule.sampledSteps = sparseSamples(schedule);
    if (trial.window) {
        schedule.lastStep = trial.window->last;
        std::erase_if(schedule.sampledSteps, [&](std::int64_t step) { return step >= trial.window->after; });
        for (std::int64_t step = trial.window->after; step <= trial.window->last; ++step) {
            schedule.sampledSteps.push_back(step);
        }
    }
    return plan;
}

RunResult TrialRunner::simulateTraced(const Trial& trial, const Communicator& ranks,
                                      const LinkTransports& links, HashTrace& trace) const {
    const RunPlan plan = planFor(trial);
    ProgressLine progress(trial.label + ": ", plan.schedule, job_.options.output);
    const auto observe = [&](const StepReport& report) {
        trace.add(report);
        progress.update(report.work);
    };
    return simulate(job_.input.system, plan, ranks, links,
                    {.observe = observe, .resumeFrom = job_.resumedState()});
}

Outcome TrialRunner::run(const Trial& trial, const HashTrace* expected) const {
    Outcome outcome{HashTrace(job_.plan.schedule.firstStep, expected)};
    if (trial.transports) {
        runOnAllRanks(trial, outcome);
    } else {
        outcome.result.emplace();
        whileOthersSleep(*job_.world, [&](const Communicator& alone) {
            outcome.result = simulateTraced(trial, alone, {}, outcome.trace);
        });
    }
    const std::optional<StepRange> steps = controlComm_->broadcast(outcome.trace.difference());
    Difference difference = outcome.difference.value_or(Difference{});
    if (difference.message && steps && steps->last < difference.message->step) {
        difference.message.reset();  // It came too late to be the cause.
    }
    if (difference.message || steps) {
        difference.steps =
            difference.message ? StepRange{difference.message->step - 1, difference.message->step} : *steps;
        difference.messagesWereChecked = trial.checksMessages;
        outcome.isStepExact = steps && steps->isExact();
    }
    outcome.difference = difference.message || steps ? std::optional(difference) : std::nullopt;
    return outcome;
}

/// Stores the corrupted message and the error text, if any, in `outcome.difference`.
void TrialRunner::runOnAllRanks(const Trial& trial, Outcome& outcome) const {
    const Communicator& world = *job_.world;
    Injector injector(trial.injection.value_or(Injection{}), world);
    Jitter jitter(trial.jitterMicroseconds.value_or(0));
    MessageChecker checker(world);
    LinkTransports links = *trial.transports;
    for (const auto& [hook, isWanted] :
         std::initializer_list<std::pair<ChannelHook*, bool>>{{&injector, trial.injection.has_value()},
                                                              {&jitter, trial.jitterMicroseconds.has_value()},
                                                              {&checker, trial.checksMessages}}) {
        if (isWanted) {
            links.hooks.push_back(hook);
        }
    }
    Difference& difference = outcome.difference.emplace();
    try {
        outcome.result = simulateTraced(trial, world, links, outcome.trace);
    } catch (const CollectiveError& error) {
        if (error.code() != ExitCode::RunFailed) {
            throw;
        }
        difference.failure = error.what();
    } catch (const TimeoutError& error) {
        if (error.cause() == ErrorCause::RankStopped) {
            throw;  // No transport is at fault, and no collective with that rank can finish.
        }
        outcome.hung = true;
        explainHang(error, checker.awaited(), difference);
    }
    if (!outcome.result) {
        outcome.trace.markFailed();
    }
    if (const std::optional<MessageId> corrupted = controlComm_->broadcast(checker.firstCorrupted())) {
        difference.message = corrupted;
    }
    if (trial.checksMessages && !outcome.hung) {
        outcome.paths = bytesByPath(checker, links, world);
    }
}

/// Finds the message that caused a hang. One lost message soon stalls every rank, so this takes the wait that
/// began first.
void TrialRunner::explainHang(const Error& error, const std::optional<MessageId>& awaited,
                              Difference& difference) const {
    struct Wait {
        std::optional<MessageId> awaited;
        bool isForMessage;
        std::chrono::system_clock::time_point end;
    };
    const bool isForMessage = error.cause() == ErrorCause::MessageTimeout;
    const std::vector<Wait> waits =
        controlComm_->allGather(Wait{awaited, isForMessage, std::chrono::system_clock::now()});
    const auto first = std::ranges::min_element(waits, {}, [](const Wait& wait) {
        return std::tuple(wait.awaited ? wait.awaited->step : INT64_MAX, !wait.isForMessage, wait.end);
    });
    difference.message = first->awaited;
    difference.failure = controlComm_->allGatherText(error.what())[first - waits.begin()];
}

Difference TrialRunner::locate(Trial suspect, Outcome& outcome, Trial baseline,
                               const HashTrace& trace) const {
    constexpr int kMostReruns = 3;
    const std::string failure = outcome.difference->failure;
    std::optional<bool> recurred;
    bool baselineVaries = false;
    baseline.label += ", again";
    suspect.label += ", again";
    suspect.checksMessages = true;
    for (int rerun = 0; rerun < kMostReruns && !outcome.isStepExact && !outcome.hung; ++rerun) {
        Trial sampled = baseline;
        sampled.window = suspect.window = outcome.difference->steps;
        const Outcome expected = run(sampled, &trace);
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
        // Only the baseline's hashes were kept. Rerun it against the suspect's to get the state that differs.
        const Outcome repeated = run(baseline, &outcome.trace);
        outcome.hung = repeated.hung;
        findAtomAndTerm(repeated.trace, outcome.trace, difference);
    }
    if (difference.message) {
        difference.rank = difference.message->receiver;
    } else if (difference.atoms) {
        difference.rank = outcome.rankHolding(difference.atoms->position);
    }
    return difference;
}

}  // namespace lockstep::compare
