// Which transport a link gets. Every rank decides alike, so errors are `CollectiveError`s.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "app/host/environment.hpp"
#include "comm/probe/probe.hpp"

namespace lockstep {

using Probe = std::function<ProbeResult(const TransportSpec&)>;

struct TransportChoice {
    TransportSpec spec;
    std::string reason;
};

/// Throws `ExitCode::Unavailable` unless `spec` passes its probe or GMX_FORCE_GPU_AWARE_MPI says to trust it.
void requireWorking(const TransportSpec& spec, const Environment& environment, const Probe& probe);

/// -comm if it was given, else what GROMACS's variables select, else the fastest transport that passes its
/// probe. That may be `peer` for the links that it reaches and another for the rest. Between nodes it is
/// `direct` if that passes.
TransportChoice chooseTransport(std::optional<TransportKind> asked, const Environment& environment,
                                const Probe& probe);

/// What the user should know about the GROMACS variables that are set.
std::vector<std::string> notesOnTransportVariables(const Environment& environment);

}  // namespace lockstep
