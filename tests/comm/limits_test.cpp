#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "kernels/device/buffer.hpp"
#include "tests/comm/harness.hpp"

namespace lockstep::test {

TEST_CASE("A lack of GPU memory says what to do, and leaves the GPU usable", "[device]") {
    skipWithout(Side::Device);
    onEveryRank([](Communicator& /*world*/) {
        std::string message;
        try {
            const Buffer<std::byte> huge(Memory::Device, std::size_t{1} << 42U);
        } catch (const Error& error) {
            message = error.what();
        }
        expect(message.find("4194304 MiB: out of memory. Use more GPUs") != std::string::npos,
               fmt::format("the size and advice, not '{}'", message));
        gpu::checkLaunch();
        const Stream stream(Side::Device);
        expect(Buffer<int>(stream, std::vector{7}).fetch(stream).front() == 7, "a small buffer to work");
    });
}

// Hidden, because it takes 7 GB: mpirun -n 2 comm_tests [large]
TEST_CASE("A gather may hold more bytes than MPI can count", "[.large]") {
    onEveryRank([](Communicator& world) {
        const auto valueAt = [](int rank, std::size_t index) { return 2 * index + rank; };
        std::vector<std::size_t> mine(140'000'000);
        std::ranges::generate(
            mine, [&, index = std::size_t{0}]() mutable { return valueAt(world.rank(), index++); });
        world.setTimeout(300);
        const auto all = world.gatherVectorsOnRoot(mine);
        std::size_t right = 0;
        for (int rank = 0; rank < std::ssize(all); ++rank) {
            for (std::size_t index = 0; index < all[rank].size(); ++index) {
                right += all[rank][index] == valueAt(rank, index) ? 1 : 0;
            }
        }
        expect(right == (world.rank() == 0 ? world.size() * mine.size() : 0), "every value");
    });
}

}  // namespace lockstep::test
