// Which transport the link between particles and mesh gets. Every rank decides alike, so errors are shared.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "app/setup/options.hpp"
#include "comm/probe.hpp"

namespace lockstep {

using Probe = std::function<ProbeResult(TransportKind)>;

struct TransportChoice {
    TransportKind kind = TransportKind::Staged;
    std::string reason;
};

/// The transport called `name`. Throws `ExitCode::Unavailable` if this version lacks it.
TransportKind transportNamed(const std::string& name);

/// Throws `ExitCode::Unavailable` unless `kind` passes its probe or GMX_FORCE_GPU_AWARE_MPI vouches for it.
void requireWorking(TransportKind kind, const Environment& environment, const Probe& probe);

/// -comm if it was given, else what GROMACS's variables select, else the fastest transport that passes its
/// probe.
TransportChoice chooseTransport(const std::optional<std::string>& asked, const Environment& environment,
                                const Probe& probe);

/// What the user should know about the GROMACS variables that are set.
std::vector<std::string> notesOnTransportVariables(const Environment& environment);

}  // namespace lockstep
