#pragma once

#include <optional>
#include <string>

namespace lockstep {

/// What the running MPI library says of its CUDA support, or nothing if it has no way to say. Libraries err
/// in both directions; `probeTransport` finds out.
std::optional<bool> mpiClaimsCudaSupport();

/// How to get CUDA support from the MPI that `Communicator::library` calls `library`.
std::string howToMakeCudaAware(const std::string& library);

}  // namespace lockstep
