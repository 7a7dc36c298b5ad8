#include "comm/probe/probe.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>

#include "comm/probe/checked_message.hpp"
#include "comm/probe/guard.hpp"
#include "comm/probe/timed_loops.hpp"
#include "comm/ranks/mpi_session.hpp"
#include "comm/transport/peer_reach.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {
namespace {

/// The size of the first message. MPI copies a short one itself, where `HostAccessGuard` sees it. It may
/// leave a long one to the operating system, and abort when that fails.
constexpr std::size_t kShortMessage = 64;

/// If ranks differ, the last in this order is reported, because it explains the earlier ones.
enum class Outcome { Passed, WrongData, NotCudaAware };

struct RankResult {
    Outcome outcome = Outcome::Passed;
    double seconds = HUGE_VAL;
};

/// A rank's channels to the ranks before and after it.
class Ring {
public:
    /// The ring's links are split into this many groups, so that a rank has at most one link in each.
    static constexpr int kLinkGroups = 3;

    Ring(const TransportSpec& spec, const Communicator& world, Side side, std::size_t bytes)
        : world_(world),
          name_(nameOf(spec)),
          stream_(side),
          mpiMapsBuffers_(mpiMapsBuffers(spec, world.ranksAreThreads(), side)) {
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

    Ring(const Ring&) = delete;
    Ring& operator=(const Ring&) = delete;

    ~Ring() {
        if (mpiMapsBuffers_) {
            for (Buffer<std::byte>& buffer : buffers_) {
                keepUntilMpiEnds(std::move(buffer));
            }
        }
    }

    /// Checks and times the links of one `group`, or all.
    RankResult measure(std::size_t bytes, int rounds, std::optional<int> group = {}) {
        std::vector<int> peers;
        for (const auto& [peer, channel] : channels_) {
            const int ownGroup = std::abs(peer - world_.rank()) == 1 ? std::min(peer, world_.rank()) % 2 : 2;
            if (group.value_or(ownGroup) == ownGroup) {
                peers.push_back(peer);
            }
        }
        RankResult result;
        if (!peers.empty()) {
            guardProbe(world_, name_, peers, [&] { result = measureWith(peers, bytes, rounds); });
        }
        return result;
    }

private:
    RankResult measureWith(const std::vector<int>& peers, std::size_t bytes, int rounds) {
        // One allocation, for the guard: what this rank sends, then room for each peer's message.
        const CheckedMessage own(world_.rank(), 0, bytes);
        std::vector<std::byte> contents = own.bytes();
        contents.resize((1 + peers.size()) * bytes);
        const Buffer<std::byte>& buffer = buffers_.emplace_back(stream_, contents);
        std::optional<HostAccessGuard> guard;
        if (stream_.onDevice() && !world_.ranksAreThreads()) {
            guard.emplace(buffer.span());
        }
        RankResult result;
        for (int round = 0; round < rounds; ++round) {
            result.seconds = std::min(result.seconds, timeExchanges(peers, buffer.span(), bytes));
        }
        if (guard && HostAccessGuard::wasTouched()) {
            result.outcome = Outcome::NotCudaAware;
            return result;
        }
        contents = buffer.fetch(stream_);
        bool isIntact = own.matches(ConstBytes(contents).first(bytes));
        for (std::size_t link = 0; link < peers.size(); ++link) {
            const ConstBytes received = ConstBytes(contents).subspan((1 + link) * bytes, bytes);
            isIntact = isIntact && CheckedMessage(peers[link], 0, bytes).matches(received);
        }
        result.outcome = isIntact ? Outcome::Passed : Outcome::WrongData;
        return result;
    }

    /// The mean time of several exchanges in a row. Like a run, it does not wait for the GPU between them.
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
        waitForStream(world_, stream_);
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / kExchanges;
    }

    const Communicator& world_;
    std::string name_;
    Stream stream_;
    bool mpiMapsBuffers_;
    std::vector<Buffer<std::byte>> buffers_;
    std::unique_ptr<Transport> transport_;
    std::map<int, std::unique_ptr<Channel>> channels_;  ///< By peer.
};

ProbeResult combine(const std::vector<RankResult>& results, std::size_t bytes) {
    const auto worst = std::ranges::max_element(results, {}, &RankResult::outcome);
    switch (worst->outcome) {
        case Outcome::NotCudaAware:
            return {fmt::format(
                "{} read a device buffer as host memory, so it is not CUDA-aware as built or set up. {}",
                Communicator::library(), howToMakeCudaAware(Communicator::library()))};
        case Outcome::WrongData:
            return {.failure = fmt::format("rank {} received wrong data in a message of {} bytes",
                                           worst - results.begin(), bytes),
                    .wrongData = true};
        default:
            return {.seconds = std::ranges::max(results, {}, &RankResult::seconds).seconds};
    }
}

ProbeResult runProbe(const TransportSpec& spec, const Communicator& world, Side side, std::size_t bytes) {
    constexpr int kRounds = 4;
    try {
        Ring ring(spec, world, side, std::max(bytes, kShortMessage));
        // One link a rank at first, so that a link that hangs blocks no other, and the diagnosis can name it.
        for (int group = 0; group < Ring::kLinkGroups; ++group) {
            ProbeResult result =
                combine(world.allGather(ring.measure(kShortMessage, 1, group)), kShortMessage);
            if (!result.failure.empty()) {
                return result;
            }
        }
        return combine(world.allGather(ring.measure(bytes, kRounds)), bytes);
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

/// Checks the needs in the transport's traits. Trying it without them would be pointless or unsafe.
ProbeResult checkNeeds(const TransportSpec& spec, const Communicator& world, Side side) {
    const std::vector<Side> sides = world.allGather(side);
    const auto onDevice = std::ranges::count(sides, Side::Device);
    const TransportTraits& traits = traitsOf(spec.kind);
    if (traits.needsGpu && onDevice < world.size()) {
        return {"it moves only buffers that are on a GPU"};
    }
    if (traits.needsPeerAccess && !spec.fallback) {
        if (ProbeResult reach = checkPeerReach(world, sides); !reach.failure.empty()) {
            return reach;
        }
    }
    if (spec.kind == TransportKind::Direct && world.ranksAreThreads()) {
        // The ring would test only neighbours in rank order.
        return {PeerReach(world, side == Side::Device).obstacleToDirectCopies()};
    }
    if (traits.needsCudaAwareMpi && spec.kind != TransportKind::Direct && onDevice > 0 &&
        !world.ranksAreThreads()) {
        // `HostAccessGuard` covers the probe's buffer and not a transport's own, such as an MPI window. So
        // test MPI with `direct`, which has none.
        return runProbe({TransportKind::Direct}, world, side, kShortMessage);
    }
    return {};
}

}  // namespace

ProbeResult probeTransport(const TransportSpec& spec, const Communicator& world, Side side,
                           std::size_t bytes) {
    const ProbeResult needs = checkNeeds(spec, world, side);
    // Ranks may differ in how much they would send.
    return needs.failure.empty() ? runProbe(spec, world, side, std::ranges::max(world.allGather(bytes)))
                                 : needs;
}

bool mpiMapsBuffers(const TransportSpec& spec, bool ranksAreThreads, Side side) {
    return side == Side::Device && !ranksAreThreads &&
           (traitsOf(spec.kind).needsCudaAwareMpi ||
            (spec.fallback && traitsOf(*spec.fallback).needsCudaAwareMpi));
}

void keepUntilMpiEnds(Buffer<std::byte> buffer) {
    MpiSession::releaseAtEnd(
        [kept = std::make_shared<Buffer<std::byte>>(std::move(buffer))]() mutable { kept.reset(); });
}

std::optional<bool> mpiClaimsCudaSupport() {
    // An extension of Open MPI and of MPICH's family. It is looked up at run time, because mpi.h may not
    // declare it.
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
    return query != nullptr ? std::optional(query() != 0) : std::nullopt;
}

std::string howToMakeCudaAware(const std::string& library) {
    const auto is = [&](const char* name) { return library.find(name) != std::string::npos; };
    std::string remedy = "build MPICH with --with-cuda, or over a UCX that has it";
    if (is("Open MPI")) {
        remedy =
            "load an Open MPI and a UCX that were built with --with-cuda (conda-forge's needs "
            "OMPI_MCA_opal_cuda_support=true)";
    } else if (is("CRAY")) {
        remedy = "set MPICH_GPU_SUPPORT_ENABLED=1 and link Cray's GTL library";
    } else if (is("MVAPICH")) {
        remedy = "set MV2_USE_CUDA=1 with a build of MVAPICH for GPUs";
    } else if (is("Intel")) {
        remedy = "set I_MPI_OFFLOAD=1";
    }
    return "Use -comm peer or staged, or " + remedy + "; scripts/build installs a CUDA-aware MPI";
}

}  // namespace lockstep
