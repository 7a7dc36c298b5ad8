// The table of transports. Flags, help, probes and every command take their list from here.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "comm/transport/direct.hpp"
#include "comm/transport/nvshmem.hpp"
#include "comm/transport/peer.hpp"
#include "comm/transport/rma.hpp"
#include "comm/transport/staged.hpp"

namespace lockstep {

enum class TransportKind { Staged, Direct, Rma, Peer, Nvshmem };

struct TransportTraits {
    TransportKind kind;
    std::string_view name;  ///< For -comm, logs and JSON.
    std::unique_ptr<Transport> (*make)(const Communicator& world);

    bool needsProcesses = false;   ///< Thread ranks cannot use it.
    bool needsGpu = false;         ///< It moves only buffers that are on a GPU.
    bool needsPeerAccess = false;  ///< It joins only ranks that can map each other's memory, within a node.
    bool fitsGraphs = false;  ///< Between threads, events alone order its messages, so a graph can hold them.
};

inline constexpr std::array kTransports = std::to_array<TransportTraits>({
    {.kind = TransportKind::Staged, .name = "staged", .make = makeStagedTransport},
    {.kind = TransportKind::Direct, .name = "direct", .make = makeDirectTransport, .fitsGraphs = true},
    {.kind = TransportKind::Rma, .name = "rma", .make = makeRmaTransport, .needsProcesses = true},
    {.kind = TransportKind::Peer,
     .name = "peer",
     .make = makePeerTransport,
     .needsPeerAccess = true,
     .fitsGraphs = true},
    {.kind = TransportKind::Nvshmem,
     .name = "nvshmem",
     .make = makeNvshmemTransport,
     .needsProcesses = true,
     .needsGpu = true},
});

const TransportTraits& traitsOf(TransportKind kind);
std::string_view nameOf(TransportKind kind);

/// Nothing if no transport has that name.
std::optional<TransportKind> transportNamed(std::string_view name);

/// In the table's order.
std::vector<std::string_view> transportNames();

/// A transport, or one that needs peer access together with another for the links that it cannot reach.
struct TransportSpec {
    TransportKind kind = TransportKind::Staged;
    std::optional<TransportKind> fallback;

    bool operator==(const TransportSpec&) const = default;
};

/// Such as "direct" or "peer+direct".
std::string nameOf(const TransportSpec& spec);

/// Collective. `world` must outlive the transport. This and `commit` throw a `CollectiveError` with
/// `ExitCode::Unavailable` where the transport cannot be had.
std::unique_ptr<Transport> makeTransport(const TransportSpec& spec, const Communicator& world);

}  // namespace lockstep
