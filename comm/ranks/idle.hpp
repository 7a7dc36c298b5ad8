#pragma once

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// Runs `action` on rank 0, with a communicator of that rank alone. The others sleep meanwhile, for as long
/// as it takes, unless a rank stops. If it fails, all throw the same `CollectiveError`. Collective.
void whileOthersSleep(const Communicator& world, const std::function<void(const Communicator&)>& action);

}  // namespace lockstep
