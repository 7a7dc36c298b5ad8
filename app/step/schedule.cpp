#include "app/step/schedule.hpp"

#include <algorithm>
#include <utility>

namespace lockstep {
namespace {

bool every(int interval, std::int64_t step) {
    return interval > 0 && step % interval == 0;
}

/// Whether the host must see the results of `work` before the next step.
bool cannotWait(const Schedule& schedule, const StepWork& work) {
    const bool writes = work.logs || work.writesEnergies || work.takesSnapshot();
    // A fault names a slot, so it has to be read at each search.
    return writes || schedule.searchesAt(work.step + 1) || work.step + 1 == schedule.resetStep ||
           (work.hasBarostat() && !schedule.sumsOnStreams);
}

/// Leaves the couplings at the end of `work` to the `next` step, if only its update needs their results.
void postponeCouplings(StepWork& work, StepWork& next) {
    const bool sumsWouldMix = work.couplesPressure && next.needsSums();
    if (!work.removesMomentum && !work.movesBox && !work.setsEnergiesAside && !sumsWouldMix) {
        next.measuresKineticEnergyFirst = std::exchange(work.measuresKineticEnergy, false);
        next.queuesBarostatFirst = std::exchange(work.queuesBarostat, false);
    }
}

}  // namespace

bool Schedule::searchesAt(std::int64_t step) const {
    return step == firstStep || every(lists.searchInterval, step);
}

bool Schedule::maySearchAheadAfter(const StepWork& work) const {
    const bool clockMayPause = work.isSampled || (resetStep ? work.step + 1 == resetStep : resetsOnRequest);
    const bool hostMayMoveBox = work.hasBarostat();
    return isSelfContained && searchesAt(work.step + 1) && !work.last && !hostMayMoveBox && !clockMayPause;
}

StepWork Schedule::workAt(std::int64_t step) const {
    const auto logs = [&](std::int64_t at) {
        return at == std::max(firstStep, reportsFrom) || at == lastStep || every(intervals.log, at);
    };
    const auto computesEnergy = [&](std::int64_t at) {
        return logs(at) || every(intervals.energy, at) || every(intervals.energyFile, at);
    };
    const auto needsSums = [&](std::int64_t at) {
        return computesEnergy(at) || every(intervals.barostat, at);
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
                  .measuresKineticEnergy = needsSums(step) || needsSums(step + 1) ||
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
    work.movesBox = boxHasInertia ? work.driftsBox : work.couplesPressure;
    work.computesGlobals = work.computesEnergy || cannotWait(*this, work);
    work.queuesBarostat = work.hasBarostat() && !work.computesGlobals;
    return work;
}

std::vector<StepWork> Schedule::stretchFrom(std::int64_t step) const {
    constexpr std::size_t kMostSteps = 4096;
    std::vector<StepWork> steps;
    bool maySetAside = isSelfContained;  // There is room for one step's energies.
    do {
        StepWork work = workAt(step++);
        if (steps.size() + 1 == kMostSteps) {
            work.computesGlobals = true;
        } else if (work.computesEnergy && !cannotWait(*this, work) && std::exchange(maySetAside, false)) {
            work.setsEnergiesAside = true;
            work.computesGlobals = false;
        }
        work.queuesBarostat = work.hasBarostat() && !work.computesGlobals;
        if (isSelfContained && !steps.empty()) {
            postponeCouplings(steps.back(), work);
        }
        steps.push_back(work);
    } while (!steps.back().computesGlobals);
    return steps;
}

}  // namespace lockstep
