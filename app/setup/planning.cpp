#include "app/setup/planning.hpp"

#include <fmt/format.h>

#include "kernels/core/error.hpp"

namespace lockstep {
namespace {

Placement placeTasks(const System& system, const Options& options, const Resources& resources,
                     std::vector<std::string>& notes) {
    const bool hasGpu = resources.whyNoGpu.empty();
    // As in GROMACS, -nb cpu alone asks for a run on the CPU.
    const Side usual = hasGpu && options.pairs != Side::Host ? Side::Device : Side::Host;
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
    if (!options.update && resources.environment.contains("GMX_FORCE_UPDATE_DEFAULT_CPU")) {
        usualUpdate = Side::Host;
        notes.emplace_back("GMX_FORCE_UPDATE_DEFAULT_CPU puts the update on the CPU.");
    } else if (!options.update && resources.environment.contains("GMX_FORCE_UPDATE_DEFAULT_GPU")) {
        usualUpdate = hasGpu ? Side::Device : Side::Host;
        notes.emplace_back(hasGpu ? "GMX_FORCE_UPDATE_DEFAULT_GPU puts the update on the GPU."
                                  : "GMX_FORCE_UPDATE_DEFAULT_GPU changes nothing: there is no GPU.");
    }
    return {.pairs = place("nb", options.pairs, usual),
            .mesh = placeIf(system.interactions.usesMesh, "pme", options.mesh),
            .bonded = placeIf(system.topology.hasBondedTerms(), "bonded", options.bonded),
            .update = place("update", options.update, usualUpdate)};
}

Schedule scheduleOf(const Dynamics& dynamics, const Options& options, const ListPlan& lists) {
    Schedule schedule{.firstStep = dynamics.firstStep, .intervals = dynamics.intervals, .lists = lists};
    Intervals& intervals = schedule.intervals;
    intervals.log = options.logInterval.value_or(intervals.log);
    intervals.positions = options.positionInterval.value_or(intervals.positions);
    intervals.velocities = options.velocityInterval.value_or(intervals.velocities);
    intervals.forces = options.forceInterval.value_or(intervals.forces);

    const std::int64_t steps = options.steps.value_or(dynamics.steps);
    if (steps >= 0) {
        schedule.lastStep = dynamics.firstStep + steps;
    } else if (options.resetHalfway || options.command == Command::Compare) {
        throw Error(ExitCode::BadInput, "-resethway and compare need a run that ends; give -nsteps");
    }
    if (options.resetStep) {
        if (steps >= 0 && *options.resetStep > steps) {
            throw Error(ExitCode::BadInput, fmt::format("-resetstep {} lies beyond the run's {} steps",
                                                        *options.resetStep, steps));
        }
        schedule.resetStep = dynamics.firstStep + *options.resetStep;
    } else if (options.resetHalfway || options.command == Command::Compare) {
        schedule.resetStep = dynamics.firstStep + steps / 2;
    }
    return schedule;
}

}  // namespace

LayoutProblem layoutProblemOf(const System& system, const Grouping& grouping, const ListPlan& lists) {
    return {system.box.heights(), lists.outerRadius, system.interactions.usesMesh, grouping.undividable};
}

RunPlan planRun(const System& system, const Options& options, const Resources& resources) {
    RunPlan plan{.grouping = groupAtoms(system.topology),
                 .overlap = options.overlap,
                 .traces = options.output.trace.has_value()};
    plan.schedule =
        scheduleOf(system.dynamics, options, planLists(system, plan.grouping, options.searchInterval));
    plan.ranks = chooseLayout(layoutProblemOf(system, plan.grouping, plan.schedule.lists), resources.ranks,
                              options.meshRanks, options.grid);
    plan.placement = placeTasks(system, options, resources, plan.notes);
    if (system.list.driftTolerance <= 0 && options.searchInterval > system.list.lifetime) {
        plan.notes.push_back(fmt::format(
            "-nstlist outlasts the input's fixed rlist, so the buffer is sized for {:g} kJ/mol/ps per atom.",
            ListRequest{}.driftTolerance));
    }
    return plan;
}

}  // namespace lockstep
