#include "app/step/mesh_inputs.hpp"

#include "kernels/pme/grids.hpp"

namespace lockstep {

MeshInputs::MeshInputs(const System& system, const RunPlan& plan, const Communicator& world,
                       const Stream& stream)
    : world_(world),
      stream_(stream),
      listsSolvent_(system.interactions.dispersionTolerance.has_value()),
      hasPmeRanks_(plan.ranks.pmeRanks > 0) {
    if (const std::vector<GridKind> grids = gridsOf(system); grids.size() > 1) {
        for (const GridKind grid : grids) {
            listedValues_.push_back(plan.grouping.tabulate(system.topology, [&](const Atom& atom) {
                return static_cast<float>(listedValueOf(atom, grid, system));
            }));
        }
    }
    if (plan.ranks.meshRanks() > 1) {
        cores_.emplace(stream, system.interactions.meshSize);
    }
}

MeshInputs::OfAll MeshInputs::collect(const AtomView& own, int furthestExcursion) const {
    OfAll inputs{.listed = std::vector<std::vector<ListedCharge>>(world_.size())};
    if (!listedValues_.empty() && hasPmeRanks_) {
        inputs.listed = world_.allGatherVectors(listedCharges(own));
    } else if (!listedValues_.empty()) {
        inputs.listed[world_.rank()] = listedCharges(own);
    }
    if (cores_) {
        struct Extent {
            MeshBlock core;
            int furthestExcursion;
        };
        const MeshBlock core =
            cores_->find({own.positions, static_cast<std::size_t>(own.layout.homeSlots())});
        for (const Extent& extent : world_.allGather(Extent{core, furthestExcursion})) {
            inputs.cores.push_back(extent.core);
            inputs.furthestExcursion = std::max(inputs.furthestExcursion, extent.furthestExcursion);
        }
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

std::vector<Footprint> footprintsOf(const RankLayout& ranks, std::span<const MeshBlock> cores,
                                    const Interactions& interactions, int margin) {
    std::vector<Footprint> footprints(ranks.meshRanks());
    for (int member = 0; member < ranks.meshRanks(); ++member) {
        const int first = ranks.firstClientOf(member);
        const MeshBlock core =
            coverOf(cores.subspan(first, ranks.firstClientOf(member + 1) - first), interactions.meshSize);
        footprints[member] = Footprint::around(core, margin, interactions.splineOrder, interactions.meshSize);
    }
    return footprints;
}

}  // namespace lockstep
