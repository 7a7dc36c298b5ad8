#include "comm/probe/timed_loops.hpp"

#include <chrono>

namespace lockstep {
namespace {

double secondsSince(std::chrono::steady_clock::time_point start) {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

void waitForStream(const Communicator& world, const Stream& stream) {
    Event finished;
    finished.record(stream);
    world.waitUntil([&] { return finished.hasHappened(); }, "its GPU");
}

double timePings(const Communicator& world, Channel& channel, const Stream& stream,
                 std::span<const ConstBytes> pings, std::span<const Bytes> replies) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t index = 0; index < pings.size(); ++index) {
        channel.startReceive(replies[index]);
        channel.startSend(pings[index]);
        channel.finishSend();
        channel.finishReceive();
    }
    waitForStream(world, stream);
    return secondsSince(start);
}

void returnPings(const Communicator& world, Channel& channel, const Stream& stream, Bytes buffer,
                 std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) {
        channel.startReceive(buffer);
        channel.finishReceive();
        channel.startSend(buffer);
        channel.finishSend();
    }
    waitForStream(world, stream);
}

double timeCopies(const Stream& stream, std::span<const ConstBytes> sources, std::byte* destination) {
    const auto start = std::chrono::steady_clock::now();
    for (const ConstBytes source : sources) {
        stream.copy(destination, source.data(), source.size());
        stream.synchronize();
    }
    return secondsSince(start);
}

}  // namespace lockstep
