#include "comm/ranks/replay.hpp"

#include <catch2/catch_test_macros.hpp>

#include "comm/transport/message_log.hpp"

namespace lockstep::test {
namespace {

TEST_CASE("A rank alone gets the recorded messages in order, and no others") {
    const Stream stream(Side::Host);
    MessageLog log;
    for (const int value : {3, 4}) {
        log.append(stream, std::as_bytes(std::span(&value, 1)));
    }
    const std::unique_ptr<Transport> transport = log.replaying();
    const std::unique_ptr<Channel> channel = transport->connect(1, 0, stream);
    const auto receive = [&](auto value) {
        channel->startReceive(std::as_writable_bytes(std::span(&value, 1)));
        channel->finishReceive();
        return value;
    };
    CHECK(receive(0) == 3);
    CHECK_THROWS_AS(receive(std::int64_t{0}), Error);
    CHECK(receive(0) == 4);
    CHECK_THROWS_AS(receive(0), Error);
}

TEST_CASE("A rank alone gets the recorded results of collectives, and no others") {
    CollectiveResults results{{std::byte{5}, std::byte{6}}, {std::byte{7}}};
    const ReplayingCommunicator alone(1, {0, 0}, results);
    CHECK(alone.allGather(char{}) == std::vector<char>{5, 6});
    CHECK_THROWS_AS(alone.broadcast(0), Error);
}

}  // namespace
}  // namespace lockstep::test
