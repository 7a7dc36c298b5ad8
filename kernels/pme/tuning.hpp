// A cheaper split of the Coulomb sum, as accurate as the input's; see docs/pme-tuning.md.
#pragma once

#include <optional>

#include "kernels/model/system.hpp"

namespace lockstep {

struct TunedSplit {
    Int3 meshSize;
    int splineOrder = 0;
    CompactScreening screening;
    std::optional<double> coulombCutoff;  ///< If it is shorter than the input's.

    [[nodiscard]] Interactions appliedTo(Interactions interactions) const {
        interactions.meshSize = meshSize;
        interactions.splineOrder = splineOrder;
        interactions.compactScreening = screening;
        interactions.coulombCutoff = coulombCutoff;
        return interactions;
    }

    bool operator==(const TunedSplit&) const = default;
};

/// Chooses the split, from the input alone. Returns nothing if the input has to keep its own split, or if
/// matching its accuracy would take more mesh points than it has.
std::optional<TunedSplit> tuneSplit(const System& system);

}  // namespace lockstep
