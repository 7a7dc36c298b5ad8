#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/model/system.hpp"
#include "kernels/pairlist/list_plan.hpp"

namespace lockstep {

/// What one step does besides computing forces and integrating.
struct StepWork {
    std::int64_t step = 0;
    bool last = false;
    bool resetsTimers = false;  ///< Before it starts.
    bool searches = false;
    bool prunes = false;
    bool rescalesVelocities = false;
    bool measuresKineticEnergy = false;
    bool removesMomentum = false;
    bool couplesPressure = false;  ///< The barostat sees this step's pressure.
    bool driftsBox = false;        ///< Parrinello-Rahman's box drags the atoms, and then moves.
    bool movesBox = false;         ///< At its end, under any barostat.
    bool computesEnergy = false;
    bool keepsState = false;  ///< A search step that a checkpoint will hold.
    /// Not so for the steps that a resumed run repeats, which have none of the output below.
    bool isReported = true;
    bool savesState = false;
    bool writesEnergies = false;
    bool writesCompressed = false;
    bool logs = false;
    bool writesPositions = false;
    bool writesVelocities = false;
    bool writesForces = false;
    bool isSampled = false;  ///< Its state is taken for a comparison, in time that is not counted.
    /// After it, the ranks wait for their GPUs, add up their energies and look for faults.
    bool computesGlobals = false;
    /// Its energies are only counted, and not written, so the host takes them at the end of the stretch.
    bool setsEnergiesAside = false;
    /// It ends with the barostat. Where a step computes globals, the barostat comes after those instead.
    bool queuesBarostat = false;
    // What the step before has left to be done beside this one's forces.
    bool measuresKineticEnergyFirst = false;
    bool queuesBarostatFirst = false;

    [[nodiscard]] bool needsSums() const { return computesEnergy || couplesPressure; }
    [[nodiscard]] bool couplesFirst() const {
        return rescalesVelocities || measuresKineticEnergyFirst || queuesBarostatFirst;
    }
    [[nodiscard]] bool hasBarostat() const { return couplesPressure || driftsBox; }
    [[nodiscard]] bool writesFrame() const { return writesPositions || writesVelocities || writesForces; }
    [[nodiscard]] bool takesSnapshot() const {
        return writesFrame() || writesCompressed || keepsState || isSampled || last;
    }
};

/// Everything that changes the trajectory falls on fixed absolute step numbers, which every rank works out
/// alike.
struct Schedule {
    std::int64_t firstStep = 0;
    /// Later than `firstStep` in a resumed run that has to repeat the steps since the last search.
    std::int64_t reportsFrom = 0;
    std::optional<std::int64_t> lastStep;  ///< Inclusive; none is unlimited.
    std::optional<std::int64_t> resetStep;
    bool resetsOnRequest =
        false;  ///< `Request::ResetTimers` will come, and counts unless `resetStep` is earlier.
    std::optional<std::int64_t> saveStep;  ///< A search step at which a checkpoint has been asked for.
    bool savesLastStep = false;
    bool boxHasInertia = false;
    bool isSelfContained = false;  ///< See `RunPlan::isSelfContained`.
    bool sumsOnStreams = false;    ///< See `Peers::sumsOnStreams`. A self-contained rank has that too.
    Intervals intervals;
    ListPlan lists;
    std::vector<std::int64_t> sampledSteps;  ///< In rising order.

    [[nodiscard]] bool searchesAt(std::int64_t step) const;
    /// Whether the next step searches, and may start that before the host has seen the results of `work`.
    [[nodiscard]] bool maySearchAheadAfter(const StepWork& work) const;
    [[nodiscard]] StepWork workAt(std::int64_t step) const;
    /// The steps from `step` to the next that computes globals, and at most a few thousand.
    [[nodiscard]] std::vector<StepWork> stretchFrom(std::int64_t step) const;
};

}  // namespace lockstep
