// The kernels that apply a barostat to the box, and then to the atoms.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/coupling/barostat.hpp"
#include "kernels/device/chain.hpp"
#include "kernels/model/corrections.hpp"

namespace lockstep {

enum class BarostatFailure { None, VirialRange, Unstable, BoxTooSmall };

/// The barostat, and what its latest step has left for other kernels and for the host.
struct PressureState {
    Barostat barostat;
    Box boxBefore;
    BarostatState stateBefore;
    Triangle<float> drag;             ///< Of Parrinello-Rahman's next move.
    Float3 velocityFactors{1, 1, 1};  ///< Of cell rescaling.
    Triangle<float> backPerTick;      ///< The box before the move less that after it.

    /// After a failure the geometry stays as it was, until the host looks and ends the run.
    BarostatFailure failure = BarostatFailure::None;
    std::int64_t failedStep = 0;

    PressureState() = default;
    explicit PressureState(const Barostat& start) : barostat(start), drag(start.strain().scaledToFloat(1)) {}
};

/// What a barostat does at the end of one step.
struct BarostatWork {
    bool drifts = false;   ///< Parrinello-Rahman's box moves.
    bool couples = false;  ///< It sees the step's pressure.
};

/// Advances the barostat, clears the sums if it has used them, and writes the new geometry. One item.
struct ApplyBarostat {
    static constexpr bool kStartsEarly = true;

    BarostatWork work;
    StepContext context;
    EnergySums* sums;           ///< Of all ranks.
    const KineticSum* kinetic;  ///< Of each coupling group, in both half steps.
    int kineticSums;
    VirialCorrection correction;
    double cutoff;
    PressureState* state;
    Geometry* geometry;

    LOCKSTEP_HD void operator()(int /*item*/) const {
        awaitPredecessor();
        PressureState now = *state;
        now.velocityFactors = {1, 1, 1};
        now.backPerTick = {};
        // What follows a fault means nothing, and the host must report the fault.
        if (now.failure == BarostatFailure::None && !context.globalSums->fault.occurred()) {
            now.failure = advance(now);
            now.failedStep = context.step();
        }
        *state = now;
    }

private:
    LOCKSTEP_HD BarostatFailure advance(PressureState& now) const {
        Barostat& barostat = now.barostat;
        const Box before = now.boxBefore = barostat.box();
        now.stateBefore = barostat.state();
        if (work.drifts) {
            barostat.drift();
        }
        if (work.couples) {
            if (!sums->energiesAreInRange()) {
                return BarostatFailure::VirialRange;
            }
            const Stress stress = takeStress(before.volume());
            if (barostat.hasInertia()) {
                barostat.accelerate(stress);
                now.drag = barostat.strain().scaledToFloat(1);
            } else {
                now.velocityFactors = barostat.rescale(context.step(), stress).as<float>();
            }
        }
        return work.drifts || !barostat.hasInertia() ? moveBox(before, now) : BarostatFailure::None;
    }

    [[nodiscard]] LOCKSTEP_HD Stress takeStress(double volume) const {
        KineticSum halfSteps;
        for (int index = 0; index < kineticSums; ++index) {
            LOCKSTEP_UNROLL
            for (int element = 0; element < 6; ++element) {
                halfSteps.values[element] =
                    addWrapping(halfSteps.values[element], kinetic[index].values[element]);
            }
        }
        const Stress stress = Stress::of(correction.addedTo(*sums, volume), halfSteps, volume);
        *sums = {};
        return stress;
    }

    LOCKSTEP_HD BarostatFailure moveBox(const Box& before, PressureState& now) const {
        const Box box = now.barostat.box();
        const Double3 edges = box.vectors.diagonal();
        if (!(std::isfinite(box.volume()) && edges.x > 0 && edges.y > 0 && edges.z > 0)) {
            return BarostatFailure::Unstable;
        }
        if (box.longestCutoff() < cutoff) {
            return BarostatFailure::BoxTooSmall;
        }
        *geometry = Geometry(box);
        now.backPerTick = (before.vectors + box.vectors * -1.0).scaledToFloat(1 / kTicksPerBox);
        return BarostatFailure::None;
    }
};

/// Multiplies the velocities by the barostat's factors. One item a slot.
struct ScaleVelocities {
    Velocity* velocities;
    const PressureState* state;

    LOCKSTEP_HD void operator()(int slot) const {
        velocities[slot].value = timesEach(velocities[slot].value, state->velocityFactors);
    }
};

/// Moves atoms back along their frozen axes, after they have followed a change of the box. One item a slot.
struct HoldFrozenAtoms {
    AtomView atoms;
    const PressureState* state;

    LOCKSTEP_HD void operator()(int slot) const {
        const Position position = atoms.positions[slot];
        const Float3 back = state->backPerTick.rowTimes(ticksOf(position).as<float>());
        atoms.positions[slot] =
            atoms.metric().moved(position, back - atoms.velocities[slot].unlessFrozen(back));
    }
};

}  // namespace lockstep
