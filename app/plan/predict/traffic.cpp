#include "app/plan/predict/traffic.hpp"

#include <algorithm>
#include <numeric>

#include "app/step/mesh_inputs.hpp"
#include "decomposition/constraint_halo.hpp"
#include "decomposition/halo_work.hpp"
#include "decomposition/mesh/overlap.hpp"
#include "decomposition/migration.hpp"
#include "kernels/pme/grids.hpp"
#include "kernels/pme/slabs.hpp"

namespace lockstep::plan {

namespace {

int rankIn(std::uint32_t key) {
    return static_cast<int>(key / routeKey(1, false));
}

/// Groups on the host, in the form that the planning kernels read.
struct Groups {
    int groupSize = 1;
    std::vector<GroupIdentity> identities;
    std::vector<Position> positions, unitAnchors;
    std::vector<int> places;  ///< Filled only by `allGroups`.

    [[nodiscard]] int count() const { return static_cast<int>(identities.size()); }
    [[nodiscard]] AtomView view() {
        return {.layout = Layout::ofHome(groupSize, count(), 0),
                .places = places.data(),
                .identities = identities.data(),
                .unitAnchors = unitAnchors.data(),
                .positions = positions.data()};
    }
};

Groups allGroups(const Grouping& grouping, const Snapshot& state) {
    Groups all{grouping.groupSize, grouping.groups};
    all.unitAnchors.resize(all.count());
    for (int slot = 0; slot < grouping.slotCount(); ++slot) {
        // A filler slot takes the position of its group's first atom.
        const int atom = grouping.atomOfSlot[slot];
        all.positions.push_back(atom == kFiller ? all.positions[slot - slot % all.groupSize]
                                                : state.positions[atom]);
    }
    for (const GroupIdentity group : grouping.groups) {
        all.places.push_back(group.global);
    }
    return all;
}

class TrafficPlanner {
public:
    TrafficPlanner(const System& system, const RunPlan& plan, const Snapshot& state)
        : system_(system),
          plan_(plan),
          box_(state.box),
          all_(allGroups(plan.grouping, state)),
          fragments_(cutIntoFragments(system.topology, plan.grouping)) {}

    Traffic planFor(const RankLayout& ranks) {
        Traffic traffic;
        const Partition partition = equalPartition(ranks.grid);
        LongestLength unitReach;
        const std::vector<int> owners = findOwners(partition, unitReach);
        std::vector<Groups> homes = assignToDomains(owners, ranks.ppRanks(), traffic);
        addHalos(homes, partition, HaloShape(box_, plan_.schedule.lists.outerRadius, unitReach.nm()),
                 traffic);
        std::vector<int> everyFragment(fragments_.patches.size());
        std::iota(everyFragment.begin(), everyFragment.end(), 0);
        for (int rank = 0; rank < ranks.ppRanks() && !fragments_.patches.empty(); ++rank) {
            for (const Routes::Leg& leg :
                 planConstraintHalo(fragments_, everyFragment, owners, rank, ranks.ppRanks()).routes.legs) {
                const int passes = system_.dynamics.integrator == IntegratorKind::Langevin ? 2 : 1;
                add(traffic.constraints, rank, leg.peer, passes * sizeof(FreeMotion) * leg.out.count);
            }
        }
        for (int rank = 0; rank < ranks.ppRanks() && system_.interactions.usesMesh; ++rank) {
            add(traffic.toMesh, rank, ranks.meshRankOf(rank),
                homes[rank].positions.size() * sizeof(Position));
            add(traffic.fromMesh, ranks.meshRankOf(rank), rank,
                homes[rank].positions.size() * sizeof(FixedForce));
        }
        if (system_.interactions.usesMesh && ranks.meshRanks() > 1) {
            addSplitMesh(homes, ranks, traffic);
        }
        return traffic;
    }

private:
    static void add(Flows& flows, int from, int to, std::size_t bytes) {
        if (from != to && bytes > 0) {
            flows.push_back({from, to, static_cast<std::int64_t>(bytes)});
        }
    }

    /// The home rank of each group, by global index.
    std::vector<int> findOwners(const Partition& partition, LongestLength& unitReach) {
        AtomView view = all_.view();
        view.shapes = plan_.grouping.shapes.data();
        Geometry geometry(box_);
        view.geometry = &geometry;
        std::vector<std::uint32_t> keys(all_.count());
        launch(host_, all_.count(), FindOwners{view, partition.data(), keys.data(), &unitReach});
        std::vector<int> owners(keys.size());
        std::ranges::transform(keys, owners.begin(), rankIn);
        return owners;
    }

    std::vector<Groups> assignToDomains(const std::vector<int>& owners, int ranks, Traffic& traffic) const {
        std::vector<Groups> homes(ranks, {all_.groupSize});
        traffic.domains.resize(ranks);
        for (const GroupIdentity group : all_.identities) {
            Groups& home = homes[owners[group.global]];
            home.identities.push_back(group);
            home.unitAnchors.push_back(all_.unitAnchors[group.global]);
            std::copy_n(&all_.positions[std::size_t{1} * group.global * all_.groupSize], all_.groupSize,
                        std::back_inserter(home.positions));
            DomainLoad& load = traffic.domains[owners[group.global]];
            ++load.homeGroups;
            load.soluteGroups += group.shape == plan_.grouping.solventShape ? 0 : 1;
        }
        return homes;
    }

    void addHalos(std::vector<Groups>& homes, const Partition& partition, const HaloShape& shape,
                  Traffic& traffic) const {
        for (int rank = 0; rank < std::ssize(homes); ++rank) {
            std::vector<std::uint32_t> keys(homes[rank].count());
            for (const Domain& neighbour : shape.neighboursOf(partition[rank], partition)) {
                const int peer = neighbour.rankOf(neighbour.cell);
                launch(host_, homes[rank].count(),
                       SelectCopies{homes[rank].view(), shape, &neighbour, keys.data()});
                const auto copies = static_cast<int>(std::ranges::count(keys, peer, rankIn));
                traffic.domains[peer].haloGroups += copies;
                add(traffic.haloPositions, rank, peer, sizeof(Position) * copies * all_.groupSize);
                add(traffic.haloForces, peer, rank, sizeof(FixedForce) * copies * all_.groupSize);
            }
        }
    }

    void addSplitMesh(const std::vector<Groups>& homes, const RankLayout& ranks, Traffic& traffic) const {
        const Interactions& interactions = system_.interactions;
        const CoreFinder finder(host_, interactions.meshSize);
        std::vector<MeshBlock> cores(homes.size());
        std::ranges::transform(homes, cores.begin(),
                               [&](const Groups& home) { return finder.find(home.positions); });
        const std::vector<Footprint> footprints = footprintsOf(
            ranks, cores, interactions, firstMargin(system_, plan_.schedule.lists.searchInterval));

        const MeshSlabs slabs{interactions.meshSize, ranks.meshRanks()};
        const std::size_t grids = gridsOf(system_).size();
        const int first = ranks.firstMeshRank();
        for (int from = 0; from < slabs.members; ++from) {
            const MeshBlock& points = footprints[from].points;
            traffic.footprintShare =
                std::max(traffic.footprintShare, 1.0 * points.count() / product(slabs.size));
            for (int to = 0; to < slabs.members; ++to) {
                for (const PlaneRun& run : runsIn(points, slabs.slabOf(to), slabs.size.x)) {
                    add(traffic.meshHalo, first + from, first + to,
                        grids * run.points.count() * sizeof(float));
                }
                add(traffic.transposes, first + from, first + to,
                    grids * slabs.modesBetween(from, to) * sizeof(Complex));
            }
        }
    }

    const System& system_;
    const RunPlan& plan_;
    Box box_;
    Stream host_{Side::Host};
    Groups all_;
    Patches fragments_;
};

}  // namespace

std::int64_t bytesIn(const Flows& flows) {
    std::int64_t bytes = 0;
    for (const Flow& flow : flows) {
        bytes += flow.bytes;
    }
    return bytes;
}

std::vector<Traffic> trafficOf(const System& system, const RunPlan& plan, const Snapshot& state,
                               std::span<const RankLayout> layouts) {
    TrafficPlanner planner(system, plan, state);
    std::vector<Traffic> traffic(layouts.size());
    std::ranges::transform(layouts, traffic.begin(),
                           [&](const RankLayout& ranks) { return planner.planFor(ranks); });
    return traffic;
}

}  // namespace lockstep::plan
