#pragma once

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// Runs `action` on rank 0, with a communicator of that rank alone. The other ranks sleep meanwhile, and time
/// out only if a rank of their node has stopped. If `action` fails, all throw the same `CollectiveError`.
/// Collective.
void whileOthersSleep(const Communicator& world, const std::function<void(const Communicator&)>& action);

}  // namespace lockstep
