#pragma once

#include <vector>

#include "app/step/run_plan.hpp"
#include "kernels/model/snapshot.hpp"

namespace lockstep::plan {

/// One message between two ranks.
struct Flow {
    int from = 0, to = 0;
    std::int64_t bytes = 0;
};
/// Messages that are in flight at the same time.
using Flows = std::vector<Flow>;

std::int64_t bytesIn(const Flows& flows);

struct DomainLoad {
    int homeGroups = 0, haloGroups = 0;
    int soluteGroups = 0;  ///< Of the home groups.
};

/// All that a layout sends in each step from the first search to the second, with equal domains.
struct Traffic {
    std::vector<DomainLoad> domains;
    Flows haloPositions, haloForces, constraints;
    Flows toMesh, fromMesh;
    double footprintShare = 0;  ///< The largest fraction of the mesh that one rank spreads on.
    Flows meshHalo;             ///< The charges. The potential returns with the same size.
    Flows transposes;           ///< From slabs to columns. The way back sends as much.

    [[nodiscard]] std::int64_t haloBytes() const {
        return bytesIn(haloPositions) + bytesIn(haloForces) + bytesIn(constraints);
    }
    [[nodiscard]] std::int64_t linkBytes() const { return bytesIn(toMesh) + bytesIn(fromMesh); }
    [[nodiscard]] std::int64_t meshBytes() const { return 2 * (bytesIn(meshHalo) + bytesIn(transposes)); }
};

/// The traffic of each layout, found by applying a run's own planning code to all ranks at once. `state` is
/// that of the first step.
std::vector<Traffic> trafficOf(const System& system, const RunPlan& plan, const Snapshot& state,
                               std::span<const RankLayout> layouts);

}  // namespace lockstep::plan
