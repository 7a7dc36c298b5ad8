#include "app/plan/predict/fastest_layout.hpp"

#include <algorithm>

#include "app/plan/predict/kernel_times.hpp"
#include "app/plan/predict/prediction.hpp"
#include "app/setup/planning.hpp"
#include "kernels/core/units.hpp"

namespace lockstep::plan {
namespace {

/// The size of the pair list if the groups filled the box evenly.
std::int64_t expectedListEntries(const Job& job) {
    constexpr double kGroupWidth = 0.09;  // What two waters add to the list's radius, in nm.
    const Grouping& grouping = job.plan.grouping;
    const double radius = job.plan.schedule.lists.outerRadius + (grouping.groupSize > 1 ? kGroupWidth : 0);
    return std::llround(square<double>(grouping.groupCount()) * 4 / 3 * kPi * std::pow(radius, 3) /
                        job.input.system.box.volume());
}

Snapshot stateOfInput(const System& system) {
    Snapshot state{.box = system.box};
    for (const Double3& point : system.positions) {
        state.positions.push_back(system.box.toPosition(point, 0));
    }
    return state;
}

}  // namespace

RankLayout fastestLayout(const Job& job, int ranks, int nodes) {
    const System& system = job.input.system;
    const RunPlan& plan = job.plan;
    if (ranks == 1 || !plan.placement.mesh || plan.placement.uses(Side::Host)) {
        return plan.ranks;
    }
    const LayoutProblem problem = layoutProblemOf(system, plan.grouping, plan.schedule.lists);
    std::vector<RankLayout> layouts = candidateLayouts(problem, ranks, -1);
    std::erase_if(layouts, [&](const RankLayout& layout) {
        return layout.ranks() != ranks || hasLargePrimeFactor(layout.ppRanks());
    });

    MachineModel machine = loadMachine({"hgx-h100", "infiniband"});
    machine.ranksPerNode = divideRoundingUp(ranks, nodes);
    StepModel model{machine, timesFromCosts(workOf(job, expectedListEntries(job)), machine),
                    system.box.heights(), plan.schedule.lists, true};

    RankLayout fastest = plan.ranks;
    double shortest = INFINITY;
    for (std::size_t index = 0;
         const Traffic& traffic : trafficOf(system, plan, stateOfInput(system), layouts)) {
        const RankLayout& layout = layouts[index++];
        const std::optional<StepTime> time = model.predict(layout, traffic, TransportKind::Peer);
        if (time && time->total() < shortest) {
            shortest = time->total();
            fastest = layout;
        }
    }
    return fastest;
}

}  // namespace lockstep::plan
