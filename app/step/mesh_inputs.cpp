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

MeshInputs::Findings MeshInputs::take(const AtomView& own) const {
    Findings findings;
    if (perturbed_) {
        findings.perturbed = world_.allGatherVectors(perturbedCharges(own));
    }
    findings.perturbed.resize(world_.size());
    if (planes_) {
        findings.planes = world_.allGatherVectors(
            planes_->find({own.positions, static_cast<std::size_t>(own.layout.homeSlots())}));
    }
    return findings;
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
