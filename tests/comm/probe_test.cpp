// The checked message and the guards. exchange_test.cpp runs the probe itself.

#include <sys/mman.h>

#include <catch2/catch_test_macros.hpp>

#include "comm/probe/checked_message.hpp"
#include "comm/probe/guard.hpp"
#include "comm/probe/probe.hpp"
#include "comm/ranks/shared_memory.hpp"
#include "tests/comm/harness.hpp"

namespace lockstep::test {

TEST_CASE("A checked message matches only its own bytes", "[choice]") {
    const CheckedMessage message(1, 7, 1001);
    CHECK(message.bytes().size() == 1001);
    CHECK(CheckedMessage(1, 7, 1001).matches(message.bytes()));
    CHECK_FALSE(CheckedMessage(2, 7, 1001).matches(message.bytes()));
    CHECK_FALSE(CheckedMessage(1, 8, 1001).matches(message.bytes()));
    std::vector<std::byte> damaged = message.bytes();
    damaged.back() ^= std::byte{1};
    CHECK_FALSE(message.matches(damaged));

    const ConstBytes tail = ConstBytes(message.bytes()).subspan(256);
    CHECK(message.matchesAt(256, tail));
    CHECK_FALSE(message.matchesAt(0, tail));
    CHECK_FALSE(message.matchesAt(257, tail));
    CHECK_FALSE(message.matches(ConstBytes(message.bytes()).first(1000)));
    CHECK(CheckedMessage(0, 0, 0).matches({}));
}

TEST_CASE("An error keeps its cause when a probe's guard adds advice", "[host]") {
    onEveryRank([](Communicator& world) {
        const auto cause = causeThrownBy([&] {
            guardProbe(world, "direct", {0},
                       [] { throw Error(ExitCode::RunFailed, "late", ErrorCause::MessageTimeout); });
        });
        expect(cause == ErrorCause::MessageTimeout, "the same cause");
    });
}

TEST_CASE("Only device buffers that go to MPI are kept for it", "[choice]") {
    using enum TransportKind;
    CHECK(mpiMapsBuffers({Direct}, false, Side::Device));
    CHECK(mpiMapsBuffers({Rma}, false, Side::Device));
    CHECK(mpiMapsBuffers({Peer, Direct}, false, Side::Device));
    CHECK_FALSE(mpiMapsBuffers({Peer, Staged}, false, Side::Device));
    CHECK_FALSE(mpiMapsBuffers({Direct}, true, Side::Device));
    CHECK_FALSE(mpiMapsBuffers({Direct}, false, Side::Host));
}

TEST_CASE("Memory that one rank cannot map is replaced, and its place stays taken", "[host]") {
    if (ranksAreThreads()) {
        return;
    }
    onEveryRank([](Communicator& world) {
        const int next = (world.rank() + 1) % world.size();
        std::vector<std::weak_ptr<std::byte>> offered;
        std::size_t refusals = 2;
        const auto share = [&] {
            SharedMemory segments(world.size());
            offered.emplace_back(segments[world.rank()] = std::make_shared<std::byte>());
            if (world.rank() != 1 || offered.size() > refusals) {
                segments[next] = std::make_shared<std::byte>();
            }
            return segments;
        };
        expect(shareInFreshPlace(world, {next}, share)[next] != nullptr, "the peer's memory");
        expect(offered.size() == 3, "three attempts on every rank");
        expect(!offered[0].expired() && !offered[1].expired() && offered[2].expired(),
               "refused memory to stay");
        refusals = 1000;
        expect(causeThrownBy([&] { shareInFreshPlace(world, {next}, share); }) == ErrorCause::Other,
               "it to give up");
    });
}

TEST_CASE("A host access to device memory is noted and survived", "[choice]") {
    // To the host, device memory looks like this: a reserved range without access rights.
    constexpr std::size_t kBytes = 1 << 16;
    void* range = mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(range != MAP_FAILED);
    for (int probe = 0; probe < 2; ++probe) {
        const HostAccessGuard guard(Bytes(static_cast<std::byte*>(range), kBytes).subspan(100));
        CHECK_FALSE(HostAccessGuard::wasTouched());
        static_cast<volatile char*>(range)[5000] = 1;
        CHECK(HostAccessGuard::wasTouched());
    }
    munmap(range, kBytes);
}

}  // namespace lockstep::test
