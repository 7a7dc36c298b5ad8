#include "app/step/graph_runner.hpp"

#include <algorithm>

namespace lockstep {
namespace {

// Phases can be timed only in steps that are launched directly, so now and then a few are.
constexpr int kTimedSteps = 33;
constexpr int kStepsBetweenTimings = 20'000;

// These bound the time and memory that graphs take.
constexpr std::size_t kMostStepsInGraph = 1000;
constexpr std::size_t kMostGraphs = 32;

/// Steps with one pattern queue the same kernels with the same arguments.
unsigned patternOf(const StepWork& work) {
    const bool oddHalfStep =
        (work.rescalesVelocities || work.measuresKineticEnergy || work.measuresKineticEnergyFirst) &&
        work.step % 2 != 0;
    unsigned pattern = 0;
    for (const bool flag : {work.prunes, work.rescalesVelocities, work.measuresKineticEnergy, oddHalfStep,
                            work.removesMomentum, work.computesEnergy, work.couplesPressure, work.driftsBox,
                            work.queuesBarostat, work.setsEnergiesAside, work.measuresKineticEnergyFirst,
                            work.queuesBarostatFirst, work.takesSnapshot()}) {
        pattern = pattern << 1U | (flag ? 1U : 0U);
    }
    return pattern;
}

/// Whether a step is common enough to have a graph of its own. Such steps sum nothing over ranks.
bool isOrdinary(StepWork work) {
    work.prunes = false;
    return patternOf(work) == 0;
}

}  // namespace

GraphRunner::GraphRunner(Replay replay, bool timesPhases, const Communicator& world, StepClock& clock,
                         PhaseTimers& timers, std::function<void(const StepWork&)> queue)
    : replay_(replay),
      world_(world),
      isJoint_(world.ranksAreThreads() && world.size() > 1),
      clock_(clock),
      timers_(timers),
      queue_(std::move(queue)),
      timesPhases_(timesPhases) {}

void GraphRunner::run(std::span<const StepWork> steps) {
    if (replay_ == Replay::Never) {
        launchDirectly(steps, timesPhases_);
        return;
    }
    if (const StepWork& first = steps.front();
        timesPhases_ && (first.step >= nextTimed_ || first.resetsTimers)) {
        timedUntil_ = first.step + kTimedSteps;
        nextTimed_ = first.step + kStepsBetweenTimings;
    }
    const bool recurs = steps.front().searches && !steps.back().last;
    if (steps.front().searches) {
        // An energy step is slower, and would distort the sample.
        launchDirectly(steps.first(1), steps.front().step < timedUntil_ && !steps.front().computesEnergy);
        steps = steps.subspan(1);
        // A lone rank keeps its atoms, so only a new buffer changes what its kernels are given.
        if (std::exchange(allocations_, gpu::allocations()) != gpu::allocations() || world_.size() > 1) {
            ++generation_;
        }
    }
    if (!steps.empty() && steps.front().step < timedUntil_) {
        const std::size_t timed = std::min<std::size_t>(steps.size(), timedUntil_ - steps.front().step);
        launchDirectly(steps.first(timed), true);
        runStepByStep(steps.subspan(timed));
    } else if (replay_ == Replay::Stretches && steps.size() > 1 && steps.size() <= kMostStepsInGraph) {
        runStretch(steps, recurs);
    } else {
        runStepByStep(steps);
    }
}

void GraphRunner::launchDirectly(std::span<const StepWork> steps, bool timed) {
    for (const StepWork& work : steps) {
        timers_.startStep(work.step, timed);
        queue_(work);
    }
}

/// Capturing costs more than launching, so a stretch gets a graph only once it is known to recur. The sooner
/// that is, the less of it falls into the timed steps.
void GraphRunner::runStretch(std::span<const StepWork> steps, bool recurs) {
    std::vector<unsigned> patterns(steps.size());
    std::ranges::transform(steps, patterns.begin(), patternOf);
    const bool hasRoom = stretches_.size() < kMostGraphs || stretches_.contains(patterns);
    if (hasRoom && (++stretches_[patterns].requests > 1 || recurs)) {
        clock_.moveTo(steps.front().step);
        replay(stretches_[patterns], steps);
    } else {
        runStepByStep(steps);
    }
}

void GraphRunner::runStepByStep(std::span<const StepWork> steps) {
    while (!steps.empty()) {
        const std::span ordinary(steps.begin(), std::ranges::find_if_not(steps, isOrdinary));
        const std::size_t taken = std::max<std::size_t>(ordinary.size(), 1);
        if (ordinary.size() < 3) {
            launchDirectly(steps.first(taken), false);
        } else {
            clock_.moveTo(steps.front().step);
            gatherStreams();
            runOrdinary(ordinary);
            scatterStreams();
        }
        steps = steps.subspan(taken);
    }
}

/// The GPU idles between two graphs, so a rank with graphs of its own goes on to whole pruning intervals. A
/// quarter of the steps go singly first, which keeps the GPU busy while an interval is captured. One that is
/// longer than that quarter would not repay its capture.
void GraphRunner::runOrdinary(std::span<const StepWork> steps) {
    const std::size_t quarter = steps.size() / 4;
    const std::int64_t firstOfLonger = steps[quarter].step;
    bool followsPruning = false;
    while (!steps.empty()) {
        const StepWork& first = steps.front();
        const std::size_t unpruned = std::ranges::find_if(steps, &StepWork::prunes) - steps.begin();
        const bool takesInterval = !isJoint_ && followsPruning && first.step >= firstOfLonger &&
                                   unpruned < std::min(quarter, steps.size());
        const std::span taken = steps.first(takesInterval ? unpruned + 1 : 1);
        replay(takesInterval ? pruneInterval_ : ordinarySteps_[first.prunes ? 1 : 0], taken);
        followsPruning = taken.back().prunes;
        steps = steps.subspan(taken.size());
    }
}

void GraphRunner::replay(CapturedGraph& captured, std::span<const StepWork> steps) {
    if (std::exchange(captured.generation, generation_) != generation_) {
        capture(captured, steps);
    } else {
        timers_.repeat(captured.counts);
    }
    if (holdsGraphs()) {
        captured.graph.launch(clock_.stream());
    }
    clock_.expect(steps.back().step + 1);
}

/// All of a graph follows one kernel, because branches with no common root start up to 40 us apart. That
/// kernel moves the clock past the graph's steps, which count backwards from there.
void GraphRunner::capture(CapturedGraph& captured, std::span<const StepWork> steps) {
    const auto queueAll = [&] {
        if (holdsGraphs()) {
            clock_.moveTo(steps.back().step + 1);
        }
        scatterStreams();
        if (!holdsGraphs()) {
            clock_.moveTo(steps.back().step + 1);  // Only now is this rank's stream part of the graph.
        }
        captured.counts = timers_.countDuring([&] { launchDirectly(steps, false); });
        gatherStreams();
    };
    holdsGraphs() ? captured.graph.capture(clock_.stream(), queueAll) : queueAll();
    if (isJoint_) {
        world_.barrier();  // Until rank 0 has ended the capture, every stream is part of it.
    }
}

void GraphRunner::gatherStreams() {
    if (isJoint_) {
        queued_.record(clock_.stream());
        for (const Event* event : world_.allGather(&queued_)) {
            if (world_.rank() == 0) {
                clock_.stream().wait(*event);
            }
        }
        world_.barrier();
    }
}

void GraphRunner::scatterStreams() {
    if (isJoint_) {
        if (world_.rank() == 0) {
            queued_.record(clock_.stream());
        }
        clock_.stream().wait(*world_.broadcast(&queued_));
        world_.barrier();
    }
}

}  // namespace lockstep
