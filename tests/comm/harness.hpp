// Runs a test's body on every rank, whether the ranks are the launcher's processes or threads.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "comm/ranks/communicator.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep::test {

[[nodiscard]] bool ranksAreThreads();

/// Runs `body` on all ranks, and fails the test on each if an `expect` failed on any.
void onEveryRank(const std::function<void(Communicator&)>& body);

/// The assertion to use inside `onEveryRank`, because Catch2's are not thread-safe.
void expect(bool condition, const std::string& what);

/// The cause of the `Error` that `action` throws, or nothing if it throws none.
std::optional<ErrorCause> causeThrownBy(const std::function<void()>& action);

/// Skips the test if `side` needs a GPU and there is none.
void skipWithout(Side side);

}  // namespace lockstep::test
