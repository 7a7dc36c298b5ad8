#pragma once

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// Runs `action`, which tries out the transport or copy called `path` with `peers`, or sets it up if there
/// are none. A broken library or machine may crash in there, or block where no wait can time out. The process
/// then ends with a diagnosis that names the ranks: `ExitCode::Unavailable` after a crash, and
/// `ExitCode::RunFailed` at the deadline. An error of this rank alone gets the same diagnosis.
void guardProbe(const Communicator& world, std::string_view path, const std::vector<int>& peers,
                const std::function<void()>& action);

}  // namespace lockstep
