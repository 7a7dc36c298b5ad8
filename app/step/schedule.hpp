#pragma once

#include <cstdint>
#include <optional>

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
    bool computesEnergy = false;
    bool logs = false;
    bool writesPositions = false;
    bool writesVelocities = false;
    bool writesForces = false;
    /// After it, the ranks wait for their GPUs, pool what they have tallied and look for faults.
    bool isReviewed = false;

    [[nodiscard]] bool writesFrame() const { return writesPositions || writesVelocities || writesForces; }
    [[nodiscard]] bool takesSnapshot() const { return writesFrame() || last; }
};

/// Everything that changes the trajectory falls on fixed absolute step numbers, which every rank works out
/// alike.
struct Schedule {
    std::int64_t firstStep = 0;
    std::optional<std::int64_t> lastStep;  ///< Inclusive; none is unlimited.
    std::optional<std::int64_t> resetStep;
    Intervals intervals;
    ListPlan lists;

    [[nodiscard]] StepWork workAt(std::int64_t step) const;
};

}  // namespace lockstep
