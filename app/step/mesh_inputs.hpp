#pragma once

#include <optional>
#include <vector>

#include "app/step/run_plan.hpp"
#include "comm/ranks/communicator.hpp"
#include "decomposition/mesh/cores.hpp"
#include "kernels/atoms/atom_view.hpp"
#include "kernels/pme/mesh_work.hpp"

namespace lockstep {

/// What the mesh must learn of each rank's atoms at a repartition.
class MeshInputs {
public:
    struct OfAll {
        /// By rank. Without PME ranks, each rank has only its own.
        std::vector<std::vector<ListedCharge>> listed;
        // Only if ranks share the mesh.
        std::vector<MeshBlock> cores;  ///< By rank.
        int furthestExcursion = 0;
    };

    MeshInputs(const System& system, const RunPlan& plan, const Communicator& world, const Stream& stream);

    /// Collective. `own` is on the side of the stream, and `furthestExcursion` is what this rank's mesh has
    /// seen.
    [[nodiscard]] OfAll collect(const AtomView& own, int furthestExcursion) const;

private:
    [[nodiscard]] std::vector<ListedCharge> listedCharges(const AtomView& own) const;

    const Communicator& world_;
    const Stream& stream_;
    std::vector<std::vector<float>>
        listedValues_;  ///< By grid, shape and member. Empty if nothing is listed.
    bool listsSolvent_, hasPmeRanks_;
    std::optional<CoreFinder> cores_;
};

/// Of each rank that shares the mesh, from the `cores` of each PP rank.
std::vector<Footprint> footprintsOf(const RankLayout& ranks, std::span<const MeshBlock> cores,
                                    const Interactions& interactions, int margin);

}  // namespace lockstep
