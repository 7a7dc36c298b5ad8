#pragma once

#include <functional>
#include <map>
#include <span>

#include "app/compare/replay/frames.hpp"
#include "app/compare/replay/stepper.hpp"

namespace lockstep::compare {

/// What the couplings did in one interval, which a trajectory does not record: the logarithm of every factor
/// by which the thermostat scaled a group's velocities, or the barostat scaled the box. The barostat's last
/// factor is not among them, as it follows from the box at the end.
using CouplingFactors = std::vector<double>;

/// Which of the `CouplingFactors` act when.
struct CouplingEvents {
    /// What happens to the state of one step, before that step is taken.
    struct Event {
        std::optional<int> thermostat;  ///< The index of the first group's factor.
        std::optional<int> drag;        ///< The barostat's change, counted from 0, that slows the atoms.
        std::optional<int> stretch;     ///< The barostat's change that the step before has made.
    };
    struct Factor {
        std::int64_t firstStep = 0;  ///< The first whose state depends on it.
        bool isOfBarostat = false;

        /// A typical size of its logarithm.
        [[nodiscard]] double usualSize() const { return isOfBarostat ? 1e-4 : 2e-3; }
    };

    std::map<std::int64_t, Event> byStep;
    std::vector<Factor> factors;
    std::vector<int> groups;    ///< Those that the thermostat couples.
    std::vector<Double3> axes;  ///< For each factor of one change of the box, 1 along the axes it scales.
    std::vector<int> firstOfChange;  ///< For each change of the box, the index of its first factor.

    CouplingEvents(const Dynamics& dynamics, std::int64_t from, std::int64_t to);
};

/// Repeats one interval of a trajectory, with any factors for its couplings.
class Replayer {
public:
    /// Called with the state of each of `steps`, after the couplings. It may change that state slightly.
    struct Visitor {
        std::vector<std::int64_t> steps;  ///< In rising order.
        std::function<void(Snapshot&)> visit;
    };

    /// All three must outlive this.
    Replayer(Stepper& stepper, const std::vector<double>& masses, const Interval& interval);

    [[nodiscard]] const CouplingEvents& events() const { return events_; }
    /// An idle thermostat, and a barostat that changes the box in equal parts.
    [[nodiscard]] CouplingFactors firstGuess() const;

    /// The box in which the last step met its constraints. A barostat may have stretched it afterwards.
    [[nodiscard]] Box boxOfLastStep(const CouplingFactors& factors) const;

    /// The state at the end of the interval.
    [[nodiscard]] Snapshot replay(const CouplingFactors& factors, const Visitor& visitor = {}) const;
    /// The same, and it keeps the state before each event, so that `replayChanged` can start there.
    [[nodiscard]] Snapshot replayAndKeep(const CouplingFactors& factors);
    /// For factors that differ from those of the last `replayAndKeep` only in the one with index `changed`.
    [[nodiscard]] Snapshot replayChanged(const CouplingFactors& factors, std::size_t changed) const;

private:
    using States = std::map<std::int64_t, Snapshot>;

    Snapshot runFrom(Snapshot state, const CouplingFactors& factors, const Visitor& visitor,
                     States* kept) const;
    /// The logarithm of the barostat's factors along x, y and z in its change number `change`.
    [[nodiscard]] Double3 strainOf(int change, const CouplingFactors& factors) const;
    void stretch(Double3 strain, Snapshot& state) const;
    void scaleVelocities(const CouplingEvents::Event& event, const CouplingFactors& factors,
                         Snapshot& state) const;

    Stepper& stepper_;
    const Dynamics& dynamics_;
    const std::vector<double>& masses_;
    const Interval& interval_;
    CouplingEvents events_;
    Double3 totalStrain_;
    States kept_;
};

}  // namespace lockstep::compare
