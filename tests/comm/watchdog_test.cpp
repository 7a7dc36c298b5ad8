#include "comm/ranks/watchdog.hpp"

#include <unistd.h>

#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <csignal>
#include <thread>

#include "tests/comm/harness.hpp"

namespace lockstep::test {

TEST_CASE("The cause of a time-out depends on the call, not on its text", "[host]") {
    onEveryRank([](Communicator& world) {
        const auto group = world.split(0);
        group->setTimeout(0.02);
        const auto never = [] { return false; };
        expect(causeThrownBy([&] { group->waitUntil(never, "a message"); }) == ErrorCause::Timeout,
               "Timeout");
        expect(causeThrownBy([&] { group->waitForMessage(never, "a rank that has stopped or died"); }) ==
                   ErrorCause::MessageTimeout,
               "MessageTimeout");
    });
}

TEST_CASE("One thread runs all periodic checks, each until it is destroyed", "[host]") {
    onEveryRank([](Communicator& world) {
        std::atomic<int> firstCalls = 0;
        std::atomic<int> secondCalls = 0;
        std::atomic<std::thread::id> firstThread;
        std::atomic<std::thread::id> secondThread;
        std::optional<Watchdog::PeriodicCheck> first;
        first.emplace([&] {
            firstThread = std::this_thread::get_id();
            ++firstCalls;
        });
        const Watchdog::PeriodicCheck second([&] {
            secondThread = std::this_thread::get_id();
            ++secondCalls;
        });
        world.waitUntil([&] { return firstCalls > 0 && secondCalls > 0; }, "both checks");
        expect(firstThread.load() == secondThread.load() && firstThread.load() != std::this_thread::get_id(),
               "one other thread");
        first.reset();
        const int firstAtEnd = firstCalls;
        const int secondAtEnd = secondCalls;
        world.waitUntil([&] { return secondCalls > secondAtEnd + 1; }, "the second check");
        expect(firstCalls == firstAtEnd, "no call after the destructor");
    });
}

TEST_CASE("A time-out while a process is stopped has the cause RankStopped", "[host]") {
    if (ranksAreThreads()) {
        return;  // A signal cannot stop one thread.
    }
    onEveryRank([](Communicator& world) {
        const pid_t victim = world.allGather(getpid()).back();
        const auto alone = world.split(world.rank());
        world.barrier();
        if (world.rank() == 0) {
            alone->setTimeout(2);
            kill(victim, SIGSTOP);
            const auto cause =
                causeThrownBy([&] { alone->waitForMessage([] { return false; }, "a message"); });
            kill(victim, SIGCONT);
            expect(cause == ErrorCause::RankStopped, "RankStopped");
            world.waitUntil([] { return !Watchdog::own().seesStoppedRank(); }, "its heartbeat");
        }
    });
}

}  // namespace lockstep::test
