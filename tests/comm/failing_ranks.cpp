// Usage: failing_ranks THREADS TRANSPORT shared|alone|stall
// Rank 1 fails in the given way while rank 0 waits for its message. The run must end, with the right code.
#include <fmt/format.h>

#include <thread>

#include "app/setup/transport_choice.hpp"
#include "comm/ranks/launch.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {
namespace {

ExitCode fail(Communicator& world, const TransportSpec& spec, const std::string& way) {
    const Stream stream(gpu::count() > 0 ? Side::Device : Side::Host);
    const Buffer<std::byte> buffer(stream, 100);
    world.barrier();
    world.setTimeout(way == "stall" ? 1 : 30);
    const auto transport = makeTransport(spec, world);
    const auto channel = transport->connect(1 - world.rank(), 0, stream);
    channel->reserve(buffer.size(), buffer.size());
    transport->commit();
    if (way == "shared") {
        throw CollectiveError(ExitCode::Unavailable, "all ranks failed");
    }
    if (world.rank() == 0) {
        channel->startReceive(buffer.span());
        channel->finishReceive();
        stream.synchronize();
    } else if (way == "alone") {
        throw Error(ExitCode::BadInput, "rank 1 failed");
    } else {
        std::this_thread::sleep_for(std::chrono::seconds(30));
    }
    return ExitCode::Success;
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the test too
    using namespace lockstep;
    const std::vector<std::string> words(argv + 1, argv + argc);
    return static_cast<int>(runOnRanks(
        std::stoi(words.at(0)),
        [&](Communicator& world) { return fail(world, {*transportNamed(words.at(1))}, words.at(2)); },
        [](const Error& error) { fmt::print(stderr, "{}\n", error.what()); }));
}
