#include "comm/transport/message_group.hpp"

namespace lockstep {

void MessageGroup::start() {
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
    batch_.queue();
}

void MessageGroup::finish() {
    for (const Member& member : members_) {
        if (!member.in.empty()) {
            member.channel->finishReceiveIn(batch_);
        }
    }
    batch_.queue();
    for (const Member& member : members_) {
        if (!member.out.empty()) {
            member.channel->finishSend();
        }
    }
}

}  // namespace lockstep
