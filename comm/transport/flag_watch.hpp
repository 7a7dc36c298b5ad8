#pragma once

#include <thread>
#include <vector>

#include "comm/transport/mailbox.hpp"

namespace lockstep {

/// The time-out for waits that only a GPU makes. A rank whose stream waits for a peer that has stopped would
/// block in CUDA for good, where it can throw nothing. So a thread watches the host's copy of each flag, and
/// ends the process if one stays below what the rank awaits.
class FlagWatch {
public:
    struct Watched {
        MailboxFlag* flag;
        int peer;
    };

    FlagWatch(const Communicator& world, std::vector<Watched> flags);

private:
    std::jthread thread_;
};

}  // namespace lockstep
