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

    bool needsProcesses = false;        ///< Thread ranks cannot use it.
    bool needsGpu = false;              ///< It moves only buffers that are on a GPU.
    bool needsPeerAccess = false;       ///< Its ranks must be able to map each other's memory.
    bool needsCudaAwareMpi = false;     ///< Between processes, it passes device pointers to MPI.
    bool needsOptionalLibrary = false;  ///< A build or a machine may lack it. Tests then skip it.
    bool fitsGraphs = false;            ///< Between threads, a CUDA graph can capture its messages.
    bool fitsProcessGraphs = false;     ///< The same between processes.
    bool mayEndProcess = false;  ///< A library that cannot serve it may crash or exit, so it is tried last.
};

inline constexpr std::array kTransports = std::to_array<TransportTraits>({
    {.kind = TransportKind::Staged, .name = "staged", .make = makeStagedTransport},
    {.kind = TransportKind::Direct,
     .name = "direct",
     .make = makeDirectTransport,
     .needsCudaAwareMpi = true,
     .fitsGraphs = true},
    {.kind = TransportKind::Rma,
     .name = "rma",
     .make = makeRmaTransport,
     .needsProcesses = true,
     .needsCudaAwareMpi = true,
     .mayEndProcess = true},
    {.kind = TransportKind::Peer,
     .name = "peer",
     .make = makePeerTransport,
     .needsPeerAccess = true,
     .fitsGraphs = true,
     .fitsProcessGraphs = true},
    {.kind = TransportKind::Nvshmem,
     .name = "nvshmem",
     .make = makeNvshmemTransport,
     .needsProcesses = true,
     .needsGpu = true,
     .needsOptionalLibrary = true,
     .mayEndProcess = true},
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
/// `ExitCode::Unavailable` if the transport is unavailable.
std::unique_ptr<Transport> makeTransport(const TransportSpec& spec, const Communicator& world);

}  // namespace lockstep
