#include "comm/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "comm/host_access_guard.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {
namespace {

/// In rising order of how much they explain.
enum class Outcome { Sound, WrongData, NotCudaAware };

struct Trial {
    Outcome outcome = Outcome::Sound;
    double seconds = 0;
};

/// What `rank` sends, followed by room for what it receives.
std::vector<std::byte> payloadOf(int rank, std::size_t bytes) {
    std::vector<std::byte> payload(2 * bytes);
    for (std::size_t index = 0; index < bytes; ++index) {
        payload[index] = static_cast<std::byte>(1 + (index + rank) % 251);
    }
    return payload;
}

Trial exchange(Channel& channel, const Stream& stream, int rank, int peer, std::size_t bytes, int rounds) {
    const Buffer<std::byte> buffer(stream, payloadOf(rank, bytes));
    const Bytes memory = buffer.span();
    const HostAccessGuard guard(stream.onDevice() ? memory : Bytes{});
    Trial trial{.seconds = HUGE_VAL};
    for (int round = 0; round < rounds; ++round) {
        const auto start = std::chrono::steady_clock::now();
        channel.startReceive(memory.last(bytes));
        channel.startSend(memory.first(bytes));
        channel.finishSend();
        channel.finishReceive();
        stream.synchronize();
        trial.seconds = std::min(
            trial.seconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    if (HostAccessGuard::wasTouched()) {
        trial.outcome = Outcome::NotCudaAware;
    } else if (!std::ranges::equal(std::span<const std::byte>(buffer.fetch(stream)).last(bytes),
                                   std::span<const std::byte>(payloadOf(peer, bytes)).first(bytes))) {
        trial.outcome = Outcome::WrongData;
    }
    return trial;
}

}  // namespace

ProbeResult probeTransport(TransportKind kind, const Communicator& world, int peer, Side side,
                           std::size_t bytes) {
    // MPI copies a short message itself, where the guard sees it. A long one it may leave to the operating
    // system, and abort when that fails. So the short one goes first.
    constexpr std::size_t kShortMessage = 64;
    constexpr int kRounds = 10;
    const Stream stream(side);
    const std::unique_ptr<Transport> transport = makeTransport(kind, world);
    const std::unique_ptr<Channel> channel = transport->connect(peer, 0, stream);
    ProbeResult result;
    for (const std::size_t size : {kShortMessage, bytes}) {
        const std::vector<Trial> trials =
            world.gather(exchange(*channel, stream, world.rank(), peer, size, kRounds));
        switch (std::ranges::max(trials, {}, &Trial::outcome).outcome) {
            case Outcome::NotCudaAware:
                return {fmt::format(
                    "{} read a device buffer as host memory, so it is not CUDA-aware as built or set "
                    "up. Use -comm staged, or a CUDA-aware MPI such as the one that scripts/build "
                    "installs",
                    Communicator::library())};
            case Outcome::WrongData:
                return {fmt::format("{} delivered wrong data in a message of {} bytes",
                                    Communicator::library(), size)};
            case Outcome::Sound:
                result.seconds = std::ranges::max(trials, {}, &Trial::seconds).seconds;
        }
    }
    return result;
}

}  // namespace lockstep
