#include "app/step/mesh_inputs.hpp"

#include "kernels/pme/grids.hpp"

namespace lockstep {

MeshInputs::MeshInputs(const System& system, const RunPlan& plan, const Communicator& world,
                       const Stream& stream)
    : world_(world), stream_(stream), listsSolvent_(system.interactions.dispersionTolerance.has_value()) {
    if (const std::vector<GridKind> grids = gridsOf(system); grids.size() > 1) {
        for (const GridKind grid : grids) {
            listedValues_.push_back(plan.grouping.tabulate(system.topology, [&](const Atom& atom) {
                return static_cast<float>(listedValueOf(atom, grid, system));
            }));
        }
    }
    if (plan.ranks.pmeRanks > 1) {
        planes_.emplace(stream, system.interactions.meshSize);
    }
}

MeshInputs::ByRank MeshInputs::collect(const AtomView& own) const {
    ByRank inputs;
    if (!listedValues_.empty()) {
        inputs.listed = world_.allGatherVectors(listedCharges(own));
    }
    inputs.listed.resize(world_.size());
    if (planes_) {
        inputs.planes = world_.allGatherVectors(
            planes_->find({own.positions, static_cast<std::size_t>(own.layout.homeSlots())}));
    }
    return inputs;
}

std::vector<ListedCharge> MeshInputs::listedCharges(const AtomView& own) const {
    const int size = own.layout.groupSize;
    const int firstPlace = listsSolvent_ ? 0 : own.layout.firstSolute;
    std::vector<GroupIdentity> groups(own.layout.homeGroups - firstPlace);
    stream_.copy(groups.data(), own.identities + firstPlace, groups.size());
    stream_.synchronize();

    std::vector<ListedCharge> charges;
    for (int grid = 0; grid < std::ssize(listedValues_); ++grid) {
        for (int place = firstPlace; place < own.layout.homeGroups; ++place) {
            for (int member = 0; member < size; ++member) {
                if (const float value = listedValues_[grid][groups[place - firstPlace].shape * size + member];
                    value != 0) {
                    charges.push_back({grid, place * size + member, value});
                }
            }
        }
    }
    return charges;
}

std::vector<PointSet> footprintsOf(const RankLayout& ranks, std::span<const OccupiedPlanes> planes,
                                   const Interactions& interactions, const Box& box, double drift) {
    std::vector<PointSet> footprints(ranks.pmeRanks);
    for (int member = 0; member < ranks.pmeRanks; ++member) {
        const int first = ranks.firstClientOf(member);
        footprints[member] = footprintOf(planes.subspan(first, ranks.firstClientOf(member + 1) - first),
                                         interactions, box, drift);
    }
    return footprints;
}

}  // namespace lockstep
