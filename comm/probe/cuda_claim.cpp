#include "comm/probe/cuda_claim.hpp"

#include <dlfcn.h>

namespace lockstep {

std::optional<bool> mpiClaimsCudaSupport() {
    // An extension of Open MPI and of MPICH's family. Looked up, because their headers need not admit to it.
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
    return query != nullptr ? std::optional(query() != 0) : std::nullopt;
}

std::string howToMakeCudaAware(const std::string& library) {
    const auto is = [&](const char* name) { return library.find(name) != std::string::npos; };
    std::string remedy = "build MPICH with --with-cuda, or over a UCX that has it";
    if (is("Open MPI")) {
        remedy =
            "load an Open MPI and a UCX that were built with --with-cuda (conda-forge's needs "
            "OMPI_MCA_opal_cuda_support=true)";
    } else if (is("CRAY")) {
        remedy = "set MPICH_GPU_SUPPORT_ENABLED=1 and link Cray's GTL library";
    } else if (is("MVAPICH")) {
        remedy = "set MV2_USE_CUDA=1 with a build of MVAPICH for GPUs";
    } else if (is("Intel")) {
        remedy = "set I_MPI_OFFLOAD=1";
    }
    return "Use -comm peer or staged, or " + remedy + "; scripts/build installs a CUDA-aware MPI";
}

}  // namespace lockstep
