#include "comm/transport/transport.hpp"

#include <fmt/format.h>

namespace lockstep {

void requireRoom(ConstBytes message, std::size_t room) {
    if (message.size() > room) {
        throw Error(ExitCode::RunFailed, fmt::format("a message of {} bytes exceeds the {} reserved for it",
                                                     message.size(), room));
    }
}

}  // namespace lockstep
