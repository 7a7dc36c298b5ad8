#include "app/compare/replay/allowance.hpp"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "app/compare/replay/sound_errors.hpp"
#include "kernels/core/random.hpp"

namespace lockstep::compare {
namespace {

// The limits, as multiples of the control's gaps. The largest gap of an atom varies more than the RMS.
constexpr double kRmsMargin = 6;
constexpr double kLargestMargin = 12;
// The figure for missed pairs is an upper bound already, so it gets a smaller margin than the other errors.
constexpr double kListMargin = 1.5;

/// A random unit vector, the same for the same step and atom.
Double3 randomDirection(int purpose, std::int64_t step, std::size_t atom) {
    Random random(purpose, step, static_cast<std::int64_t>(atom));
    const double height = 2 * random.uniform() - 1;
    const double angle = 2 * kPi * random.uniform();
    const double radius = std::sqrt(1 - square(height));
    return {radius * std::cos(angle), radius * std::sin(angle), height};
}

double rmsLength(const std::vector<Float3>& vectors) {
    const auto add = [](double sum, Float3 vector) { return sum + squaredLength(vector); };
    return std::sqrt(std::accumulate(vectors.begin(), vectors.end(), 0.0, add) /
                     static_cast<double>(vectors.size()));
}

/// Adds a sound program's errors to the state of each step.
class Control {
public:
    Control(const System& system, const std::vector<double>& masses, const Interval& interval,
            const MissedPairs& missed, const Box& boxOfLastStep)
        : masses_(masses),
          timeStep_(system.dynamics.timeStep),
          rounding_(FLT_EPSILON / 2 * interval.largestCoordinate),
          listImpulse_(std::sqrt(missed.energy * timeStep_) * kListMargin / kRmsMargin),
          constraintErrors_(constraintErrors(system, interval.end.positions, boxOfLastStep)),
          lastStep_(interval.end.step) {}

    void visit(Snapshot& state) {
        constexpr double kForceRounding = 5e-6;  // Of the RMS force, in mixed precision.
        enum Purpose { Positions, Forces, List };
        const double forceError = kForceRounding * rmsLength(state.forces);
        const Metric metric(state.box);
        for (std::size_t atom = 0; atom < masses_.size(); ++atom) {
            const double shift = std::hypot(rounding_, constraintErrors_[atom]);
            state.positions[atom] = metric.moved(
                state.positions[atom], (randomDirection(Positions, state.step, atom) * shift).as<float>());
            if (masses_[atom] > 0 && state.step < lastStep_) {
                // An approximation errs alike in successive steps.
                const Double3 kick =
                    randomDirection(Forces, 0, atom) * (forceError * timeStep_ / masses_[atom]) +
                    randomDirection(List, state.step, atom) * (listImpulse_ / std::sqrt(masses_[atom]));
                state.velocities[atom] += kick.as<float>();
            }
        }
        if (!lastForces_.empty()) {
            std::ranges::transform(state.forces, lastForces_, lastForces_.begin(), std::minus{});
            forceChange_ = rmsLength(lastForces_);
        }
        lastForces_ = state.forces;
    }

    /// Between the last two steps visited.
    [[nodiscard]] double forceChange() const { return forceChange_; }

private:
    const std::vector<double>& masses_;
    double timeStep_, rounding_, listImpulse_;
    std::vector<double> constraintErrors_;
    std::int64_t lastStep_;
    std::vector<Float3> lastForces_;
    double forceChange_ = 0;
};

}  // namespace

Allowance::Allowance(const Stepper& stepper, const std::vector<double>& masses, const Interval& interval,
                     const Replayer& replayer, const CouplingFit& fit) {
    const System& system = stepper.system();
    const double timeStep = system.dynamics.timeStep;
    const double time = static_cast<double>(interval.steps()) * timeStep;
    const MissedPairs missed(system, stepper.grouping(), time);
    Control control(system, masses, interval, missed, replayer.boxOfLastStep(fit.factors));
    Replayer::Visitor everyStep{std::vector<std::int64_t>(interval.steps() + 1),
                                [&](Snapshot& state) { control.visit(state); }};
    std::iota(everyStep.steps.begin(), everyStep.steps.end(), interval.start.step);
    const StateGap noise = AtomGaps(replayer.replay(fit.factors, everyStep), fit.end, masses).overall;
    limit = {
        {kRmsMargin * noise.positions.rms,
         kLargestMargin * noise.positions.largest + missed.largestKick * time},
        {kRmsMargin * noise.velocities.rms, kLargestMargin * noise.velocities.largest + missed.largestKick}};

    // The response to a small fault is linear. One in the last step has had the least time to grow, and one
    // in the middle has partly turned into potential energy.
    constexpr int kPlanted = -1;
    const double planted = control.forceChange() / 10;
    const auto gapsAfterFault = [&](std::size_t stride, std::int64_t step) {
        const auto plant = [&](Snapshot& state) {
            for (std::size_t atom = 0; atom < masses.size(); atom += stride) {
                const double kick = masses[atom] > 0 ? planted * timeStep / masses[atom] : 0;
                state.velocities[atom] += (randomDirection(kPlanted, 0, atom) * kick).as<float>();
            }
        };
        return AtomGaps(replayer.replay(fit.factors, {{step}, plant}), fit.end, masses);
    };
    sensitivity.forceChange = control.forceChange();
    if (planted == 0) {
        return;  // No force acts, so a wrong one has nothing to be measured against.
    }
    const std::int64_t middle = interval.start.step + interval.steps() / 2;
    for (const std::int64_t step : {middle, interval.end.step - 1}) {
        sensitivity.onAllAtoms =
            std::max(sensitivity.onAllAtoms, planted / gapsAfterFault(1, step).overall.shareOf(limit));
    }
    constexpr std::size_t kStride = 37;  // Far enough apart to count singly, and a prime, to meet every kind.
    const AtomGaps gaps = gapsAfterFault(kStride, middle);
    std::vector<double> responses;
    for (std::size_t atom = 0; atom < masses.size(); atom += kStride) {
        if (masses[atom] > 0) {
            responses.push_back(gaps.velocities[atom]);
        }
    }
    std::ranges::sort(responses);
    sensitivity.onOneAtom =
        responses.empty() ? HUGE_VAL : planted * limit.velocities.largest / responses[responses.size() / 2];
}

}  // namespace lockstep::compare
