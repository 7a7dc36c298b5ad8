// The loops that doctor times. They are here because this folder is fully optimised, and doctor's is not.
#pragma once

#include <span>

#include "comm/transport/transport.hpp"

namespace lockstep {

/// Waits until `stream` has done its work so far. Unlike `Stream::synchronize`, it lets open messages make
/// progress, and it times out.
void waitForStream(const Communicator& world, const Stream& stream);

/// The first rank's half of a ping-pong: sends each of `pings` and receives the reply into the same index of
/// `replies`. Returns the seconds for all, until the channel's `stream` has finished too.
double timePings(const Communicator& world, Channel& channel, const Stream& stream,
                 std::span<const ConstBytes> pings, std::span<const Bytes> replies);

/// The second rank's half: receives into `buffer` and sends it back, `count` times.
void returnPings(const Communicator& world, Channel& channel, const Stream& stream, Bytes buffer,
                 std::size_t count);

/// Copies each of `sources` to `destination`, and waits for each copy. Returns the seconds for all.
double timeCopies(const Stream& stream, std::span<const ConstBytes> sources, std::byte* destination);

}  // namespace lockstep
