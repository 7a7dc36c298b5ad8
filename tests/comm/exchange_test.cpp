// One suite for every transport, on host and device buffers.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "comm/probe/probe.hpp"
#include "tests/comm/harness.hpp"
#include "tests/comm/traffic.hpp"

namespace lockstep::test {
namespace {

/// From nothing to 100 kB, on either side of MPI's limit for eager messages, and seldom whole words.
std::size_t mixedSizes(int step, int sender, int receiver, int tag) {
    constexpr std::array kSizes{0, 1, 100003, 12, 0, 4096, 20001};
    return kSizes.at((step + 2 * sender + 3 * receiver + tag) % kSizes.size());
}

/// Only `nvshmem` may be missing where it could run.
void skipIfUnavailable(TransportKind kind, Side side) {
    skipWithout(side);
    if (kind != TransportKind::Nvshmem) {
        return;
    }
    std::string failure;
    onEveryRank([&](Communicator& world) { failure = probeTransport({kind}, world, side, 64).failure; });
    if (!failure.empty()) {
        SKIP("nvshmem is unavailable: " << failure);
    }
}

std::vector<TransportKind> kindsFor(Side side) {
    std::vector kinds{TransportKind::Staged, TransportKind::Direct, TransportKind::Peer};
    if (!ranksAreThreads()) {
        kinds.push_back(TransportKind::Rma);
        if (side == Side::Device) {
            kinds.push_back(TransportKind::Nvshmem);
        }
    }
    return kinds;
}

void runSuite(TransportKind kind, Side side) {
    const auto withTraffic = [&](const std::function<void(Communicator&, Traffic&, Transport&)>& body) {
        onEveryRank([&](Communicator& world) {
            Traffic traffic(world, side);
            body(world, traffic, traffic.add({kind}));
        });
    };
    CAPTURE(nameOf(kind));

    SECTION("it passes its probe, alike on all ranks") {
        onEveryRank([&](Communicator& world) {
            const ProbeResult result = probeTransport({kind}, world, side, 50000);
            expect(result.failure.empty(), "no failure, but " + result.failure);
            expect(result.seconds > 0 && world.allGather(result.seconds).front() == result.seconds,
                   "one time");
        });
    }
    SECTION("messages start empty, grow from commit to commit, and shrink") {
        withTraffic([](Communicator&, Traffic& traffic, Transport& transport) {
            traffic.connectAll(transport, 0);
            for (const std::size_t size : {0, 7, 5000, 5500, 700001, 3}) {
                traffic.run(size > 10000 ? 2 : 7,
                            [&](int, int sender, int, int) { return size * (sender == 0 ? 2 : 1); });
            }
        });
    }
    SECTION("one neighbour is on both sides, the second time from a later commit on") {
        withTraffic([](Communicator&, Traffic& traffic, Transport& transport) {
            for (const int tag : {0, 1}) {
                traffic.connectAll(transport, tag);
                traffic.run(8, mixedSizes);
            }
        });
    }
    SECTION("a sender runs ahead on a one-way channel, and other ranks have none") {
        withTraffic([](Communicator& world, Traffic& traffic, Transport& transport) {
            if (world.rank() < 2) {
                traffic.connect(transport, 1 - world.rank(), 0);
            }
            for (const int onlySender : {0, 1}) {
                traffic.run(
                    100, [&](int, int sender, int, int) { return sender == onlySender ? 1000 : 0; }, true);
            }
        });
    }
    SECTION("ranks are delayed at random, with two more transports in use") {
        withTraffic([&](Communicator&, Traffic& traffic, Transport& transport) {
            traffic.connectAll(transport, 0);
            traffic.connectAll(traffic.add({kind}), 2);
            traffic.connectAll(
                traffic.add({kind == TransportKind::Peer ? TransportKind::Staged : TransportKind::Peer}), 4);
            traffic.run(40, mixedSizes, true);
        });
    }
}

}  // namespace

TEST_CASE("Every transport exchanges host buffers", "[host]") {
    runSuite(GENERATE(from_range(kindsFor(Side::Host))), Side::Host);
}

TEST_CASE("Every transport exchanges device buffers", "[device]") {
    const TransportKind kind = GENERATE(from_range(kindsFor(Side::Device)));
    skipIfUnavailable(kind, Side::Device);
    runSuite(kind, Side::Device);
}

TEST_CASE("A rank on the host exchanges with ranks on a GPU", "[device]") {
    skipWithout(Side::Device);
    const TransportSpec spec =
        GENERATE(TransportSpec{TransportKind::Staged}, TransportSpec{TransportKind::Direct},
                 TransportSpec{TransportKind::Peer, TransportKind::Direct});
    CAPTURE(nameOf(spec));
    onEveryRank([&](Communicator& world) {
        const Side side = world.rank() == 0 ? Side::Host : Side::Device;
        const ProbeResult peerAlone = probeTransport({TransportKind::Peer}, world, side, 64);
        expect(!peerAlone.failure.empty(), "peer alone to be refused");
        expect(peerAlone.reachesSomeLinks == (world.size() > 2), "peer to reach the ranks on the GPU");
        Traffic traffic(world, side);
        traffic.connectAll(traffic.add(spec), 0);
        traffic.run(20, mixedSizes, true);
    });
}

TEST_CASE("A probe says why a transport cannot be had", "[host]") {
    onEveryRank([](Communicator& world) {
        const auto failureOf = [&](TransportKind kind) {
            return probeTransport({kind}, world, Side::Host, 64).failure;
        };
        expect(failureOf(TransportKind::Nvshmem).find("GPU") != std::string::npos, "nvshmem to need a GPU");
        expect(
            world.ranksAreThreads() == (failureOf(TransportKind::Rma).find("processes") != std::string::npos),
            "rma to need processes");
    });
}

TEST_CASE("The probe's times", "[.timing]") {
    const Side side = gpu::count() > 0 ? Side::Device : Side::Host;
    onEveryRank([&](Communicator& world) {
        for (const TransportKind kind : kindsFor(side)) {
            const ProbeResult small = probeTransport({kind}, world, side, 1000);
            const ProbeResult large = probeTransport({kind}, world, side, 1000000);
            world.onRoot([&] {
                fmt::print("{:8} 1 kB {:7.1f} us, 1 MB {:7.1f} us {}\n", nameOf(kind), small.seconds * 1e6,
                           large.seconds * 1e6, large.failure);
            });
        }
    });
}

}  // namespace lockstep::test
