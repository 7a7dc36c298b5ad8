// Finds out whether a transport works on this machine, by trying it.
#pragma once

#include <optional>
#include <string>

#include "comm/transport/table.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

struct ProbeResult {
    std::string failure;  ///< Empty if the transport works.
    double seconds = 0;   ///< For one message each way between neighbouring ranks, all at once.
    /// It needs peer access, which only some pairs of ranks have. With a fallback it could serve those.
    bool reachesSomeLinks = false;
    bool spansNodes = false;  ///< It needs peer access, and the ranks are on several nodes.
    bool wrongData = false;   ///< It ran, and delivered other bytes than were sent: `ErrorCause::WrongData`.
};

/// Exchanges checked messages of `bytes` around the ring of two or more ranks. This rank's buffers are on
/// `side`, on the GPU that it has selected. What an MPI library claims about CUDA is unreliable, so this
/// finds out by trying, under `guardProbe`. Collective; every rank gets the same result.
ProbeResult probeTransport(const TransportSpec& spec, const Communicator& world, Side side,
                           std::size_t bytes);

/// Whether messages of `spec` give a device pointer to MPI, which may then map that memory into the peer.
/// UCX keeps such a mapping after the owner has freed the memory, and CUDA IPC then refuses a new buffer in
/// the same place.
bool mpiMapsBuffers(const TransportSpec& spec, bool ranksAreThreads, Side side);

/// Takes over `buffer`, and frees it only when MPI ends. For buffers of which `mpiMapsBuffers` is true.
void keepUntilMpiEnds(Buffer<std::byte> buffer);

/// The answer of MPIX_Query_cuda_support, or nothing if the MPI library lacks it. Either answer may be wrong.
std::optional<bool> mpiClaimsCudaSupport();

/// Advice on getting CUDA support from `library`, a name that `Communicator::library` returned.
std::string howToMakeCudaAware(const std::string& library);

}  // namespace lockstep
