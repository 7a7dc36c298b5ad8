#include "app/setup/planning.hpp"

#include <fmt/format.h>

#include <cmath>

#include "kernels/core/error.hpp"
#include "kernels/model/force_scale.hpp"

namespace lockstep {
namespace {

/// None is unlimited.
std::optional<std::int64_t> lastStepOf(const Dynamics& dynamics, const RunRequest& request,
                                       std::int64_t start) {
    if (request.length.steps.value_or(dynamics.steps) < 0) {
        return std::nullopt;
    }
    const std::int64_t last =
        request.length.steps ? start + *request.length.steps : dynamics.firstStep + dynamics.steps;
    if (last < start) {
        throw Error(
            ExitCode::BadInput,
            fmt::format(
                "the checkpoint is at step {}, beyond the input's last step {}; -nsteps runs that many more",
                start, last));
    }
    return last;
}

Schedule scheduleOf(const Dynamics& dynamics, const RunRequest& request, const ListPlan& lists,
                    const SavedState* resumed) {
    const std::int64_t start = resumed != nullptr ? resumed->reachedStep : dynamics.firstStep;
    Schedule schedule{.firstStep = resumed != nullptr ? resumed->atoms.step : start,
                      .reportsFrom = start,
                      .lastStep = lastStepOf(dynamics, request, start),
                      .savesLastStep = request.savesLastStep,
                      .boxHasInertia = dynamics.barostat.kind == BarostatKind::ParrinelloRahman,
                      .intervals = dynamics.intervals,
                      .lists = lists};
    Intervals& intervals = schedule.intervals;
    intervals.log = request.intervals.log.value_or(intervals.log);
    intervals.positions = request.intervals.positions.value_or(intervals.positions);
    intervals.velocities = request.intervals.velocities.value_or(intervals.velocities);
    intervals.forces = request.intervals.forces.value_or(intervals.forces);

    const std::int64_t steps = schedule.lastStep.value_or(start - 1) - start;
    schedule.resetsOnRequest = request.length.resetHalfway && request.length.hasTimeLimit;
    if (steps < 0 && request.length.resetHalfway && !schedule.resetsOnRequest) {
        throw Error(ExitCode::BadInput,
                    "timing the second half of a run needs a run that ends; give -nsteps");
    }
    if (request.length.resetStep) {
        if (steps >= 0 && *request.length.resetStep > steps) {
            throw Error(ExitCode::BadInput, fmt::format("-resetstep {} lies beyond the run's {} steps",
                                                        *request.length.resetStep, steps));
        }
        schedule.resetStep = start + *request.length.resetStep;
    } else if (request.length.resetHalfway && steps >= 0) {
        schedule.resetStep = start + steps / 2;
    }
    return schedule;
}

}  // namespace

Placement placeTasks(const System& system, const PlacementRequest& request, const Resources& resources,
                     std::vector<std::string>& notes) {
    const bool hasGpu = resources.whyNoGpu.empty();
    // As in GROMACS, -nb cpu alone asks for a run on the CPU.
    const Side usual = hasGpu && request.pairs != Side::Host ? Side::Device : Side::Host;
    const auto place = [&](const char* flag, std::optional<Side> asked, Side otherwise) {
        if (asked == Side::Device && !hasGpu) {
            throw Error(ExitCode::Unavailable,
                        fmt::format("-{} gpu needs a GPU, but {}", flag, resources.whyNoGpu));
        }
        return asked.value_or(otherwise);
    };
    const auto placeIf = [&](bool present, const char* flag,
                             std::optional<Side> asked) -> std::optional<Side> {
        if (!present && asked) {
            notes.push_back(fmt::format("-{} changes nothing: the input has no such work.", flag));
        }
        return present ? std::optional(place(flag, asked, usual)) : std::nullopt;
    };

    Side usualUpdate = usual;
    if (!request.update && resources.environment.contains("GMX_FORCE_UPDATE_DEFAULT_CPU")) {
        usualUpdate = Side::Host;
        notes.emplace_back("GMX_FORCE_UPDATE_DEFAULT_CPU puts the update on the CPU.");
    } else if (!request.update && resources.environment.contains("GMX_FORCE_UPDATE_DEFAULT_GPU")) {
        usualUpdate = hasGpu ? Side::Device : Side::Host;
        notes.emplace_back(hasGpu ? "GMX_FORCE_UPDATE_DEFAULT_GPU puts the update on the GPU."
                                  : "GMX_FORCE_UPDATE_DEFAULT_GPU changes nothing: there is no GPU.");
    }
    return {.pairs = place("nb", request.pairs, usual),
            .mesh = placeIf(system.interactions.usesMesh, "pme", request.mesh),
            .bonded = placeIf(system.topology.hasBondedTerms(), "bonded", request.bonded),
            .update = place("update", request.update, usualUpdate)};
}

ListPlan chooseLists(const System& system, const Grouping& grouping, std::optional<int> searchInterval,
                     const SavedState* resumed, std::vector<std::string>& notes) {
    if (resumed != nullptr) {
        const ListPlan& saved = resumed->lists;
        if (searchInterval.value_or(saved.searchInterval) != saved.searchInterval) {
            notes.emplace_back(
                "-nstlist differs from the checkpoint's, so the run does not go on with the same bits.");
        } else if (!isWideEnough(saved, system, grouping)) {
            notes.emplace_back(
                "The checkpoint's pair list is too short for the input's tolerance, so the run goes on with "
                "a new one, and with other bits.");
        } else {
            return saved;
        }
    }
    return planLists(system, grouping, searchInterval);
}

LayoutProblem layoutProblemOf(const System& system, const Grouping& grouping, const ListPlan& lists) {
    return {system.box.heights(), system.interactions.cutoff, lists.outerRadius, system.interactions.usesMesh,
            grouping.undividable};
}

RunPlan planRun(const System& system, const RunRequest& request, const Resources& resources,
                const SavedState* resumed) {
    RunPlan plan{.grouping = groupAtoms(system.topology),
                 .overlap = request.overlap,
                 .balances = request.layout.balances,
                 .traces = request.traces,
                 .usesGraphs = request.usesGraphs,
                 .usesProcessGraphs = request.usesProcessGraphs};
    const ListPlan lists =
        chooseLists(system, plan.grouping, request.numerics.searchInterval, resumed, plan.notes);
    plan.schedule = scheduleOf(system.dynamics, request, lists, resumed);
    plan.ranks = chooseLayout(layoutProblemOf(system, plan.grouping, plan.schedule.lists), resources.ranks,
                              request.layout.pmeRanks, request.layout.grid);
    plan.placement = placeTasks(system, request.placement, resources, plan.notes);
    const ForceScale scale = chooseForceScale(system);
    plan.forceScale = scale.chosen;
    plan.mostWidening = kMostWidening - std::ilogb(scale.usual / scale.chosen);
    if (scale.chosen < scale.usual) {
        plan.notes.push_back(
            fmt::format("The input starts with very large forces, so forces are rounded to {:.1e} kJ/mol/nm "
                        "instead of {:.1e}. Minimising it first avoids that.",
                        1 / scale.chosen, 1 / scale.usual));
    }
    if (system.list.driftTolerance <= 0 && request.numerics.searchInterval > system.list.lifetime) {
        plan.notes.push_back(fmt::format(
            "-nstlist outlasts the input's fixed rlist, so the buffer is sized for {:g} kJ/mol/ps per atom.",
            ListRequest{}.driftTolerance));
    }
    return plan;
}

}  // namespace lockstep
