// Runs a test's body on every rank, be they the launcher's processes or threads.
#pragma once

#include <functional>
#include <string>

#include "comm/ranks/communicator.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep::test {

[[nodiscard]] bool ranksAreThreads();

/// Runs `body` on all ranks, and fails the test on each if an `expect` failed on any.
void onEveryRank(const std::function<void(Communicator&)>& body);

/// Catch2's own assertions are for one thread only.
void expect(bool condition, const std::string& what);

/// Skips the test if `side` needs a GPU and there is none.
void skipWithout(Side side);

}  // namespace lockstep::test
