#include "comm/transport.hpp"

#include "comm/direct.hpp"
#include "comm/staged.hpp"

namespace lockstep {

std::string_view nameOf(TransportKind kind) {
    return kind == TransportKind::Staged ? "staged" : "direct";
}

std::unique_ptr<Transport> makeTransport(TransportKind kind, const Communicator& world) {
    return kind == TransportKind::Staged ? makeStagedTransport(world) : makeDirectTransport(world);
}

}  // namespace lockstep
