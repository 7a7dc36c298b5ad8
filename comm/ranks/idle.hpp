#pragma once

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// Runs `action` on the rank `worker`, with a communicator of that rank alone. The other ranks sleep
/// meanwhile, and time out only if a rank of their node has stopped. If `action` fails, all throw the same
/// `CollectiveError`. Collective.
void whileOthersSleep(const Communicator& world, const std::function<void(const Communicator&)>& action,
                      int worker = 0);

}  // namespace lockstep
