#include <fmt/format.h>
#include <malloc.h>

#include <catch2/catch_test_macros.hpp>

#include "app/setup/links.hpp"
#include "app/step/simulation.hpp"
#include "comm/probe/probe.hpp"
#include "kernels/device/gpu_sharing.hpp"
#include "tests/comm/harness.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

struct Usage {
    std::int64_t heap = 0;    ///< Bytes of this process, the MPI library's included.
    std::int64_t device = 0;  ///< Bytes of all processes, including what CUDA IPC keeps alive.
    std::int64_t deviceAllocations = 0;
};

Usage usageOn(Side side) {
    const struct mallinfo2 heap = mallinfo2();
    return {static_cast<std::int64_t>(heap.uordblks + heap.hblkhd),
            side == Side::Device ? static_cast<std::int64_t>(gpu::memoryInUse()) : 0, gpu::allocations()};
}

/// The minimum of each figure, which leaves out what other ranks hold briefly.
Usage floorOf(std::span<const Usage> samples) {
    const auto least = [&](auto member) { return std::ranges::min(samples, {}, member).*member; };
    return {least(&Usage::heap), least(&Usage::device), least(&Usage::deviceAllocations)};
}

/// Compares the middle of the run, when buffers have grown to their sizes, with its end.
void expectFlat(std::span<const Usage> samples, Side side, const std::string& transport) {
    const Usage early = floorOf(samples.subspan(samples.size() / 2, samples.size() / 10));
    const Usage late = floorOf(samples.last(samples.size() / 10));
    const auto expectGrowth = [&](std::int64_t Usage::* member, std::int64_t most, const char* what) {
        const std::int64_t growth = late.*member - early.*member;
        expect(growth <= most,
               fmt::format("{} to grow by at most {} over {}, not by {}", what, most, transport, growth));
    };
    // The limits allow a few buffers to grow, but not a leak at each pair search.
    expectGrowth(&Usage::heap, side == Side::Host ? 128 << 10 : 4 << 20,
                 "the heap");  // CUDA keeps pools there.
    expectGrowth(&Usage::device, 4 << 20, "GPU memory");
    expectGrowth(&Usage::deviceAllocations, 10, "the count of GPU allocations");
}

void checkMemoryIsFlat(Side side) {
    skipWithout(side);
    const bool onDevice = side == Side::Device;
    const Options options = test::optionsFrom(
        {"-system", "water", "-atoms", onDevice ? "6000" : "900", "-npme", "1", "-nstlist", "5", "-nsteps",
         onDevice ? "3000" : "600", "-nb", onDevice ? "gpu" : "cpu", "-ntomp", "1"});
    onEveryRank([&](const Communicator& world) {
        const Job job = prepareJob(options, options.run, world);
        int transportsRun = 0;
        for (const TransportTraits& transport : kTransports) {
            const TransportKind kind = transport.kind;
            if (!probeTransport({kind}, *job.world, side, 64).failure.empty()) {
                continue;
            }
            const std::string name(nameOf(kind));
            std::vector<Usage> samples;
            samples.reserve(*options.run.length.steps);
            const auto sample = [&] {
                samples.push_back(usageOn(side));
                return Request::None;
            };
            simulate(job.input.system, job.plan, *job.world, chooseLinks(job, {kind, kind}).transports(),
                     {.observe = [](const StepReport&) {}, .poll = sample});
            expectFlat(samples, side, name);
            ++transportsRun;
        }
        expect(transportsRun >= 2, "staged and peer to run");
    });
}

}  // namespace

TEST_CASE("Host memory is flat over a long run", "[host]") {
    checkMemoryIsFlat(Side::Host);
}

TEST_CASE("GPU memory is flat over a long run", "[device]") {
    checkMemoryIsFlat(Side::Device);
}

}  // namespace lockstep::test
