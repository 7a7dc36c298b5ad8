// The checked message and the guards. exchange_test.cpp runs the probe itself.

#include <sys/mman.h>

#include <catch2/catch_test_macros.hpp>

#include "comm/probe/checked_message.hpp"
#include "comm/probe/guard.hpp"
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
