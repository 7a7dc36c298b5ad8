#include "app/compare/replay/replayer.hpp"

#include <algorithm>
#include <utility>

namespace lockstep::compare {
namespace {

Double3 exponentials(Double3 strain) {
    return {std::exp(strain.x), std::exp(strain.y), std::exp(strain.z)};
}

/// The sets of axes that the barostat scales by one factor each.
std::vector<Double3> coupledAxes(const PressureCoupling& barostat) {
    std::vector<Double3> sets{{1, 1, 1}};
    if (barostat.isotropy == Isotropy::Semi) {
        sets = {{1, 1, 0}, {0, 0, 1}};
    } else if (barostat.isotropy == Isotropy::None) {
        sets = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    }
    std::erase_if(sets, [&](Double3 axes) { return dot(axes, barostat.compressibility) == 0; });
    return sets;
}

}  // namespace

CouplingEvents::CouplingEvents(const Dynamics& dynamics, std::int64_t from, std::int64_t to)
    : axes(coupledAxes(dynamics.barostat)) {
    for (int group = 0; group < std::ssize(dynamics.couplingGroups); ++group) {
        const CouplingGroup& settings = dynamics.couplingGroups[group];
        if (settings.time >= 0 && settings.degreesOfFreedom > 0) {
            groups.push_back(group);
        }
    }
    const Schedule schedule{.boxHasInertia = dynamics.barostat.kind == BarostatKind::ParrinelloRahman,
                            .intervals = dynamics.intervals};
    std::vector<std::int64_t> changeSteps;
    for (std::int64_t step = from; step < to; ++step) {
        const StepWork work = schedule.workAt(step);
        if (work.rescalesVelocities && !groups.empty()) {
            byStep[step].thermostat = factors.size();
            factors.insert(factors.end(), groups.size(), {step, false});
        }
        if (work.driftsBox) {
            byStep[step].drag = changeSteps.size();
        }
        if (work.movesBox) {
            byStep[step + 1].stretch = changeSteps.size();
            changeSteps.push_back(work.driftsBox ? step : step + 1);
        }
    }
    for (std::size_t change = 0; change < changeSteps.size(); ++change) {
        firstOfChange.push_back(static_cast<int>(factors.size()));
        factors.insert(factors.end(), change + 1 < changeSteps.size() ? axes.size() : 0,
                       {changeSteps[change], true});
    }
}

Replayer::Replayer(Stepper& stepper, const std::vector<double>& masses, const Interval& interval)
    : stepper_(stepper),
      dynamics_(stepper.system().dynamics),
      masses_(masses),
      interval_(interval),
      events_(dynamics_, interval.start.step, interval.end.step) {
    const Double3 total = stretchBetween(interval.start.box, interval.end.box);
    totalStrain_ = {std::log(total.x), std::log(total.y), std::log(total.z)};
}

CouplingFactors Replayer::firstGuess() const {
    CouplingFactors factors(events_.factors.size());
    const auto changes = static_cast<int>(events_.firstOfChange.size());
    for (int change = 0; change + 1 < changes; ++change) {
        for (std::size_t set = 0; set < events_.axes.size(); ++set) {
            const Double3 axes = events_.axes[set];
            factors[events_.firstOfChange[change] + set] =
                dot(totalStrain_, axes) / dot(axes, axes) / changes;
        }
    }
    return factors;
}

Box Replayer::boxOfLastStep(const CouplingFactors& factors) const {
    const auto event = events_.byStep.find(interval_.end.step);
    const std::optional<int> change = event == events_.byStep.end() ? std::nullopt : event->second.stretch;
    return interval_.end.box.scaled(exponentials(change ? -strainOf(*change, factors) : Double3{}));
}

Snapshot Replayer::replay(const CouplingFactors& factors, const Visitor& visitor) const {
    return runFrom(interval_.start, factors, visitor, nullptr);
}

Snapshot Replayer::replayAndKeep(const CouplingFactors& factors) {
    return runFrom(interval_.start, factors, {}, &kept_);
}

Snapshot Replayer::replayChanged(const CouplingFactors& factors, std::size_t changed) const {
    return runFrom(kept_.at(events_.factors[changed].firstStep), factors, {}, nullptr);
}

Snapshot Replayer::runFrom(Snapshot state, const CouplingFactors& factors, const Visitor& visitor,
                           States* kept) const {
    stepper_.restart();
    for (std::int64_t step = state.step; step <= interval_.end.step; ++step) {
        const auto event = events_.byStep.find(step);
        const bool hasEvent = event != events_.byStep.end();
        const bool isVisited = std::ranges::binary_search(visitor.steps, step);
        if ((hasEvent || isVisited || step == interval_.end.step) &&
            (step > state.step || state.forces.empty())) {
            state = stepper_.advance(std::move(state), step);
        }
        if (hasEvent) {
            if (kept != nullptr) {
                (*kept)[step] = state;
            }
            if (event->second.stretch) {
                stretch(strainOf(*event->second.stretch, factors), state);
            }
            scaleVelocities(event->second, factors, state);
        }
        if (isVisited) {
            visitor.visit(state);
        }
    }
    return state;
}

Double3 Replayer::strainOf(int change, const CouplingFactors& factors) const {
    const auto fitted = [&](int index) {
        Double3 strain;
        for (std::size_t set = 0; set < events_.axes.size(); ++set) {
            strain += events_.axes[set] * factors[events_.firstOfChange[index] + set];
        }
        return strain;
    };
    if (change + 1 < std::ssize(events_.firstOfChange)) {
        return fitted(change);
    }
    Double3 rest = totalStrain_;
    for (int earlier = 0; earlier < change; ++earlier) {
        rest -= fitted(earlier);
    }
    return rest;
}

void Replayer::stretch(Double3 strain, Snapshot& state) const {
    const Box before = std::exchange(state.box, state.box.scaled(exponentials(strain)));
    // Only Parrinello-Rahman's box takes frozen atoms along.
    const std::vector<std::uint8_t>& frozen = stepper_.system().topology.frozenAxes;
    if (dynamics_.barostat.kind != BarostatKind::ParrinelloRahman) {
        const Metric metric(state.box);
        for (std::size_t atom = 0; atom < frozen.size(); ++atom) {
            Position& position = state.positions[atom];
            const Float3 back = (before.toPoint(position) - state.box.toPoint(position)).as<float>();
            position = metric.moved(position, back - Velocity{.frozenAxes = frozen[atom]}.unlessFrozen(back));
        }
    }
    if (dynamics_.barostat.kind == BarostatKind::CellRescale) {
        const Float3 slowing = exponentials(-strain).as<float>();
        for (Float3& velocity : state.velocities) {
            velocity = timesEach(velocity, slowing);
        }
    }
}

/// The couplings act inside the update. This gives each atom the velocity from which a plain update ends
/// alike.
void Replayer::scaleVelocities(const CouplingEvents::Event& event, const CouplingFactors& factors,
                               Snapshot& state) const {
    std::vector<VelocityScale> scales(std::max<std::size_t>(1, dynamics_.couplingGroups.size()));
    for (std::size_t index = 0; event.thermostat && index < events_.groups.size(); ++index) {
        const auto old = static_cast<float>(std::exp(factors[*event.thermostat + index]));
        // Nose-Hoover's friction acts on the mean of the old and the new velocity.
        scales[events_.groups[index]] = {
            old, dynamics_.thermostat == ThermostatKind::NoseHoover ? (1 + old) / 2 : 1};
    }
    const Double3 drag =
        event.drag ? exponentials(strainOf(*event.drag, factors)) - Double3{1, 1, 1} : Double3{};
    const auto matrix = Triangle<float>::of(drag.as<float>(), {});
    const VelocityScaling scaling{scales.data(), {&matrix}};
    const std::vector<std::uint8_t>& groups = stepper_.system().topology.couplingGroups;
    for (std::size_t atom = 0; atom < masses_.size(); ++atom) {
        if (masses_[atom] > 0) {
            const auto kick = static_cast<float>(dynamics_.timeStep / masses_[atom]);
            const Velocity velocity{state.velocities[atom], groups.empty() ? std::uint8_t{0} : groups[atom]};
            state.velocities[atom] =
                scaling.kicked(velocity, state.forces[atom], kick) - state.forces[atom] * kick;
        }
    }
}

}  // namespace lockstep::compare
