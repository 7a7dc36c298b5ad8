#pragma once

#include "app/compare/request.hpp"
#include "app/step/peers.hpp"

namespace lockstep::compare {

/// Runs the job once with the request's injection, and writes the trajectory that -inject-trr names.
/// Collective.
void writeFaultyTrajectory(const Job& job, const CompareRequest& request, LinkTransports links);

}  // namespace lockstep::compare
