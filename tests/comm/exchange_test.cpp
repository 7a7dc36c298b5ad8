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

/// Skips only a transport whose library is optional. Any other must work.
void skipIfUnavailable(TransportKind kind, Side side) {
    skipWithout(side);
    if (!traitsOf(kind).needsOptionalLibrary) {
        return;
    }
    std::string failure;
    onEveryRank([&](Communicator& world) { failure = probeTransport({kind}, world, side, 64).failure; });
    if (!failure.empty()) {
        SKIP(nameOf(kind) << " is unavailable: " << failure);
    }
}

/// The transports of the table that these ranks can use with buffers on `side`.
std::vector<TransportKind> kindsFor(Side side) {
    std::vector<TransportKind> kinds;
    for (const TransportTraits& transport : kTransports) {
        if (!(transport.needsProcesses && ranksAreThreads()) && !(transport.needsGpu && side == Side::Host)) {
            kinds.push_back(transport.kind);
        }
    }
    return kinds;
}

/// Rank 1 sends only after rank 0's receive has timed out.
void expectMessageTimeout(Communicator& world, TransportKind kind) {
    const auto group = world.split(0);
    const Stream stream(Side::Host);
    std::vector<std::byte> buffer(100);
    const auto transport = makeTransport({kind}, *group);
    const auto channel = world.rank() < 2 ? transport->connect(1 - world.rank(), 0, stream) : nullptr;
    if (channel) {
        channel->reserve(buffer.size(), buffer.size());
    }
    transport->commit();
    if (world.rank() == 0) {
        channel->startReceive(buffer);
        group->setTimeout(0.02);
        expect(causeThrownBy([&] { channel->finishReceive(); }) == ErrorCause::MessageTimeout,
               "MessageTimeout");
        group->setTimeout(world.timeout());
    }
    world.barrier();
    if (world.rank() == 0) {
        channel->finishReceive();
    } else if (world.rank() == 1) {
        channel->startSend(buffer);
        channel->finishSend();
    }
    world.barrier();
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
            expect(result.seconds > 0 && world.broadcast(result.seconds) == result.seconds, "one time");
        });
    }
    SECTION("messages start empty, grow from commit to commit, and shrink") {
        withTraffic([](Communicator&, Traffic& traffic, Transport& transport) {
            traffic.connectAll(transport, 0);
            for (const std::size_t size : {0, 7, 5000, 5500, 700001, 1300003, 3}) {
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
    const TransportKind kind = GENERATE(from_range(kindsFor(Side::Host)));
    skipIfUnavailable(kind, Side::Host);
    runSuite(kind, Side::Host);
}

TEST_CASE("On every transport, a receive that times out has the cause MessageTimeout", "[host]") {
    const TransportKind kind = GENERATE(from_range(kindsFor(Side::Host)));
    CAPTURE(nameOf(kind));
    skipIfUnavailable(kind, Side::Host);
    onEveryRank([&](Communicator& world) { expectMessageTimeout(world, kind); });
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

TEST_CASE("A probe says why a transport is unavailable", "[host]") {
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
