// How far two states of one step are apart.
#pragma once

#include <vector>

#include "kernels/model/snapshot.hpp"
#include "kernels/model/system.hpp"

namespace lockstep::compare {

/// Every atom's mass, in global order; 0 for a virtual site.
std::vector<double> atomMasses(const System& system);

/// The root mean square (RMS) and the largest of the atoms' differences in one quantity.
struct GapSize {
    double rms = 0, largest = 0;
};

struct StateGap {
    GapSize positions;   ///< nm
    GapSize velocities;  ///< nm/ps

    /// The largest ratio of one of the four figures to the same figure of `limit`.
    [[nodiscard]] double shareOf(const StateGap& limit) const;
};

/// Each atom's differences. They are zero for virtual sites, which follow from the other atoms.
struct AtomGaps {
    std::vector<double> positions, velocities;
    StateGap overall;

    AtomGaps(const Snapshot& a, const Snapshot& b, const std::vector<double>& masses);
};

}  // namespace lockstep::compare
