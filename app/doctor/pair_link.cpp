#include "app/doctor/pair_link.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "comm/probe/guard.hpp"
#include "comm/ranks/shared_memory.hpp"

namespace lockstep::doctor {
namespace {

constexpr int kBatches = 6;  ///< The first warms up.
/// Timed messages are windows into one payload, each this much further on. So they all differ and are
/// aligned.
constexpr std::size_t kShift = 256;

std::vector<std::byte> payloadOf(int sender, std::uint64_t serial, std::size_t bytes) {
    std::vector<std::byte> payload(bytes + sizeof serial);
    std::uint64_t state = (serial << 20U) + sender;
    for (std::size_t offset = 0; offset < bytes; offset += sizeof state) {
        state = state * 6364136223846793005U + 1442695040888963407U;  // Knuth's linear congruence.
        const std::uint64_t word = state ^ (state >> 32U);
        std::memcpy(&payload[offset], &word, sizeof word);
    }
    payload.resize(bytes);
    return payload;
}

bool areEqual(const std::byte* first, const std::byte* second, std::size_t bytes) {
    return std::memcmp(first, second, bytes) == 0;
}

std::size_t messagesInBatch(std::size_t bytes) {
    constexpr std::size_t kBatchBytes = std::size_t{8} << 20U;
    return std::clamp<std::size_t>(kBatchBytes / bytes, 2, 16);
}

/// Unlike `Stream::synchronize`, this keeps MPI moving.
void drain(const Communicator& world, const Stream& stream) {
    Event drained;
    drained.record(stream);
    world.waitUntil([&] { return drained.hasHappened(); }, "its GPU");
}

double secondsOf(const std::function<void()>& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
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
    : world_(world), name_(nameOf(kind)), stream_(side) {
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

Exchange PairLink::guarded(const std::function<Exchange()>& action) const {
    Exchange exchange;
    if (peer_ >= 0) {
        guardProbe(world_, name_, {peer_}, [&] { exchange = action(); });
    }
    return exchange;
}

Exchange PairLink::check(std::size_t bytes) {
    return guarded([&] {
        const std::size_t count = 2 * channels_.size();
        for (std::size_t buffer = 0; buffer < count; ++buffer) {
            buffers_.emplace_back(stream_, bytes);
        }
        const Exchange fresh = checkOnce(std::span(buffers_).last(count));
        const Exchange reused = checkOnce(std::span(buffers_).last(count));
        return Exchange{fresh.checked + reused.checked, fresh.wrongData || reused.wrongData};
    });
}

/// Each channel has two of the `buffers`: one to send from, and one to receive into.
Exchange PairLink::checkOnce(std::span<const Buffer<std::byte>> buffers) {
    const std::size_t bytes = buffers.front().size();
    for (std::size_t index = 0; index < channels_.size(); ++index) {
        const std::vector<std::byte> payload = payloadOf(world_.rank(), serial_ + index, bytes);
        stream_.copy(buffers[2 * index].data(), payload.data(), bytes);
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
    drain(world_, stream_);
    Exchange exchange;
    for (std::size_t index = 0; index < channels_.size(); ++index, ++exchange.checked) {
        exchange.wrongData |= !areEqual(buffers[2 * index + 1].fetch(stream_).data(),
                                        payloadOf(peer_, serial_++, bytes).data(), bytes);
    }
    return exchange;
}

Exchange PairLink::time(std::size_t bytes) {
    return guarded([&] { return isFirst_ ? serve(bytes) : echo(bytes); });
}

Exchange PairLink::serve(std::size_t bytes) {
    const std::size_t messages = messagesInBatch(bytes);
    const std::size_t slot = (bytes / kShift + 1) * kShift;
    const std::vector<std::byte> payload =
        payloadOf(world_.rank(), serial_++, bytes + kBatches * messages * kShift);
    const Bytes source = buffers_.emplace_back(stream_, payload).span();
    const Buffer<std::byte>& returned = buffers_.emplace_back(stream_, messages * slot);
    Channel& channel = *channels_.front();
    Exchange exchange;
    std::size_t start = 0;
    const auto sendBatch = [&] {
        for (std::size_t message = 0; message < messages; ++message) {
            channel.startReceive(returned.span().subspan(message * slot, bytes));
            channel.startSend(source.subspan(start + message * kShift, bytes));
            channel.finishSend();
            channel.finishReceive();
        }
        drain(world_, stream_);
    };
    exchange.seconds = medianOfBatches([&] {
        const double seconds = secondsOf(sendBatch);
        const std::vector<std::byte> got = returned.fetch(stream_);
        for (std::size_t message = 0; message < messages; ++message, start += kShift) {
            exchange.wrongData |= !areEqual(&got[message * slot], &payload[start], bytes);
            exchange.checked += 2;
        }
        return seconds / static_cast<double>(2 * messages);
    });
    return exchange;
}

Exchange PairLink::echo(std::size_t bytes) {
    ++serial_;
    const Bytes message = buffers_.emplace_back(stream_, bytes).span();
    Channel& channel = *channels_.front();
    for (std::size_t count = 0; count < kBatches * messagesInBatch(bytes); ++count) {
        channel.startReceive(message);
        channel.finishReceive();
        channel.startSend(message);
        channel.finishSend();
    }
    drain(world_, stream_);
    return {};
}

Exchange timePeerCopy(const Communicator& world, Side side, RankPair pair, std::size_t bytes) {
    const bool sends = world.rank() == pair.first;
    const bool receives = world.rank() == pair.second;
    SharedMemory memory;
    guardProbe(world, kPeerCopy, {}, [&] {
        memory = shareMemory(world, side, receives ? bytes : 0,
                             sends ? std::vector{pair.second} : std::vector<int>{});
    });
    const Stream stream(side);
    const std::size_t messages = messagesInBatch(bytes);
    const std::vector<std::byte> payload =
        payloadOf(pair.first, bytes, sends || receives ? bytes + kBatches * messages * kShift : 0);
    Exchange exchange;
    if (sends) {
        guardProbe(world, kPeerCopy, {pair.second}, [&] {
            const Buffer<std::byte> source(stream, payload);
            std::size_t start = 0;
            const auto copyBatch = [&] {
                for (std::size_t message = 0; message < messages; ++message) {
                    start += kShift;
                    stream.copy(memory[pair.second].get(), source.data() + start, bytes);
                    stream.synchronize();
                }
            };
            exchange.seconds =
                medianOfBatches([&] { return secondsOf(copyBatch) / static_cast<double>(messages); });
            memory.clear();  // Before the owner frees it.
        });
    }
    world.barrier();
    if (receives) {
        std::vector<std::byte> got(bytes);
        stream.copy(got.data(), memory[pair.second].get(), bytes);
        stream.synchronize();
        exchange = {.checked = 1,
                    .wrongData = !areEqual(got.data(), &payload[payload.size() - bytes], bytes)};
    }
    return exchange;
}

}  // namespace lockstep::doctor
