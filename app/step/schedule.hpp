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
    Intervals intervals;
    ListPlan lists;
    std::vector<std::int64_t> sampledSteps;  ///< In rising order.

    [[nodiscard]] bool searchesAt(std::int64_t step) const;
    [[nodiscard]] StepWork workAt(std::int64_t step) const;
    /// The steps from `step` to the next after which the host has work to do, and at most a few thousand.
    [[nodiscard]] std::vector<StepWork> stretchFrom(std::int64_t step) const;
};

}  // namespace lockstep
