// Doctor's report, as text and as JSON.
#pragma once

#include "app/doctor/problems.hpp"
#include "app/setup/input.hpp"

namespace lockstep::doctor {

/// What is known before any probe: ranks, nodes, the paths between GPUs, and what MPI claims.
std::string describeMachine(const Facts& facts);
std::string describeMeasurements(const Facts& facts, const Measurements& measurements);
/// The problems with their fixes, then the verdict line.
std::string describeVerdict(const Facts& facts, const Measurements& measurements);

/// Pass `Input{}` if there is no input.
std::string doctorJson(const Input& input, const Facts& facts, const Measurements& measurements);

/// "yes", "no" or "hidden".
const char* peerAccessOf(const Facts& facts, RankPair ranks);

}  // namespace lockstep::doctor
