#include "comm/transport/nvshmem.hpp"

namespace lockstep {

std::unique_ptr<Transport> makeNvshmemTransport(const Communicator& /*world*/) {
    throw CollectiveError(ExitCode::Unavailable,
                          "this binary was built without NVSHMEM; set NVSHMEM_ROOT and rebuild");
}

}  // namespace lockstep
