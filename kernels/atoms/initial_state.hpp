#pragma once

#include <vector>

#include "kernels/atoms/atom_view.hpp"
#include "kernels/device/stream.hpp"
#include "kernels/model/snapshot.hpp"

namespace lockstep {

/// The arrays of `AtomView` for the home groups of one domain, as the input has them.
struct InitialState {
    Layout layout;
    std::vector<GroupIdentity> identities;
    std::vector<int> places;
    std::vector<Position> positions;
    std::vector<Velocity> velocities;

    InitialState(const System& system, const Grouping& grouping, const Domain& domain);
};

/// Gives the home atoms their positions and velocities in `state`. The next repartition takes them to the
/// ranks that own them there.
void restoreAtoms(const Stream& stream, const AtomView& atoms, const Grouping& grouping,
                  const Snapshot& state);

}  // namespace lockstep
