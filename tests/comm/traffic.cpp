#include "tests/comm/traffic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "comm/probe/checked_message.hpp"
#include "tests/comm/harness.hpp"

namespace lockstep::test {
namespace {

constexpr int kStreams = 5;

std::vector<std::size_t> startsOfMessages(int steps, const Traffic::Sizes& sizeOf, int sender, int receiver,
                                          int tag) {
    std::vector<std::size_t> starts{0};
    for (int step = 0; step < steps; ++step) {
        starts.push_back(starts.back() + sizeOf(step, sender, receiver, tag));
    }
    return starts;
}

/// The messages of one direction of a link, as consecutive slices of one payload.
struct MessageSequence {
    MessageSequence(int steps, const Traffic::Sizes& sizeOf, int sender, int receiver, int tag)
        : starts(startsOfMessages(steps, sizeOf, sender, receiver, tag)),
          payload(sender, receiver + 16 * tag, starts.back()) {
        for (int step = 0; step < steps; ++step) {
            largest = std::max(largest, sizeAt(step));
        }
    }

    [[nodiscard]] std::size_t sizeAt(int step) const { return starts[step + 1] - starts[step]; }

    std::vector<std::size_t> starts;  ///< By step, and then the total size.
    CheckedMessage payload;
    std::size_t largest = 0;
};

/// A sequence, a `record` that holds all its messages, and the one `buffer` through which each passes.
struct Flow {
    Flow(const Stream& stream, MessageSequence messages, bool outgoing)
        : sequence(std::move(messages)),
          record(stream,
                 outgoing ? sequence.payload.bytes() : std::vector<std::byte>(sequence.starts.back())),
          buffer(stream, sequence.largest + 4) {}

    /// Aligned to 16, 4 and 1 bytes in turn.
    [[nodiscard]] Bytes message(int step) const {
        return buffer.span().subspan(std::array{0, 4, 1}.at(step % 3), sequence.sizeAt(step));
    }
    [[nodiscard]] std::byte* recorded(int step) const { return record.data() + sequence.starts[step]; }

    MessageSequence sequence;
    Buffer<std::byte> record, buffer;
};

}  // namespace

Traffic::Traffic(const Communicator& world, Side side)
    : world_(world), ballast_(memoryOn(side), side == Side::Device ? 1 << 28 : 0), random_(world.rank()) {
    for (int index = 0; index < kStreams; ++index) {
        streams_.emplace_back(side, index % 2 == 0 ? Priority::Normal : Priority::Urgent);
    }
}

Transport& Traffic::add(const TransportSpec& spec) {
    return *transports_.emplace_back(makeTransport(spec, world_));
}

void Traffic::connect(Transport& transport, int peer, int tag) {
    const Stream& stream = streams_[random_() % kStreams];
    // Transports reuse the same few tags, to show that they keep them apart.
    links_.push_back({peer, tag, &stream, transport.connect(peer, tag % 2, stream)});
}

void Traffic::connectAll(Transport& transport, int tag) {
    for (int peer = 0; peer < world_.size(); ++peer) {
        if (peer != world_.rank()) {
            connect(transport, peer, tag);
        }
    }
}

void Traffic::delay() {
    const Stream& stream = streams_[random_() % kStreams];
    switch (random_() % 32) {
        case 0:
            std::this_thread::sleep_for(std::chrono::microseconds(random_() % 1000));
            break;
        case 1:
            stream.clear(ballast_.data(), ballast_.size());
            break;
        default:
            break;
    }
}

void Traffic::run(int steps, const Sizes& sizes, bool delays) {
    std::vector<Flow> out;
    std::vector<Flow> in;
    for (const Link& link : links_) {
        out.emplace_back(*link.stream, MessageSequence(steps, sizes, world_.rank(), link.peer, link.tag),
                         true);
        in.emplace_back(*link.stream, MessageSequence(steps, sizes, link.peer, world_.rank(), link.tag),
                        false);
        link.channel->reserve(out.back().sequence.largest, in.back().sequence.largest);
    }
    for (const auto& transport : transports_) {
        transport->commit();
    }
    for (int step = 0; step < steps; ++step) {
        std::vector<std::function<void()>> finishes;
        for (std::size_t index = 0; index < links_.size(); ++index) {
            const Link& link = links_[index];
            const Bytes outgoing = out[index].message(step);
            const Bytes incoming = in[index].message(step);
            link.stream->copy(outgoing.data(), out[index].recorded(step), outgoing.size());
            link.channel->startReceive(incoming);
            link.channel->startSend(outgoing);
            finishes.emplace_back([&link, outgoing] {
                link.channel->finishSend();
                link.stream->clear(outgoing.data(), outgoing.size());
            });
            finishes.emplace_back([&link, incoming, record = in[index].recorded(step)] {
                link.channel->finishReceive();
                link.stream->copy(record, incoming.data(), incoming.size());
            });
        }
        std::ranges::shuffle(finishes, random_);
        for (const auto& finish : finishes) {
            finish();
            if (delays) {
                delay();
            }
        }
        if (delays && random_() % 8 == 0) {
            // Freeing waits for the whole device, while other ranks are already in the next step.
            const Buffer<std::byte> shortLived(streams_.front(), 1 << 20);
        }
    }
    for (std::size_t index = 0; index < links_.size(); ++index) {
        const Link& link = links_[index];
        expect(in[index].sequence.payload.matches(in[index].record.fetch(*link.stream)),
               fmt::format("rank {} to receive what rank {} sent with tag {}", world_.rank(), link.peer,
                           link.tag));
    }
}

}  // namespace lockstep::test
