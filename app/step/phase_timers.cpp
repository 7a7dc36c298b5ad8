#include "app/step/phase_timers.hpp"

#include <exception>
#include <utility>

#include "comm/ranks/watchdog.hpp"

namespace lockstep {
namespace {

// A phase's first steps are all timed, because they include one-off costs. The period is a prime, so that it
// does not fall in step with searches or energy steps.
constexpr int kFirstSteps = 4;
constexpr int kPeriod = 29;
constexpr int kTracedSteps = 1000;

}  // namespace

PhaseTimers::Scope::Scope(PhaseTimers& timers, Phase phase, const Stream& stream)
    : timers_(timers), phase_(phase) {
    timers.begin(phase, stream);
}

PhaseTimers::Scope::~Scope() {
    try {
        timers_.end(phase_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a GPU that has failed fails the next call too.
    }
}

bool PhaseTimers::isTraced() const {
    return tracing_ && stepsSinceReset_ <= kTracedSteps;
}

void PhaseTimers::startStep(std::int64_t step, bool timed) {
    timed_ = timed;
    step_ = step;
    Watchdog::own().noteStep(step);
    ++stepsSinceReset_;
}

void PhaseTimers::begin(Phase phase, const Stream& stream) {
    PhaseTime& time = times_[static_cast<int>(phase)];
    Progress& progress = progress_[static_cast<int>(phase)];
    openPhases_.push_back(phase);
    Watchdog::own().notePhase(labelOf(phase).name);
    time.side = stream.side();
    ++time.calls;
    progress.range = gpu::beginRange(labelOf(phase).name);
    if (std::exchange(progress.lastStep, stepsSinceReset_) != stepsSinceReset_) {
        ++progress.steps;
        const bool sampled = samplesSteps_ && (progress.steps <= kFirstSteps ||
                                               (timed_ && progress.steps - progress.stepsSampled >= kPeriod));
        const bool due = !capturing_ && (!stream.onDevice() || labelOf(phase).rare || isTraced() || sampled);
        progress.weight = due ? progress.steps - std::exchange(progress.stepsSampled, progress.steps) : 0;
    }
    if (progress.weight == 0) {
        return;
    }
    if (spare_.empty()) {
        spare_.emplace_back();
    }
    pending_.splice(pending_.end(), spare_, spare_.begin());
    Sample& sample = pending_.back();
    sample.phase = phase;
    sample.stream = &stream;
    sample.step = isTraced() ? step_ : -1;
    sample.weight = progress.weight;
    sample.messages.clear();
    sample.begin.record(stream);
    progress.open = &sample;
}

void PhaseTimers::end(Phase phase) {
    Progress& progress = progress_[static_cast<int>(phase)];
    std::erase(openPhases_, phase);
    if (std::uncaught_exceptions() == 0) {  // A failure is reported with the phase that it happened in.
        Watchdog::own().notePhase(openPhases_.empty() ? "between phases" : labelOf(openPhases_.back()).name);
    }
    gpu::endRange(progress.range);
    if (Sample* sample = std::exchange(progress.open, nullptr)) {
        sample->end.record(*sample->stream);
    }
}

void PhaseTimers::addMessage(Phase phase, int peer, std::size_t bytes) {
    times_[static_cast<int>(phase)].bytesSent += static_cast<std::int64_t>(bytes);
    if (Sample* sample = progress_[static_cast<int>(phase)].open; sample != nullptr && isTraced()) {
        sample->messages.emplace_back(peer, bytes);
    }
}

PhaseCounts PhaseTimers::countDuring(const std::function<void()>& queue) {
    const PhaseTimes times = times_;
    const std::array<Progress, kPhases> progress = progress_;
    capturing_ = true;
    queue();
    capturing_ = false;
    PhaseCounts counts;
    for (int phase = 0; phase < kPhases; ++phase) {
        counts.times[phase] = {times_[phase].side, times_[phase].calls - times[phase].calls,
                               times_[phase].bytesSent - times[phase].bytesSent};
        counts.steps[phase] = progress_[phase].steps - progress[phase].steps;
    }
    return counts;
}

void PhaseTimers::repeat(const PhaseCounts& counts) {
    for (int phase = 0; phase < kPhases; ++phase) {
        times_[phase].calls += counts.times[phase].calls;
        times_[phase].bytesSent += counts.times[phase].bytesSent;
        progress_[phase].steps += counts.steps[phase];
    }
}

void PhaseTimers::collect() {
    for (const Sample& sample : pending_) {
        sample.end.synchronize();
        times_[static_cast<int>(sample.phase)].seconds +=
            sample.end.secondsSince(sample.begin) * static_cast<double>(sample.weight);
    }
    addToTrace();
    spare_.splice(spare_.end(), pending_);
}

/// Each side has its own clock, which an event recorded now ties to the host's.
void PhaseTimers::addToTrace() {
    for (const Side side : {Side::Host, Side::Device}) {
        Event now(Event::Use::Timing);
        double nowSeconds = -1;
        for (const Sample& sample : pending_) {
            if (sample.step < 0 || sample.stream->side() != side) {
                continue;
            }
            if (nowSeconds < 0) {
                now.record(*sample.stream);
                now.synchronize();
                nowSeconds = std::chrono::duration<double>(Clock::now() - origin_).count();
            }
            TraceEvent event{.phase = sample.phase,
                             .side = side,
                             .step = sample.step,
                             .start = nowSeconds - now.secondsSince(sample.begin),
                             .duration = sample.end.secondsSince(sample.begin)};
            trace_.push_back(event);
            for (const auto& [peer, bytes] : sample.messages) {
                event.peer = peer;
                event.bytes = static_cast<std::int64_t>(bytes);
                trace_.push_back(event);
            }
        }
    }
}

void PhaseTimers::reset() {
    origin_ = Clock::now();
    collect();
    stepsSinceReset_ = 0;
    times_ = {};
    progress_ = {};
    trace_.clear();
}

PhaseTimes PhaseTimers::totals() {
    collect();
    PhaseTimes totals = times_;
    for (int index = 0; index < kPhases; ++index) {
        if (const Progress& progress = progress_[index]; progress.stepsSampled > 0) {
            totals[index].seconds *=
                static_cast<double>(progress.steps) / static_cast<double>(progress.stepsSampled);
        }
    }
    return totals;
}

}  // namespace lockstep
