#pragma once

#include <vector>

#include "comm/transport/copy_batch.hpp"
#include "comm/transport/transport.hpp"

namespace lockstep {

/// Messages to and from several peers that start and finish together, on channels of one stream. Over `peer`,
/// one kernel sends them all and one receives them all.
class MessageGroup {
public:
    struct Member {
        Channel* channel;
        int peer;
        ConstBytes out;
        Bytes in;
    };

    explicit MessageGroup(const Stream& stream) : batch_(stream) {}

    /// Each channel may come once. An empty message is left out.
    void add(const Member& member) { members_.push_back(member); }
    void clear() { members_.clear(); }
    [[nodiscard]] const std::vector<Member>& members() const { return members_; }

    /// With `Cadence::Dialogue`, each of these messages answers the last one on its channel, or is answered
    /// before the next. If any channel carries both ways at once, all are treated as `Cadence::Any`.
    void start(Cadence cadence = Cadence::Any);
    /// After this, work on the stream sees all that was received, and may overwrite what was sent.
    void finish();

private:
    std::vector<Member> members_;
    CopyBatch batch_;
    Cadence cadence_ = Cadence::Any;  ///< Of the messages that are open.
};

}  // namespace lockstep
