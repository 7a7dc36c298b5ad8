#include "app/step/mesh_inputs.hpp"

#include <cmath>

namespace lockstep {

MeshInputs::MeshInputs(const System& system, const RunPlan& plan, const Communicator& world,
                       const Stream& stream)
    : world_(world), stream_(stream) {
    if (system.topology.hasPerturbedCharges()) {
        perturbed_.emplace(system.topology, plan.grouping);
        lambda_ = (*system.perturbation)[Lambda::Coulomb];
    }
    if (plan.ranks.pmeRanks > 1) {
        planes_.emplace(stream, system.interactions.meshSize);
    }
}

MeshInputs::ByRank MeshInputs::collect(const AtomView& own) const {
    ByRank inputs;
    if (perturbed_) {
        inputs.perturbed = world_.allGatherVectors(perturbedCharges(own));
    }
    inputs.perturbed.resize(world_.size());
    if (planes_) {
        inputs.planes = world_.allGatherVectors(
            planes_->find({own.positions, static_cast<std::size_t>(own.layout.homeSlots())}));
    }
    return inputs;
}

std::vector<PerturbedCharge> MeshInputs::perturbedCharges(const AtomView& own) const {
    std::vector<PerturbedCharge> charges;
    for (const auto& [slot, atom] : perturbed_->find(stream_, own, own.layout.homeGroups)) {
        charges.push_back({slot, static_cast<float>(std::lerp(atom->charge, atom->stateB->charge, lambda_)),
                           static_cast<float>(atom->stateB->charge - atom->charge)});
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
