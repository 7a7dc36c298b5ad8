#pragma once

#include <array>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "app/step/phase_timers.hpp"
#include "app/step/run_plan.hpp"
#include "comm/ranks/communicator.hpp"
#include "kernels/device/graph.hpp"
#include "kernels/device/step_clock.hpp"

namespace lockstep {

/// Queues a rank's steps, as CUDA graphs where the plan allows. Launching a step's kernels one by one takes
/// the host longer than a small system takes the GPU.
///
/// Thread ranks capture one graph together, with their messages, which rank 0 launches. Processes each have
/// their own.
class GraphRunner {
public:
    /// `queue` queues one step. All its work must follow what the clock's stream holds, and that stream must
    /// end up waiting for all of it.
    GraphRunner(Replay replay, bool timesPhases, const Communicator& world, StepClock& clock,
                PhaseTimers& timers, std::function<void(const StepWork&)> queue);

    /// Queues consecutive steps, of which only the first may search. Collective.
    void run(std::span<const StepWork> steps);

private:
    struct CapturedGraph {
        Graph graph;  ///< Where `holdsGraphs`.
        PhaseCounts counts;
        std::int64_t generation = -1;
        int requests = 0;
    };

    void launchDirectly(std::span<const StepWork> steps, bool timed);
    void runStretch(std::span<const StepWork> steps, bool recurs);
    void runStepByStep(std::span<const StepWork> steps);
    void runOrdinary(std::span<const StepWork> steps);
    void replay(CapturedGraph& captured, std::span<const StepWork> steps);
    void capture(CapturedGraph& captured, std::span<const StepWork> steps);

    [[nodiscard]] bool holdsGraphs() const { return !isJoint_ || world_.rank() == 0; }
    // For a joint graph: order the streams of all ranks before what rank 0's gets next, and after what it
    // holds.
    void gatherStreams();
    void scatterStreams();

    Replay replay_;
    const Communicator& world_;
    bool isJoint_;
    StepClock& clock_;
    PhaseTimers& timers_;
    std::function<void(const StepWork&)> queue_;

    std::array<CapturedGraph, 2> ordinarySteps_;  ///< Without pruning, and with it.
    CapturedGraph pruneInterval_;                 ///< The steps after a pruning, up to the next one.
    std::map<std::vector<unsigned>, CapturedGraph> stretches_;  ///< By the patterns of their steps.
    std::int64_t generation_ = 0;
    std::int64_t allocations_ = 0;
    bool timesPhases_;
    std::int64_t timedUntil_ = INT64_MIN, nextTimed_ = INT64_MIN;
    Event queued_;
};

}  // namespace lockstep
