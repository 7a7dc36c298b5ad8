// The errors that a correct MD program makes, and that therefore must not count as a fault.
#pragma once

#include <vector>

#include "kernels/model/grouping.hpp"
#include "kernels/model/system.hpp"

namespace lockstep::compare {

/// Upper bounds on what a pair list that meets the input's tolerance does to the atoms, by missing pairs.
struct MissedPairs {
    double energy = 0;       ///< The mean over atoms of the mass times the squared change of velocity, a ps.
    double largestKick = 0;  ///< The change of velocity from one missed pair, in nm/ps.

    /// For an interval of `time` ps.
    MissedPairs(const System& system, const Grouping& grouping, double time);
};

/// For each atom, the largest error in the length of one of its constraints, in nm.
/// Errors beyond those of a usable LINCS or SHAKE are cut down to that size, so that they count as faults.
std::vector<double> constraintErrors(const System& system, const std::vector<Position>& positions,
                                     const Box& box);

}  // namespace lockstep::compare
