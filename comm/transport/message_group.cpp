#include "comm/transport/message_group.hpp"

#include <algorithm>

namespace lockstep {

void MessageGroup::start(Cadence cadence) {
    const auto isTwoWay = [](const Member& member) { return !member.out.empty() && !member.in.empty(); };
    cadence_ = std::ranges::any_of(members_, isTwoWay) ? Cadence::Any : cadence;
    for (const Member& member : members_) {
        if (!member.in.empty()) {
            member.channel->startReceive(member.in);
        }
    }
    for (const Member& member : members_) {
        if (!member.out.empty()) {
            member.channel->startSendIn(batch_, member.out);
        }
    }
    batch_.queue(cadence_);
}

void MessageGroup::finish() {
    for (const Member& member : members_) {
        if (!member.in.empty()) {
            member.channel->finishReceiveIn(batch_);
        }
    }
    batch_.queue(cadence_);
    for (const Member& member : members_) {
        if (!member.out.empty()) {
            member.channel->finishSend();
        }
    }
}

}  // namespace lockstep
