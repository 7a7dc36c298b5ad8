#pragma once

#include <array>
#include <cstdint>
#include <list>

#include "kernels/device/stream.hpp"

namespace lockstep {

enum class Phase {
    Sort,
    Search,
    Prune,
    Pairs,
    Bonded,
    MeshRegroup,
    MeshSpread,
    MeshSolve,
    MeshGather,
    Update,
    Coupling,
    CopyPositions,
    CopyForces,
    SendPositions,
    SendForces,
    WaitForPositions,
    WaitForForces,
    Count
};
constexpr int kPhases = static_cast<int>(Phase::Count);

struct PhaseLabel {
    const char* name;
    const char* kind;  ///< compute, transfer or waiting
};
PhaseLabel labelOf(Phase phase);

struct PhaseTime {
    Side side = Side::Host;
    std::int64_t calls = 0;
    double seconds = 0;
};
using PhaseTimes = std::array<PhaseTime, kPhases>;

/// Times phases with events in their own streams, and marks them as NVTX ranges. Events cost GPU time, so a
/// phase that runs every step on the GPU is sampled, each sample standing for the calls since the last.
class PhaseTimers {
    struct Sample {
        Phase phase = Phase::Count;
        std::int64_t calls = 0;
        Event begin{Event::Use::Timing}, end{Event::Use::Timing};
    };

public:
    /// Times the work queued on its stream while it lives.
    class Scope {
    public:
        Scope(PhaseTimers& timers, Phase phase, const Stream& stream);
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;
        ~Scope();

    private:
        const Stream& stream_;
        Sample* sample_;
    };

    [[nodiscard]] Scope time(Phase phase, const Stream& stream) { return {*this, phase, stream}; }

    /// Waits for the samples so far and adds them up. No scope may be open.
    void collect();
    void reset();
    [[nodiscard]] PhaseTimes totals();

private:
    Sample* sampleIfDue(Phase phase, const Stream& stream);

    PhaseTimes times_;
    std::array<std::int64_t, kPhases> callsSampled_{};
    std::list<Sample> pending_, spare_;
};

}  // namespace lockstep
