#include "app/step/phase_timers.hpp"

#include "kernels/core/error.hpp"

namespace lockstep {

PhaseLabel labelOf(Phase phase) {
    constexpr std::array<PhaseLabel, kPhases> kLabels{{{"Sort atoms", "compute"},
                                                       {"Pair search", "compute"},
                                                       {"Prune list", "compute"},
                                                       {"Pair forces", "compute"},
                                                       {"Bonded forces", "compute"},
                                                       {"PME sort", "compute"},
                                                       {"PME spread", "compute"},
                                                       {"PME FFT and solve", "compute"},
                                                       {"PME gather", "compute"},
                                                       {"Update", "compute"},
                                                       {"Coupling", "compute"},
                                                       {"Copy positions", "transfer"},
                                                       {"Copy forces", "transfer"},
                                                       {"Send positions", "transfer"},
                                                       {"Send forces", "transfer"},
                                                       {"Wait for positions", "waiting"},
                                                       {"Wait for PME forces", "waiting"}}};
    return kLabels[static_cast<int>(phase)];
}

PhaseTimers::Scope::Scope(PhaseTimers& timers, Phase phase, const Stream& stream)
    : stream_(stream), sample_(timers.sampleIfDue(phase, stream)) {
    gpu::beginRange(labelOf(phase).name);
    if (sample_ != nullptr) {
        sample_->begin.record(stream);
    }
}

PhaseTimers::Scope::~Scope() {
    gpu::endRange();
    try {
        if (sample_ != nullptr) {
            sample_->end.record(stream_);
        }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a GPU that has failed fails the next call too.
    }
}

PhaseTimers::Sample* PhaseTimers::sampleIfDue(Phase phase, const Stream& stream) {
    // The first calls are all timed, because they include one-off costs. The period is a prime, so that it
    // does not fall in step with searches or energy steps.
    constexpr int kFirstCalls = 4;
    constexpr int kPeriod = 29;
    const int index = static_cast<int>(phase);
    PhaseTime& time = times_[index];
    time.side = stream.side();
    ++time.calls;
    const bool rare = phase == Phase::Sort || phase == Phase::Search || phase == Phase::MeshRegroup;
    if (stream.onDevice() && !rare && time.calls > kFirstCalls && time.calls % kPeriod != 0) {
        return nullptr;
    }
    if (spare_.empty()) {
        spare_.emplace_back();
    }
    pending_.splice(pending_.end(), spare_, spare_.begin());
    pending_.back().phase = phase;
    pending_.back().calls = time.calls - callsSampled_[index];
    callsSampled_[index] = time.calls;
    return &pending_.back();
}

void PhaseTimers::collect() {
    for (const Sample& sample : pending_) {
        sample.end.synchronize();
        times_[static_cast<int>(sample.phase)].seconds +=
            sample.end.secondsSince(sample.begin) * static_cast<double>(sample.calls);
    }
    spare_.splice(spare_.end(), pending_);
}

void PhaseTimers::reset() {
    collect();
    times_ = {};
    callsSampled_ = {};
}

PhaseTimes PhaseTimers::totals() {
    collect();
    PhaseTimes totals = times_;
    for (int index = 0; index < kPhases; ++index) {
        if (callsSampled_[index] > 0) {
            totals[index].seconds *=
                static_cast<double>(totals[index].calls) / static_cast<double>(callsSampled_[index]);
        }
    }
    return totals;
}

}  // namespace lockstep
