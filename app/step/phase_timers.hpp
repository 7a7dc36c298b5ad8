#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <vector>

#include "app/step/phases.hpp"

namespace lockstep {

/// What some steps add to the counts of each phase.
struct PhaseCounts {
    PhaseTimes times{};  ///< Without seconds.
    std::array<std::int64_t, kPhases> steps{};
};

/// Times phases with events in their own streams, and marks them as NVTX ranges. Events cost GPU time, so a
/// phase that runs every step on the GPU is sampled, each sample standing for the steps since the last.
class PhaseTimers {
public:
    /// Times the work queued on its stream while it lives.
    class Scope {
    public:
        Scope(PhaseTimers& timers, Phase phase, const Stream& stream);
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;
        ~Scope();

    private:
        PhaseTimers& timers_;
        Phase phase_;
    };

    /// With `tracing`, every call is timed and kept, for the first steps after the last reset.
    /// Without `samplesSteps`, only the GPU's rare phases are timed, as in most steps of a long run.
    explicit PhaseTimers(bool tracing = false, bool samplesSteps = true)
        : tracing_(tracing), samplesSteps_(samplesSteps) {}

    /// Unless `timed`, only rare phases and the first steps of each are.
    void startStep(std::int64_t step, bool timed);
    [[nodiscard]] Scope time(Phase phase, const Stream& stream) { return {*this, phase, stream}; }

    /// For a phase that does not fit a scope. Different phases may overlap.
    void begin(Phase phase, const Stream& stream);
    /// Begins a phase again after a pause, as part of the same call.
    void resume(Phase phase, const Stream& stream) {
        begin(phase, stream);
        --times_[static_cast<int>(phase)].calls;
    }
    void end(Phase phase);
    /// Counts a message of a phase that has begun.
    void addMessage(Phase phase, int peer, std::size_t bytes);

    /// Counts the phases of `queue`, and times none. For work that is captured in a graph, and then
    /// `repeat`ed.
    PhaseCounts countDuring(const std::function<void()>& queue);
    void repeat(const PhaseCounts& counts);

    /// Waits for the samples so far and adds them up. No phase may be open.
    void collect();
    /// Also sets the origin of the trace, so all ranks should call it together.
    void reset();
    [[nodiscard]] PhaseTimes totals();
    [[nodiscard]] const std::vector<TraceEvent>& trace() const { return trace_; }

private:
    using Clock = std::chrono::steady_clock;

    struct Sample {
        Phase phase = Phase::Count;
        const Stream* stream = nullptr;
        std::int64_t step = 0;
        std::int64_t weight = 0;
        std::vector<std::pair<int, std::size_t>> messages;
        Event begin{Event::Use::Timing}, end{Event::Use::Timing};
    };

    struct Progress {
        std::int64_t steps = 0;         ///< In which the phase ran.
        std::int64_t stepsSampled = 0;  ///< Those that samples stand for.
        std::int64_t lastStep = -1;
        std::int64_t weight = 0;  ///< Of a sample in this step; 0 takes none.
        Sample* open = nullptr;
        std::uint64_t range = 0;
    };

    [[nodiscard]] bool isTraced() const;
    void addToTrace();

    bool tracing_, samplesSteps_;
    bool timed_ = true, capturing_ = false;
    std::int64_t step_ = 0, stepsSinceReset_ = 0;
    PhaseTimes times_;
    std::array<Progress, kPhases> progress_;
    std::vector<Phase> openPhases_;  ///< In the order in which they began.
    std::list<Sample> pending_, spare_;
    Clock::time_point origin_ = Clock::now();
    std::vector<TraceEvent> trace_;
};

}  // namespace lockstep
