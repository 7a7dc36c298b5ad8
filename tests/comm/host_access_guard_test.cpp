#include "comm/probe/host_access_guard.hpp"

#include <sys/mman.h>

#include <catch2/catch_test_macros.hpp>

namespace lockstep {

TEST_CASE("A host access to device memory is noted and survived", "[choice]") {
    // To the host, device memory is such a range: reserved, without any rights.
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

}  // namespace lockstep
