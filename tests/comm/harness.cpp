#include "tests/comm/harness.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <catch2/catch_session.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cstdio>
#include <utility>

#include "comm/ranks/launch.hpp"

namespace lockstep::test {
namespace {

int threadRanks = 0;
Communicator* processes = nullptr;
thread_local std::string failures;

void report(const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
}

/// Returns the failures of all ranks.
std::string runBody(Communicator& world, const std::function<void(Communicator&)>& body) {
    world.setTimeout(30);
    if (gpu::count() > 0) {
        gpu::select(world.rankOnNode() % gpu::count());
    }
    body(world);
    return fmt::format("{}", fmt::join(world.allGatherText(std::exchange(failures, {})), ""));
}

int runTests(int argc, char** argv) {
    Catch::Session session;
    session.cli(session.cli() | Catch::Clara::Opt(threadRanks, "count")["--threads"]("run ranks as threads"));
    if (const int status = session.applyCommandLine(argc, argv); status != 0) {
        return status;
    }
    session.configData().runOrder = Catch::TestRunOrder::Declared;  // The same on every rank.
    if (threadRanks > 0) {
        return session.run();
    }
    const auto runSession = [&](Communicator& world) {
        processes = &world;
        if (world.rank() != 0) {
            session.configData().defaultOutputFilename = "/dev/null";
        }
        return static_cast<ExitCode>(session.run());
    };
    return static_cast<int>(runOnRanks(0, runSession, report));
}

}  // namespace

bool ranksAreThreads() {
    return threadRanks > 0;
}

void onEveryRank(const std::function<void(Communicator&)>& body) {
    std::string found;
    const auto command = [&](Communicator& world) {
        const std::string all = runBody(world, body);
        if (world.rank() == 0 || !ranksAreThreads()) {
            found = all;
        }
        return ExitCode::Success;
    };
    REQUIRE((ranksAreThreads() ? runOnRanks(threadRanks, command, report) : command(*processes)) ==
            ExitCode::Success);
    INFO(found);
    CHECK(found.empty());
}

void expect(bool condition, const std::string& what) {
    if (!condition) {
        failures += fmt::format("expected {}\n", what);
    }
}

std::optional<ErrorCause> causeThrownBy(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.cause();
    }
    return std::nullopt;
}

void skipWithout(Side side) {
    if (side == Side::Device && gpu::count() == 0) {
        SKIP("there is no GPU");
    }
}

}  // namespace lockstep::test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the test too
    return lockstep::test::runTests(argc, argv);
}
