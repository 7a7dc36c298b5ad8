#include "comm/ranks/replay.hpp"

#include <catch2/catch_test_macros.hpp>

#include "comm/transport/message_log.hpp"

namespace lockstep::test {
namespace {

/// Its messages are whatever the receiver's buffer holds already.
class SilentTransport final : public Transport {
public:
    std::unique_ptr<Channel> connect(int /*peer*/, int /*tag*/, const Stream& /*stream*/) override {
        return std::make_unique<SilentChannel>();
    }
    void commit() override {}

private:
    struct SilentChannel final : Channel {
        void reserve(std::size_t /*sendBytes*/, std::size_t /*receiveBytes*/) override {}
        void startSend(ConstBytes /*bytes*/) override {}
        void finishSend() override {}
        void startReceive(Bytes /*bytes*/) override {}
        void finishReceive() override {}
    };
};

TEST_CASE("A rank alone gets the recorded messages in order, and no others") {
    const Stream stream(Side::Host);
    MessageLog log;
    std::unique_ptr<Transport> transport = log.recording(std::make_unique<SilentTransport>());
    std::unique_ptr<Channel> channel = transport->connect(1, 0, stream);
    const auto receive = [&](auto value) {
        channel->startReceive(std::as_writable_bytes(std::span(&value, 1)));
        channel->finishReceive();
        return value;
    };
    receive(3);
    receive(4);

    channel.reset();
    transport = log.replaying();
    channel = transport->connect(1, 0, stream);
    CHECK_THROWS_AS(transport->connect(2, 0, stream), Error);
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
