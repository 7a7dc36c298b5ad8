#include "comm/transport/mailbox.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "comm/ranks/mpi_session.hpp"
#include "kernels/device/gpu_sharing.hpp"

namespace lockstep {
namespace {

/// Whole pages, so that every slot is aligned and small mailboxes seldom grow.
std::size_t slotBytesFor(std::size_t messageBytes) {
    constexpr std::size_t kPage = 4096;
    return (withSlack(messageBytes) / kPage + 1) * kPage;
}

struct Layout {
    std::vector<Mailbox> mailboxes;
    WindowSizes sizes;
};

/// Each window starts with flags for all its channels, then holds the slots of those on its side.
Layout layOut(const std::vector<std::vector<ChannelEnd>>& allEnds, int rank, MailboxShape shape) {
    const std::vector<ChannelEnd>& ends = allEnds[rank];
    const std::size_t flagBytes = ends.size() * sizeof(MailboxFlags);
    const bool anyOnDevice = std::ranges::find(ends, Side::Device, &ChannelEnd::side) != ends.end();
    Layout layout{.sizes = {flagBytes, anyOnDevice ? flagBytes : 0}};
    for (const ChannelEnd& end : ends) {
        std::size_t& size = end.side == Side::Device ? layout.sizes.device : layout.sizes.host;
        const std::size_t spareSlot = size + shape.slots * end.slotBytes;
        const std::size_t sendSlot =
            spareSlot + (shape.withSpareSlot && end.side == Side::Device ? end.slotBytes : 0);
        layout.mailboxes.push_back(
            {layout.mailboxes.size() * sizeof(MailboxFlags), size, end.slotBytes, spareSlot, sendSlot});
        size =
            sendSlot + (shape.withSendSlot ? allEnds[end.peer][otherEndOf(allEnds, rank, end)].slotBytes : 0);
    }
    return layout;
}

void requireOneSidePerChannel(const std::vector<std::vector<ChannelEnd>>& ends) {
    for (int rank = 0; rank < std::ssize(ends); ++rank) {
        for (const ChannelEnd& end : ends[rank]) {
            if (ends[end.peer][otherEndOf(ends, rank, end)].side != end.side) {
                throw CollectiveError(
                    ExitCode::Unavailable,
                    fmt::format("of ranks {} and {}, one has its buffers on the host and one on a "
                                "GPU, which only staged and direct can join",
                                rank, end.peer));
            }
        }
    }
}

}  // namespace

std::size_t otherEndOf(const std::vector<std::vector<ChannelEnd>>& ends, int rank, const ChannelEnd& end) {
    const std::vector<ChannelEnd>& theirs = ends.at(end.peer);
    const auto other = std::ranges::find_if(theirs, [&](const ChannelEnd& candidate) {
        return candidate.peer == rank && candidate.tag == end.tag;
    });
    if (other == theirs.end()) {
        throw CollectiveError(ExitCode::RunFailed,
                              fmt::format("rank {} connected to rank {} with tag {}, but not the "
                                          "other way round",
                                          rank, end.peer, end.tag));
    }
    return other - theirs.begin();
}

void MailboxChannel::reserve(std::size_t /*sendBytes*/, std::size_t receiveBytes) {
    reserved_ = std::max(reserved_, receiveBytes);
}

std::size_t MailboxChannel::slotFor(const Mailbox& mailbox, std::uint64_t number, ConstBytes message) const {
    requireRoom(message, mailbox.slotBytes);
    return mailbox.firstSlot + number % slots_ * mailbox.slotBytes;
}

MailboxTransport::~MailboxTransport() {
    if (!windows_.empty() && std::uncaught_exceptions() == exceptionsAtStart_) {
        try {
            world.barrier();
            closeWindows();
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
            // The rank's next wait fails in the same way, and reports it.
        }
    }
    // After a failure, freeing the windows could hang: it is collective, and the GPU may be waiting for
    // another process. So defer it. Threads need not, because they share ownership of their windows.
    if (!windows_.empty() && !world.ranksAreThreads()) {
        MpiSession::releaseAtEnd([windows = std::move(windows_)]() mutable { windows.clear(); });
    }
}

std::unique_ptr<Channel> MailboxTransport::connect(int peer, int tag, const Stream& stream) {
    std::unique_ptr<MailboxChannel> channel = makeChannel(peer, tag, stream);
    channel->slots_ = shape_.slots;
    channels_.push_back(channel.get());
    usesGpu_ = usesGpu_ || stream.onDevice();
    return channel;
}

void MailboxTransport::commit() {
    constexpr std::size_t kMostWindows = 6;
    if (!world.onAnyRank(std::ranges::any_of(channels_, &MailboxChannel::needsRoom))) {
        return;
    }
    const auto bytesIn = [](const std::vector<MailboxChannel*>& channels) {
        return std::transform_reduce(channels.begin(), channels.end(), std::size_t{0}, std::plus{},
                                     [](const MailboxChannel* channel) { return channel->inbox.slotBytes; });
    };
    const std::vector<MailboxChannel*> moving = channelsToMove();
    abandonedBytes_ += bytesIn(moving);
    if (world.onAnyRank(windows_.size() == kMostWindows || 2 * abandonedBytes_ > bytesIn(channels_))) {
        closeWindows();
        abandonedBytes_ = 0;
        openWindowsFor(channels_);
    } else {
        openWindowsFor(moving);
    }
}

std::vector<MailboxChannel*> MailboxTransport::channelsToMove() const {
    std::vector<ChannelEnd> ownNeeds;
    for (const MailboxChannel* channel : channels_) {
        if (channel->needsRoom()) {
            ownNeeds.push_back({channel->peer, channel->tag_});
        }
    }
    const std::vector<std::vector<ChannelEnd>> needs = world.allGatherVectors(ownNeeds);
    std::vector<MailboxChannel*> moving;
    std::ranges::copy_if(channels_, std::back_inserter(moving), [&](const MailboxChannel* channel) {
        return channel->needsRoom() || std::ranges::any_of(needs[channel->peer], [&](const ChannelEnd& end) {
                   return end.peer == world.rank() && end.tag == channel->tag_;
               });
    });
    return moving;
}

void MailboxTransport::openWindowsFor(const std::vector<MailboxChannel*>& channels) {
    std::vector<ChannelEnd> ownEnds;
    ownEnds.reserve(channels.size());
    for (const MailboxChannel* channel : channels) {
        ownEnds.push_back(
            {channel->peer, channel->tag_, channel->stream.side(), slotBytesFor(channel->reserved_)});
    }
    const std::vector<std::vector<ChannelEnd>> ends = world.allGatherVectors(ownEnds);
    requireOneSidePerChannel(ends);
    std::vector<Layout> layouts;
    std::vector<WindowSizes> sizes(world.size());
    for (int rank = 0; rank < world.size(); ++rank) {
        sizes[rank] = layouts.emplace_back(layOut(ends, rank, shape_)).sizes;
    }

    windows_.push_back(openWindows(sizes, ownEnds));
    for (std::size_t index = 0; index < channels.size(); ++index) {
        MailboxChannel& channel = *channels[index];
        channel.windows = windows_.back().get();
        channel.inbox = layouts[world.rank()].mailboxes[index];
        channel.outbox = layouts[channel.peer].mailboxes[otherEndOf(ends, world.rank(), ownEnds[index])];
        channel.sent = channel.received = 0;
    }
}

/// All ranks must have finished their messages, so that the GPU's work can end.
void MailboxTransport::closeWindows() {
    if (usesGpu_) {
        gpu::synchronizeDevice();
    }
    for (const std::shared_ptr<Windows>& windows : windows_) {
        windows->unmapPeers();
    }
    world.barrier();
    windows_.clear();
}

}  // namespace lockstep
