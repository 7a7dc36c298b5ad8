#pragma once

#include <vector>

#include "kernels/atoms/atom_view.hpp"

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

}  // namespace lockstep
