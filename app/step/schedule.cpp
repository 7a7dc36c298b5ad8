#include "app/step/schedule.hpp"

#include <algorithm>

namespace lockstep {
namespace {

bool every(int interval, std::int64_t step) {
    return interval > 0 && step % interval == 0;
}

}  // namespace

bool Schedule::searchesAt(std::int64_t step) const {
    return step == firstStep || every(lists.searchInterval, step);
}

StepWork Schedule::workAt(std::int64_t step) const {
    const auto logs = [&](std::int64_t at) {
        return at == std::max(firstStep, reportsFrom) || at == lastStep || every(intervals.log, at);
    };
    const auto computesEnergy = [&](std::int64_t at) {
        return logs(at) || every(intervals.energy, at) || every(intervals.energyFile, at) ||
               every(intervals.barostat, at);
    };
    const auto appliesThermostat = [&](std::int64_t at) { return every(intervals.thermostat, at - 1); };
    const bool reported = step >= reportsFrom;
    const bool last = step == lastStep;
    const bool inLastList = lastStep && *lastStep / lists.searchInterval == step / lists.searchInterval;

    StepWork work{.step = step,
                  .last = last,
                  .resetsTimers = step == resetStep,
                  .searches = searchesAt(step),
                  .prunes = lists.prunes() &&
                            (searchesAt(step) || every(lists.pruneInterval, step % lists.searchInterval)),
                  .rescalesVelocities = appliesThermostat(step),
                  // The run may be told to stop or save at any search.
                  .measuresKineticEnergy = computesEnergy(step) || computesEnergy(step + 1) ||
                                           appliesThermostat(step + 1) || searchesAt(step + 1),
                  .removesMomentum = every(intervals.momentumRemoval, step),
                  .couplesPressure = every(intervals.barostat, step),
                  .driftsBox = boxHasInertia && every(intervals.barostat, step - 1),
                  .computesEnergy = computesEnergy(step),
                  .keepsState = step == saveStep || (savesLastStep && inLastList && searchesAt(step)),
                  .isReported = reported,
                  .savesState = step == saveStep || (savesLastStep && last),
                  .writesEnergies =
                      reported && (every(intervals.energyFile, step) || (last && intervals.energyFile > 0)),
                  .writesCompressed = reported && every(intervals.compressedPositions, step),
                  .logs = reported && logs(step),
                  .writesPositions = reported && every(intervals.positions, step),
                  .writesVelocities = reported && every(intervals.velocities, step),
                  .writesForces = reported && every(intervals.forces, step),
                  .isSampled = std::ranges::binary_search(sampledSteps, step)};
    // A fault names a slot, so it has to be read before the next search reorders them.
    work.computesGlobals =
        work.computesEnergy || work.takesSnapshot() || searchesAt(step + 1) || step + 1 == resetStep;
    return work;
}

std::vector<StepWork> Schedule::stretchFrom(std::int64_t step) const {
    constexpr std::size_t kMostSteps = 4096;
    std::vector<StepWork> steps{workAt(step)};
    while (!steps.back().computesGlobals && !steps.back().driftsBox && steps.size() < kMostSteps) {
        steps.push_back(workAt(++step));
    }
    return steps;
}

}  // namespace lockstep
