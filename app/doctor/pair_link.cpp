#include "app/doctor/pair_link.hpp"

#include <algorithm>

#include "comm/probe/checked_message.hpp"
#include "comm/probe/guard.hpp"
#include "comm/probe/probe.hpp"
#include "comm/probe/timed_loops.hpp"
#include "comm/ranks/shared_memory.hpp"

namespace lockstep::doctor {
namespace {

constexpr int kBatches = 6;  ///< The first warms up.
/// Timed messages are slices of one payload, each starting this many bytes after the last. So they all
/// differ, and all are aligned.
constexpr std::size_t kShift = 256;

std::size_t messagesInBatch(std::size_t bytes) {
    constexpr std::size_t kBatchBytes = std::size_t{8} << 20U;
    return std::clamp<std::size_t>(kBatchBytes / bytes, 2, 16);
}

/// `count` slices of `memory`, of `bytes` each, that start `stride` bytes apart.
template <class Span>
std::vector<Span> slicesOf(Span memory, std::size_t count, std::size_t stride, std::size_t bytes) {
    std::vector<Span> slices(count);
    for (std::size_t index = 0; index < count; ++index) {
        slices[index] = memory.subspan(index * stride, bytes);
    }
    return slices;
}

double medianOfBatches(const std::function<double()>& batch) {
    std::vector<double> seconds(kBatches);
    std::ranges::generate(seconds, batch);
    std::sort(seconds.begin() + 1, seconds.end());
    return seconds[kBatches / 2];
}

}  // namespace

PairLink::PairLink(const Communicator& world, Side side, TransportKind kind,
                   const std::vector<RankPair>& pairs, int channels, std::size_t mostBytes)
    : world_(world),
      name_(nameOf(kind)),
      stream_(side),
      mpiMapsBuffers_(mpiMapsBuffers({kind}, world.ranksAreThreads(), side)) {
    for (const RankPair& pair : pairs) {
        if (pair.first == world.rank() || pair.second == world.rank()) {
            isFirst_ = pair.first == world.rank();
            peer_ = isFirst_ ? pair.second : pair.first;
        }
    }
    guardProbe(world, name_, {}, [&] {
        transport_ = makeTransport({kind}, world);
        for (int tag = 0; peer_ >= 0 && tag < channels; ++tag) {
            channels_.push_back(transport_->connect(peer_, tag, stream_));
            channels_.back()->reserve(mostBytes, mostBytes);
        }
        transport_->commit();
    });
}

PairLink::~PairLink() {
    if (mpiMapsBuffers_) {
        for (Buffer<std::byte>& buffer : buffers_) {
            keepUntilMpiEnds(std::move(buffer));
        }
    }
}

LinkResult PairLink::guarded(const std::function<LinkResult()>& action) const {
    LinkResult result;
    if (peer_ >= 0) {
        guardProbe(world_, name_, {peer_}, [&] { result = action(); });
    }
    return result;
}

LinkResult PairLink::check(std::size_t bytes) {
    return guarded([&] {
        const std::size_t count = 2 * channels_.size();
        for (std::size_t buffer = 0; buffer < count; ++buffer) {
            buffers_.emplace_back(stream_, bytes);
        }
        const LinkResult fresh = checkOnce(std::span(buffers_).last(count));
        const LinkResult reused = checkOnce(std::span(buffers_).last(count));
        return LinkResult{fresh.checked + reused.checked, fresh.wrongData || reused.wrongData};
    });
}

/// Each channel has two of the `buffers`: one to send from, and one to receive into.
LinkResult PairLink::checkOnce(std::span<const Buffer<std::byte>> buffers) {
    const std::size_t bytes = buffers.front().size();
    for (std::size_t index = 0; index < channels_.size(); ++index) {
        const CheckedMessage payload(world_.rank(), serial_ + index, bytes);
        stream_.copy(buffers[2 * index].data(), payload.bytes().data(), bytes);
        stream_.synchronize();
    }
    for (std::size_t index = 0; index < channels_.size(); ++index) {
        channels_[index]->startReceive(buffers[2 * index + 1].span());
        channels_[index]->startSend(buffers[2 * index].span());
    }
    for (const auto& channel : channels_) {
        channel->finishReceive();
        channel->finishSend();
    }
    waitForStream(world_, stream_);
    LinkResult result;
    for (std::size_t index = 0; index < channels_.size(); ++index, ++result.checked) {
        result.wrongData |=
            !CheckedMessage(peer_, serial_++, bytes).matches(buffers[2 * index + 1].fetch(stream_));
    }
    return result;
}

LinkResult PairLink::time(std::size_t bytes) {
    return guarded([&] { return isFirst_ ? ping(bytes) : pong(bytes); });
}

LinkResult PairLink::ping(std::size_t bytes) {
    const std::size_t messages = messagesInBatch(bytes);
    const std::size_t slot = (bytes / kShift + 1) * kShift;
    const CheckedMessage payload(world_.rank(), serial_++, bytes + kBatches * messages * kShift);
    const ConstBytes source = buffers_.emplace_back(stream_, payload.bytes()).span();
    const Buffer<std::byte>& returned = buffers_.emplace_back(stream_, messages * slot);
    const std::vector<Bytes> replies = slicesOf(returned.span(), messages, slot, bytes);
    LinkResult result;
    std::size_t start = 0;
    result.seconds = medianOfBatches([&] {
        const std::vector<ConstBytes> pings = slicesOf(source.subspan(start), messages, kShift, bytes);
        const double seconds = timePings(world_, *channels_.front(), stream_, pings, replies);
        const std::vector<std::byte> got = returned.fetch(stream_);
        for (const ConstBytes reply : slicesOf<ConstBytes>(got, messages, slot, bytes)) {
            result.wrongData |= !payload.matchesAt(start, reply);
            result.checked += 2;
            start += kShift;
        }
        return seconds / static_cast<double>(2 * messages);
    });
    return result;
}

LinkResult PairLink::pong(std::size_t bytes) {
    ++serial_;
    const Bytes buffer = buffers_.emplace_back(stream_, bytes).span();
    returnPings(world_, *channels_.front(), stream_, buffer, kBatches * messagesInBatch(bytes));
    return {};
}

LinkResult timePeerCopy(const Communicator& world, Side side, RankPair pair, std::size_t bytes) {
    const bool sends = world.rank() == pair.first;
    const bool receives = world.rank() == pair.second;
    SharedMemory memory;
    guardProbe(world, kPeerCopy, {}, [&] {
        memory = shareMemory(world, side, receives ? bytes : 0,
                             sends ? std::vector{pair.second} : std::vector<int>{});
    });
    const Stream stream(side);
    const std::size_t messages = messagesInBatch(bytes);
    const CheckedMessage payload(pair.first, bytes,
                                 sends || receives ? bytes + kBatches * messages * kShift : 0);
    LinkResult result;
    if (sends) {
        guardProbe(world, kPeerCopy, {pair.second}, [&] {
            const Buffer<std::byte> source(stream, payload.bytes());
            ConstBytes unsent = source.span();
            result.seconds = medianOfBatches([&] {
                const std::vector<ConstBytes> batch =
                    slicesOf(unsent.subspan(kShift), messages, kShift, bytes);
                unsent = unsent.subspan(messages * kShift);
                return timeCopies(stream, batch, memory[pair.second].get()) / static_cast<double>(messages);
            });
            memory.clear();  // Before the owner frees it.
        });
    }
    world.barrier();
    if (receives) {
        std::vector<std::byte> got(bytes);
        stream.copy(got.data(), memory[pair.second].get(), bytes);
        stream.synchronize();
        result = {.checked = 1, .wrongData = !payload.matchesAt(payload.bytes().size() - bytes, got)};
    }
    return result;
}

}  // namespace lockstep::doctor
