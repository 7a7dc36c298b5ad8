#include "comm/probe/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>

#include "comm/probe/cuda_claim.hpp"
#include "comm/probe/guard.hpp"
#include "comm/probe/host_access_guard.hpp"
#include "comm/transport/peer_reach.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {
namespace {

// MPI copies a short message itself, where the guard sees it. A long one it may leave to the operating
// system, and abort when that fails. So a short one goes first.
constexpr std::size_t kShortMessage = 64;

/// In rising order of how much they explain.
enum class Outcome { Sound, WrongData, NotCudaAware };

struct Trial {
    Outcome outcome = Outcome::Sound;
    double seconds = HUGE_VAL;
};

std::vector<std::byte> payloadOf(int rank, std::size_t bytes) {
    std::vector<std::byte> payload(bytes);
    for (std::size_t index = 0; index < bytes; ++index) {
        payload[index] = static_cast<std::byte>(1 + (index + rank) % 251);
    }
    return payload;
}

/// A rank's channels to the ranks before and after it.
class Ring {
public:
    /// The ring's links fall into this many turns, in each of which a rank has at most one.
    static constexpr int kTurns = 3;

    Ring(const TransportSpec& spec, const Communicator& world, Side side, std::size_t bytes)
        : world_(world), name_(nameOf(spec)), stream_(side) {
        guardProbe(world, name_, {}, [&] {
            transport_ = makeTransport(spec, world);
            for (const int step : {world.size() - 1, 1}) {
                // Two ranks are each other's neighbour on both sides, and need one channel.
                if (const int peer = (world.rank() + step) % world.size(); !channels_.contains(peer)) {
                    channels_[peer] = transport_->connect(peer, 0, stream_);
                    channels_[peer]->reserve(bytes, bytes);
                }
            }
            transport_->commit();
        });
    }

    /// Uses the links of one `turn`, or all.
    Trial measure(std::size_t bytes, int rounds, std::optional<int> turn = {}) {
        std::vector<int> peers;
        for (const auto& [peer, channel] : channels_) {
            const int ownTurn = std::abs(peer - world_.rank()) == 1 ? std::min(peer, world_.rank()) % 2 : 2;
            if (turn.value_or(ownTurn) == ownTurn) {
                peers.push_back(peer);
            }
        }
        Trial trial;
        if (!peers.empty()) {
            guardProbe(world_, name_, peers, [&] { trial = measureWith(peers, bytes, rounds); });
        }
        return trial;
    }

private:
    Trial measureWith(const std::vector<int>& peers, std::size_t bytes, int rounds) {
        // One allocation, for the guard: what this rank sends, then room for each peer's message.
        std::vector<std::byte> contents = payloadOf(world_.rank(), bytes);
        std::vector<std::byte> expected = contents;
        for (const int peer : peers) {
            std::ranges::copy(payloadOf(peer, bytes), std::back_inserter(expected));
        }
        contents.resize(expected.size());
        const Buffer<std::byte> buffer(stream_, contents);
        std::optional<HostAccessGuard> guard;
        if (stream_.onDevice() && !world_.ranksAreThreads()) {
            guard.emplace(buffer.span());
        }
        Trial trial;
        for (int round = 0; round < rounds; ++round) {
            trial.seconds = std::min(trial.seconds, timeExchanges(peers, buffer.span(), bytes));
        }
        if (guard && HostAccessGuard::wasTouched()) {
            trial.outcome = Outcome::NotCudaAware;
        } else if (buffer.fetch(stream_) != expected) {
            trial.outcome = Outcome::WrongData;
        }
        return trial;
    }

    /// Times several in a row, because a run does not wait for the GPU after each either.
    double timeExchanges(const std::vector<int>& peers, Bytes memory, std::size_t bytes) {
        constexpr int kExchanges = 4;
        const auto start = std::chrono::steady_clock::now();
        for (int exchange = 0; exchange < kExchanges; ++exchange) {
            for (std::size_t link = 0; link < peers.size(); ++link) {
                channels_[peers[link]]->startReceive(memory.subspan((1 + link) * bytes, bytes));
                channels_[peers[link]]->startSend(memory.first(bytes));
            }
            for (const int peer : peers) {
                channels_[peer]->finishReceive();
                channels_[peer]->finishSend();
            }
        }
        Event exchanged;
        exchanged.record(stream_);
        world_.waitUntil([&] { return exchanged.hasHappened(); }, "its GPU");
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / kExchanges;
    }

    const Communicator& world_;
    std::string name_;
    Stream stream_;
    std::unique_ptr<Transport> transport_;
    std::map<int, std::unique_ptr<Channel>> channels_;  ///< By peer.
};

ProbeResult verdictOn(const std::vector<Trial>& trials, std::size_t bytes) {
    const auto worst = std::ranges::max_element(trials, {}, &Trial::outcome);
    switch (worst->outcome) {
        case Outcome::NotCudaAware:
            return {fmt::format(
                "{} read a device buffer as host memory, so it is not CUDA-aware as built or set up. {}",
                Communicator::library(), howToMakeCudaAware(Communicator::library()))};
        case Outcome::WrongData:
            return {.failure = fmt::format("rank {} received wrong data in a message of {} bytes",
                                           worst - trials.begin(), bytes),
                    .wrongData = true};
        default:
            return {.seconds = std::ranges::max(trials, {}, &Trial::seconds).seconds};
    }
}

ProbeResult tryOut(const TransportSpec& spec, const Communicator& world, Side side, std::size_t bytes) {
    constexpr int kRounds = 4;
    try {
        Ring ring(spec, world, side, std::max(bytes, kShortMessage));
        // Pair by pair at first, so that a link that hangs holds up no other and can be named.
        for (int turn = 0; turn < Ring::kTurns; ++turn) {
            ProbeResult result =
                verdictOn(world.allGather(ring.measure(kShortMessage, 1, turn)), kShortMessage);
            if (!result.failure.empty()) {
                return result;
            }
        }
        return verdictOn(world.allGather(ring.measure(bytes, kRounds)), bytes);
    } catch (const CollectiveError& error) {
        return {error.what()};
    }
}

/// Looks at every pair of ranks, because any two may become neighbours.
ProbeResult checkPeerReach(const Communicator& world, const std::vector<Side>& sides) {
    const PeerReach reach(world, sides[world.rank()] == Side::Device);
    std::string firstObstacle;
    bool anyInReach = false;
    for (int second = 1; second < world.size(); ++second) {
        for (int first = 0; first < second; ++first) {
            const std::string obstacle =
                reach.obstacleBetween({first, sides[first]}, {second, sides[second]});
            anyInReach = anyInReach || obstacle.empty();
            firstObstacle = firstObstacle.empty() ? obstacle : firstObstacle;
        }
    }
    return {.failure = firstObstacle,
            .reachesSomeLinks = anyInReach && !firstObstacle.empty(),
            .spansNodes = world.ranksOnNode() < world.size()};
}

/// What makes trying `spec` pointless or unsafe.
ProbeResult checkBeforehand(const TransportSpec& spec, const Communicator& world, Side side) {
    const std::vector<Side> sides = world.allGather(side);
    const auto onDevice = std::ranges::count(sides, Side::Device);
    if (spec.kind == TransportKind::Peer && !spec.fallback) {
        return checkPeerReach(world, sides);
    }
    if (spec.kind == TransportKind::Nvshmem && onDevice < world.size()) {
        return {"it moves only buffers that are on a GPU"};
    }
    if (spec.kind == TransportKind::Rma && onDevice > 0 && !world.ranksAreThreads()) {
        // The guard does not cover a window, so an MPI without CUDA support must be found out before.
        return tryOut({TransportKind::Direct}, world, side, kShortMessage);
    }
    return {};
}

}  // namespace

ProbeResult probeTransport(const TransportSpec& spec, const Communicator& world, Side side,
                           std::size_t bytes) {
    const ProbeResult beforehand = checkBeforehand(spec, world, side);
    // Ranks may differ in how much they would send.
    return beforehand.failure.empty() ? tryOut(spec, world, side, std::ranges::max(world.allGather(bytes)))
                                      : beforehand;
}

}  // namespace lockstep
