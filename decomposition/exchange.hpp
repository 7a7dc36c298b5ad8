#pragma once

#include <map>
#include <memory>

#include "comm/transport/message_group.hpp"
#include "decomposition/routes.hpp"

namespace lockstep {

/// Moves per-slot data between PP ranks along `Routes`, ordered against one stream. Every neighbour,
/// however many domains away, is reached directly.
class Exchange {
public:
    /// What the messages are for. Each use has channels of its own.
    enum class Tag { Groups = 2, Constraints = 3, Sums = 4, Couplings = 5 };

    Exchange(Transport& transport, Tag tag, int ownRank, int groupSize, const Stream& stream)
        : transport_(transport),
          tag_(tag),
          ownRank_(ownRank),
          groupSize_(groupSize),
          stream_(stream),
          messages_(stream) {}

    /// Makes the channels for `routes`, in both directions. They serve from the transport's next commit on.
    void reserve(const Routes& routes, std::size_t mostBytesPerSlot);
    /// The same, and commits. Collective.
    void prepare(const Routes& routes, std::size_t mostBytesPerSlot) {
        reserve(routes, mostBytesPerSlot);
        transport_.commit();
    }

    template <class T>
    void start(const Routes& routes, const T* out, T* in, Cadence cadence = Cadence::Any) {
        setMessages(routes, reinterpret_cast<const std::byte*>(out), reinterpret_cast<std::byte*>(in),
                    groupSize_ * sizeof(T));
        messages_.start(cadence);
    }

    /// After this, work on the stream sees all that was received, and may overwrite what was sent.
    void finish() { messages_.finish(); }

private:
    /// Also copies what this rank sends to itself.
    void setMessages(const Routes& routes, const std::byte* out, std::byte* in, std::size_t bytesPerGroup);

    Transport& transport_;
    Tag tag_;
    int ownRank_, groupSize_;
    const Stream& stream_;
    std::map<int, std::unique_ptr<Channel>> channels_;
    MessageGroup messages_;
};

}  // namespace lockstep
