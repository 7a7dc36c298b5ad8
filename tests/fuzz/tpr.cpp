// Reads a run input, and plans its run as `lockstep plan` does.
#include "app/io/tpr/tpr.hpp"

#include <set>

#include "app/setup/planning.hpp"
#include "kernels/core/hash.hpp"
#include "kernels/model/force_scale.hpp"
#include "kernels/model/limits.hpp"
#include "kernels/pme/tuning.hpp"
#include "tests/fuzz/entry.hpp"

namespace lockstep {
namespace {

/// Whether the inputs of PME tuning are new. Tuning takes a hundred times as long as the rest, and few
/// mutations change its inputs.
bool isNewToTuning(const System& system) {
    static std::set<std::uint64_t> seen;
    const Interactions& given = system.interactions;
    Hash hash;
    hash.add(system.box.vectors);
    hash.add(std::array{given.meshSize.x, given.meshSize.y, given.meshSize.z, given.splineOrder});
    hash.add(std::array{given.cutoff, given.ewaldTolerance});
    return seen.insert(hash.value()).second;
}

}  // namespace

void feed(std::string_view bytes) {
    TprFile file = decodeTpr(bytes);
    System& system = file.system;
    if (!featuresBeyondKernels(system).empty() || file.unsupported.size() > file.omissible.size()) {
        return;
    }
    if (const std::optional<TunedSplit> split = isNewToTuning(system) ? tuneSplit(system) : std::nullopt) {
        system.interactions = split->appliedTo(system.interactions);
    }
    chooseForceScale(system);
    const Grouping grouping = groupAtoms(system.topology);
    validLayouts(layoutProblemOf(system, grouping, planLists(system, grouping, std::nullopt)), 8);
}

}  // namespace lockstep
