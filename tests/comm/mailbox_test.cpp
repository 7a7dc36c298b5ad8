#include "comm/transport/mailbox.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "tests/comm/harness.hpp"

namespace lockstep::test {
namespace {

class SilentChannel final : public MailboxChannel {
public:
    SilentChannel(const Communicator& ranks, int peerRank, int tag, const Stream& ownStream)
        : MailboxChannel(ranks, peerRank, tag, ownStream) {}

    void startSend(ConstBytes /*bytes*/) override {}
    void finishSend() override {}
    void startReceive(Bytes /*bytes*/) override {}
    void finishReceive() override {}
};

struct EmptyWindows final : Windows {
    [[nodiscard]] std::byte* memoryOf(int /*rank*/, Side /*side*/) const override { return nullptr; }
};

/// Notes what the commits ask for.
class WatchedTransport final : public MailboxTransport {
public:
    explicit WatchedTransport(const Communicator& ranks) : MailboxTransport(ranks, {}) {}

    std::vector<int> movedTags;  ///< By the latest commit that moved any.
    std::vector<std::weak_ptr<Windows>> opened;

protected:
    std::unique_ptr<MailboxChannel> makeChannel(int peer, int tag, const Stream& stream) override {
        return std::make_unique<SilentChannel>(world, peer, tag, stream);
    }

    std::shared_ptr<Windows> openWindows(const std::vector<WindowSizes>& /*sizes*/,
                                         const std::vector<ChannelEnd>& ends) override {
        movedTags.resize(ends.size());
        std::ranges::transform(ends, movedTags.begin(), &ChannelEnd::tag);
        auto windows = std::make_shared<EmptyWindows>();
        opened.emplace_back(windows);
        return windows;
    }
};

}  // namespace

TEST_CASE("A commit moves only the mailboxes that are new or too small", "[host]") {
    onEveryRank([](Communicator& world) {
        const Stream stream(Side::Host);
        WatchedTransport transport(world);
        std::vector<std::unique_ptr<Channel>> channels;
        const bool isInPair = world.rank() < 2;
        const auto expectMoved = [&](int tag) {
            transport.commit();
            expect(transport.movedTags == std::vector(isInPair ? 1 : 0, tag), "one mailbox to move");
        };
        const auto growFirst = [&](std::size_t bytes) {
            if (world.rank() == 0) {
                channels.front()->reserve(0, bytes);
            }
        };
        const auto connect = [&](int tag) {
            if (isInPair) {
                channels.push_back(transport.connect(1 - world.rank(), tag, stream));
            }
        };
        for (const int tag : {0, 1}) {
            connect(tag);
            expectMoved(tag);
        }
        growFirst(10000);
        expectMoved(0);
        expect(!transport.opened.front().expired(), "the other windows to stay open");

        const auto openWindows = [&] {
            return std::ranges::count(transport.opened, false, &std::weak_ptr<Windows>::expired);
        };
        growFirst(100000);
        transport.commit();
        expect(openWindows() == 1, "windows that are mostly abandoned to be replaced");
        for (int tag = 2; tag < 20; ++tag) {
            connect(tag);
            transport.commit();
            expect(openWindows() <= 6, "a few windows at most");
        }
    });
}

}  // namespace lockstep::test
