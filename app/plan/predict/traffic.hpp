#pragma once

#include <vector>

#include "app/step/run_plan.hpp"
#include "kernels/model/snapshot.hpp"

namespace lockstep::plan {

struct Flow {
    int from = 0, to = 0;
    std::int64_t bytes = 0;
};
/// Messages that are under way together.
using Flows = std::vector<Flow>;

std::int64_t bytesIn(const Flows& flows);

struct DomainLoad {
    int homeGroups = 0, haloGroups = 0;
    int soluteGroups = 0;  ///< Among those at home.
};

/// All that a layout sends in each step from the first search to the second, with equal domains.
struct Traffic {
    std::vector<DomainLoad> domains;
    Flows haloPositions, haloForces, constraints;
    Flows toMesh, fromMesh;
    double footprintShare = 0;        ///< Of the mesh, for the largest footprint.
    Flows meshHalo;                   ///< The charges. As much comes back.
    std::array<Flows, 2> transposes;  ///< To lines along y, and along x. As much comes back.

    [[nodiscard]] std::int64_t haloBytes() const {
        return bytesIn(haloPositions) + bytesIn(haloForces) + bytesIn(constraints);
    }
    [[nodiscard]] std::int64_t linkBytes() const { return bytesIn(toMesh) + bytesIn(fromMesh); }
    [[nodiscard]] std::int64_t meshBytes() const {
        return 2 * (bytesIn(meshHalo) + bytesIn(transposes[0]) + bytesIn(transposes[1]));
    }
};

/// Applies the rules by which a run plans its messages, to all ranks at once. `state` is that of the first
/// step.
std::vector<Traffic> trafficOf(const System& system, const RunPlan& plan, const Snapshot& state,
                               std::span<const RankLayout> layouts);

}  // namespace lockstep::plan
