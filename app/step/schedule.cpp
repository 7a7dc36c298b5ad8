#include "app/step/schedule.hpp"

namespace lockstep {

StepWork Schedule::workAt(std::int64_t step) const {
    const auto every = [](int interval, std::int64_t at) { return interval > 0 && at % interval == 0; };
    const auto searches = [&](std::int64_t at) { return at == firstStep || every(lists.searchInterval, at); };
    const auto logs = [&](std::int64_t at) {
        return at == firstStep || at == lastStep || every(intervals.log, at);
    };
    const auto computesEnergy = [&](std::int64_t at) { return logs(at) || every(intervals.energy, at); };
    const auto rescales = [&](std::int64_t at) { return every(intervals.thermostat, at - 1); };

    StepWork work{
        .step = step,
        .last = step == lastStep,
        .resetsTimers = step == resetStep,
        .searches = searches(step),
        .prunes =
            lists.prunes() && (searches(step) || every(lists.pruneInterval, step % lists.searchInterval)),
        .rescalesVelocities = rescales(step),
        .measuresKineticEnergy = computesEnergy(step) || computesEnergy(step + 1) || rescales(step + 1),
        .removesMomentum = every(intervals.momentumRemoval, step),
        .computesEnergy = computesEnergy(step),
        .logs = logs(step),
        .writesPositions = every(intervals.positions, step),
        .writesVelocities = every(intervals.velocities, step),
        .writesForces = every(intervals.forces, step)};
    // A fault names a slot, so it has to be read before the next search reorders them.
    work.isReviewed =
        work.computesEnergy || work.takesSnapshot() || searches(step + 1) || step + 1 == resetStep;
    return work;
}

}  // namespace lockstep
