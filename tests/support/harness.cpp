#include "tests/support/harness.hpp"

#include <catch2/catch_session.hpp>

#include "app/setup/planning.hpp"
#include "app/step/simulation.hpp"
#include "kernels/atoms/spatial_sort.hpp"
#include "kernels/pairlist/pair_list.hpp"

namespace lockstep::test {
namespace {

/// Started by the first test that runs a step.
std::optional<Communicator> world;

RunPlan planOn(Side side, const System& system, std::optional<int> searchInterval = {}) {
    return planFor(system, {"-nstlist", std::to_string(searchInterval.value_or(0))}, side == Side::Device);
}

History follow(const System& system, const RunPlan& plan) {
    if (!world) {
        world.emplace(false);
    }
    History history{plan.schedule.lists};
    simulate(system, plan, *world, std::nullopt, [&](const StepReport& report) {
        if (report.energies != nullptr) {
            history.energies.push_back(*report.energies);
        }
        if (report.snapshot != nullptr) {
            history.frames.push_back(*report.snapshot);
        }
    });
    return history;
}

template <class T>
std::vector<T> fetch(const Stream& stream, const T* data, std::size_t count) {
    std::vector<T> values(count);
    stream.copy(values.data(), data, count);
    stream.synchronize();
    return values;
}

}  // namespace

Side gpuOrSkip() {
    if (gpu::count() == 0) {
        SKIP("there is no GPU to test on");
    }
    return Side::Device;
}

RunPlan planFor(const System& system, const std::vector<std::string>& flags, bool hasGpu,
                const Environment& environment) {
    return planRun(system, parseOptions(flags),
                   {.whyNoGpu = hasGpu ? "" : "the test has none", .environment = environment});
}

History run(const System& system, Side side, std::optional<int> searchInterval) {
    return follow(system, planOn(side, system, searchInterval));
}

Evaluation evaluate(System system, Side side, Tasks tasks) {
    system.dynamics.steps = 0;
    system.dynamics.continuation = true;
    system.list = {.driftTolerance = -1, .radius = system.interactions.cutoff, .lifetime = 1};
    RunPlan plan = planOn(side, system);
    if (tasks == Tasks::PairsOnly) {
        plan.placement.mesh = plan.placement.bonded = std::nullopt;
    }
    const History history = follow(system, plan);
    Evaluation evaluation{history.energies.front()};
    for (const Float3& force : history.frames.front().forces) {
        evaluation.forces.push_back(force.as<double>());
    }
    return evaluation;
}

std::vector<GroupPair> listedPairs(System system, Side side, double outerRadius,
                                   std::optional<double> innerRadius) {
    system.list = {.driftTolerance = -1, .radius = outerRadius, .lifetime = 2};
    const RunPlan plan = planOn(side, system);
    ListPlan lists = plan.schedule.lists;
    if (innerRadius) {
        lists.pruneInterval = 1;
        lists.innerRadius = *innerRadius;
    }

    const AtomData atoms(system, plan.grouping, plan.placement);
    const Stream& stream = atoms.stream(side);
    const AtomView view = atoms.view(side);
    const int groups = plan.grouping.groupCount();
    const CellGrid grid(system.box, outerRadius, groups);
    SpatialSort sort(stream, view, plan.grouping, grid);
    PairList list(stream, view, system, plan.grouping, lists, grid);
    sort.run();
    list.search(atoms.context(side, 0, false));
    list.prune();

    const Rows rows = list.rows();
    const std::vector<GroupIdentity> identities = fetch(stream, view.identities, groups);
    const std::vector<RowLength> lengths = fetch(stream, rows.lengths, groups);
    std::vector<GroupPair> pairs;
    for (int place = 0; place < groups; ++place) {
        for (const std::uint32_t entry : fetch(stream, rows.row(place), lengths[place].total)) {
            pairs.emplace_back(identities[place].global,
                               identities[placeInEntry(entry, plan.grouping.groupSize)].global);
        }
    }
    return pairs;
}

}  // namespace lockstep::test

int main(int argc, char** argv) {
    const int status = Catch::Session().run(argc, argv);
    lockstep::test::world.reset();  // MPI has to end before the libraries under it do.
    return status;
}
