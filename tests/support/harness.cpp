#include "tests/support/harness.hpp"

#include <omp.h>

#include <map>
#include <set>

#include "app/io/checkpoint_format.hpp"
#include "app/setup/planning.hpp"
#include "app/step/simulation.hpp"
#include "comm/ranks/launch.hpp"
#include "kernels/atoms/spatial_sort.hpp"
#include "kernels/pairlist/row_list.hpp"
#include "kernels/tiles/tile_list.hpp"

namespace lockstep::test {
namespace {

RunPlan planOn(Side side, const System& system, std::optional<int> searchInterval = {}) {
    return planFor(system, {"-nstlist", std::to_string(searchInterval.value_or(0))}, side == Side::Device);
}

/// Runs the plan's ranks as threads, and throws what they fail with.
History follow(const System& system, const RunPlan& plan, TransportKind transport = TransportKind::Staged,
               const SavedState* resumed = nullptr, const std::vector<ChannelHook*>& hooks = {}) {
    History history{plan.schedule.lists};
    const auto observe = [&](const StepReport& report) {
        if (report.energies != nullptr) {
            history.energies.push_back(*report.energies);
        }
        if (report.snapshot != nullptr) {
            history.frames.push_back(*report.snapshot);
        }
        if (report.saved != nullptr) {
            history.checkpoint.state = *report.saved;
        }
    };
    LinkTransports links = LinkTransports::allOver(transport, plan);
    links.hooks = hooks;
    const auto command = [&](const Communicator& world) {
        omp_set_num_threads(1);
        const RunResult result =
            simulate(system, plan, world, links, {.observe = observe, .resumeFrom = resumed});
        if (world.rank() == 0) {
            history.listEntries = result.listEntries;
            history.rewinds = result.rewinds;
        }
        return ExitCode::Success;
    };
    std::string message;
    const ExitCode code =
        runOnRanks(plan.ranks.ranks(), command, [&](const Error& error) { message = error.what(); });
    if (code != ExitCode::Success) {
        throw Error(code, message);
    }
    return history;
}

template <class T>
std::vector<T> fetch(const Stream& stream, const T* data, std::size_t count) {
    std::vector<T> values(count);
    stream.copy(values.data(), data, count);
    stream.synchronize();
    return values;
}

/// By place, and from both sides.
std::vector<GroupPair> pairsIn(const Rows& rows, const Stream& /*stream*/, const AtomView& atoms) {
    std::vector<GroupPair> pairs;
    for (int place = 0; place < rows.count; ++place) {
        for (const std::uint32_t entry : std::span(rows.row(place), rows.lengths[place].total)) {
            pairs.emplace_back(place, placeInEntry(entry, atoms.layout.groupSize));
            pairs.emplace_back(placeInEntry(entry, atoms.layout.groupSize), place);
        }
    }
    return pairs;
}

/// The same. A pair that is listed under several periodic images comes once, but twice if one image is
/// repeated.
std::vector<GroupPair> pairsIn(Tiles list, const Stream& stream, const AtomView& atoms) {
    const std::vector<Position> positions = fetch(stream, atoms.positions, atoms.layout.slots());
    const auto anchorOf = [&](GroupImage image) {
        return image.unwrap(positions[image.place * atoms.layout.groupSize]);
    };
    std::map<GroupPair, std::multiset<std::array<std::int64_t, 3>>> separations;
    const auto note = [&](GroupImage from, GroupImage to) {
        const Unwrapped apart = anchorOf(to) - anchorOf(from);
        separations[{from.place, to.place}].insert({apart.x, apart.y, apart.z});
    };
    for (const Tile& tile : fetch(stream, list.tiles, list.count)) {
        const std::vector<GroupImage> images =
            fetch(stream, list.innerImages + tile.firstImage, tile.innerImages);
        for (int kind = 0; kind < kLaneKinds; ++kind) {
            const ListWord* first = list.laneAt(tile.firstBatch[kind], 0);
            const int batches = divideRoundingUp(tile.lanes[kind], kBatchLanes);
            const std::vector<ListWord> words =
                fetch(stream, first, list.laneAt(tile.firstBatch[kind] + batches, 0) - first);
            for (int lane = 0; lane < tile.lanes[kind]; ++lane) {
                const ListWord* head = &words[list.laneAt(tile.firstBatch[kind], lane) - first];
                for (unsigned entry = 1; entry <= head->detail(); ++entry) {
                    note(images[head->image()], images[head[entry * kBatchLanes].image()]);
                    note(images[head[entry * kBatchLanes].image()], images[head->image()]);
                }
            }
        }
    }
    std::vector<GroupPair> pairs;
    for (const auto& [pair, listed] : separations) {
        pairs.insert(pairs.end(), std::ranges::adjacent_find(listed) == listed.end() ? 1 : 2, pair);
    }
    return pairs;
}

}  // namespace

Side gpuOrSkip() {
    if (gpu::count() == 0) {
        SKIP("there is no GPU to test on");
    }
    return Side::Device;
}

Options optionsFrom(const std::vector<std::string>& flags) {
    const std::array commands{Command{"mdrun"}};
    return readOptions(parseCommandLine(flags, commands));
}

RunPlan planFor(const System& system, const std::vector<std::string>& flags, bool hasGpu,
                const Environment& environment) {
    return planRun(system, optionsFrom(flags).run,
                   {.whyNoGpu = hasGpu ? "" : "the test has none", .environment = environment});
}

History run(const System& system, Side side, std::optional<int> searchInterval) {
    return follow(system, planOn(side, system, searchInterval));
}

History runTiled(const System& system, int searchInterval, const Tiling& tiling) {
    RunPlan plan = planOn(Side::Device, system, searchInterval);
    plan.tiling = tiling;
    return follow(system, plan);
}

History runDivided(const System& system, Side side, int searchInterval, const RankLayout& ranks,
                   TransportKind transport, const Extras& extras) {
    RunPlan plan = planOn(side, system, searchInterval);
    plan.ranks = ranks;
    plan.schedule.saveStep = extras.saveStep;
    return follow(system, plan, transport, nullptr, std::vector(extras.hook != nullptr ? 1 : 0, extras.hook));
}

History runResumed(const System& system, Side side, int searchInterval, std::int64_t step) {
    RunPlan plan = planOn(side, system, searchInterval);
    plan.schedule.saveStep = step;
    const Checkpoint read = decodeCheckpoint(encodeCheckpoint(follow(system, plan).checkpoint));
    plan.schedule.firstStep = plan.schedule.reportsFrom = step;
    return follow(system, plan, TransportKind::Staged, &read.state);
}

Evaluation evaluate(System system, Side side, Tasks tasks) {
    system.dynamics.steps = 0;
    system.dynamics.continuation = true;
    system.list = {.driftTolerance = -1, .radius = system.interactions.cutoff, .lifetime = 1};
    if (tasks == Tasks::PairsOnly) {
        for (MoleculeType& molecule : system.topology.moleculeTypes) {
            molecule.terms.clear();
        }
    }
    RunPlan plan = planOn(side, system);
    if (tasks == Tasks::PairsOnly) {
        plan.placement.mesh = std::nullopt;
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

    AtomData atoms(system, plan.grouping, plan.forceScale, plan.placement, Domain{}, true);
    const Stream& stream = atoms.stream(side, Region::Interior);
    const AtomView& view = atoms.view(side);
    const int groups = plan.grouping.groupCount();
    const CellGrid grid(system.box, outerRadius, groups);
    SpatialSort sort(stream, view, grid);
    sort.sortHome();
    const auto search = [&](auto list) {
        list.startSearch(atoms.context(side, 0, false));
        std::ignore = list.finishSearch();
        list.prune();
        return pairsIn(list.view(), stream, view);
    };
    std::vector<GroupPair> pairs =
        side == Side::Device
            ? search(TileList(stream, view, Region::Interior, system, plan.grouping, lists, grid))
            : search(RowList(stream, view, Region::Interior, system, plan.grouping, lists, grid));
    REQUIRE_FALSE(atoms.takeSums().fault.occurred());
    const std::vector<GroupIdentity> identities = fetch(stream, view.identities, groups);
    for (auto& [place, partner] : pairs) {
        place = identities[place].global;
        partner = identities[partner].global;
    }
    return pairs;
}

}  // namespace lockstep::test
