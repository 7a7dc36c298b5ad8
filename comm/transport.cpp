#include "comm/transport.hpp"

#include <fmt/format.h>

#include "comm/direct.hpp"
#include "comm/link_by_link.hpp"
#include "comm/nvshmem.hpp"
#include "comm/peer.hpp"
#include "comm/rma.hpp"
#include "comm/staged.hpp"
#include "comm/thread_copy.hpp"

namespace lockstep {

void requireRoom(ConstBytes message, std::size_t room) {
    if (message.size() > room) {
        throw Error(ExitCode::RunFailed, fmt::format("a message of {} bytes exceeds its channel's room of {}",
                                                     message.size(), room));
    }
}

std::string_view nameOf(TransportKind kind) {
    constexpr std::array kNames{"staged", "direct", "rma", "peer", "nvshmem"};
    return kNames.at(static_cast<std::size_t>(kind));
}

std::string nameOf(const TransportSpec& spec) {
    return spec.fallback ? fmt::format("{}+{}", nameOf(spec.kind), nameOf(*spec.fallback))
                         : std::string(nameOf(spec.kind));
}

std::unique_ptr<Transport> makeTransport(const TransportSpec& spec, const Communicator& world) {
    const bool threads = world.ranksAreThreads();
    if (threads && (spec.kind == TransportKind::Rma || spec.kind == TransportKind::Nvshmem)) {
        throw SharedError(ExitCode::Unavailable,
                          "it needs ranks that are processes; start them with mpirun instead of -ntmpi");
    }
    switch (spec.kind) {
        case TransportKind::Staged:
            return threads ? makeThreadCopyTransport(world, CopyRoute::ThroughHost)
                           : makeStagedTransport(world);
        case TransportKind::Direct:
            return threads ? makeThreadCopyTransport(world, CopyRoute::Straight) : makeDirectTransport(world);
        case TransportKind::Rma:
            return makeRmaTransport(world);
        case TransportKind::Peer:
            return chooseLinkByLink(world, makePeerTransport(world),
                                    spec.fallback ? makeTransport({*spec.fallback}, world) : nullptr);
        case TransportKind::Nvshmem:
            return makeNvshmemTransport(world);
    }
    return nullptr;
}

}  // namespace lockstep
