#pragma once

#include <optional>
#include <vector>

#include "app/step/run_plan.hpp"
#include "comm/ranks/communicator.hpp"
#include "decomposition/mesh/footprint.hpp"
#include "kernels/atoms/atom_view.hpp"
#include "kernels/pme/mesh_work.hpp"

namespace lockstep {

/// What the mesh must learn of each rank's atoms at a repartition.
class MeshInputs {
public:
    /// By rank.
    struct ByRank {
        std::vector<std::vector<ListedCharge>> listed;
        std::vector<OccupiedPlanes> planes;  ///< Only if ranks share the mesh.
    };

    MeshInputs(const System& system, const RunPlan& plan, const Communicator& world, const Stream& stream);

    /// Collective. `own` is on the side of the stream.
    [[nodiscard]] ByRank collect(const AtomView& own) const;

private:
    [[nodiscard]] std::vector<ListedCharge> listedCharges(const AtomView& own) const;

    const Communicator& world_;
    const Stream& stream_;
    std::vector<std::vector<float>>
        listedValues_;  ///< By grid, shape and member. Empty if nothing is listed.
    bool listsSolvent_;
    std::optional<PlaneFinder> planes_;
};

/// Of each PME rank, from the planes of each PP rank.
std::vector<PointSet> footprintsOf(const RankLayout& ranks, std::span<const OccupiedPlanes> planes,
                                   const Interactions& interactions, const Box& box, double drift);

}  // namespace lockstep
