#pragma once

#include "app/compare/replay/replayer.hpp"

namespace lockstep::compare {

struct CouplingFit {
    CouplingFactors factors;
    Snapshot end;  ///< Of the replay with those factors.
};

/// Finds the factors with which the replay's last velocities are nearest to those of `target`, by the
/// Gauss-Newton method. A few factors cannot mimic an error in thousands of velocities, so the fit hides no
/// wrong force. It takes one replay for each factor, and a few more.
CouplingFit fitCouplings(Replayer& replayer, const Snapshot& target, const std::vector<double>& masses);

/// Tries to improve `fit`, with larger trial changes of the factors. Where the force jumps at the cut-off,
/// the response to small ones is lost in noise.
CouplingFit refitCouplings(Replayer& replayer, const Snapshot& target, const std::vector<double>& masses,
                           const CouplingFit& fit);

}  // namespace lockstep::compare
