#include "comm/mpi_communicator.hpp"

#include <fmt/format.h>

#include <array>
#include <limits>

namespace lockstep {

void checkMpi(int status) {
    if (status != MPI_SUCCESS) {
        std::array<char, MPI_MAX_ERROR_STRING> text{};
        int length = 0;
        MPI_Error_string(status, text.data(), &length);
        throw Error(ExitCode::RunFailed, fmt::format("MPI failed: {}", text.data()));
    }
}

int mpiCount(std::size_t bytes) {
    if (bytes > std::numeric_limits<int>::max()) {
        throw Error(ExitCode::RunFailed, "a message is larger than 2 GiB");
    }
    return static_cast<int>(bytes);
}

bool isComplete(MPI_Request& request) {
    int complete = 0;
    checkMpi(MPI_Test(&request, &complete, MPI_STATUS_IGNORE));
    return complete != 0;
}

MpiCommunicator::~MpiCommunicator() {
    if (handle_ != MPI_COMM_WORLD) {
        MPI_Comm_free(&handle_);  // Collective in name, but it only drops a reference.
    }
}

void MpiCommunicator::gatherBytes(ConstBytes mine, const std::vector<std::size_t>& sizes, Bytes all,
                                  Audience audience) const {
    std::vector<int> counts;
    std::vector<int> starts;
    for (std::size_t start = 0; const std::size_t size : sizes) {
        counts.push_back(mpiCount(size));
        starts.push_back(mpiCount(start));
        start += size;
    }
    MPI_Request gathering = MPI_REQUEST_NULL;
    checkMpi(audience == Audience::All
                 ? MPI_Iallgatherv(mine.data(), counts[rank()], MPI_BYTE, all.data(), counts.data(),
                                   starts.data(), MPI_BYTE, handle_, &gathering)
                 : MPI_Igatherv(mine.data(), counts[rank()], MPI_BYTE, all.data(), counts.data(),
                                starts.data(), MPI_BYTE, 0, handle_, &gathering));
    waitUntil([&] { return isComplete(gathering); }, "the other ranks");
}

std::unique_ptr<Communicator> MpiCommunicator::subgroup(const std::vector<int>& members, int rank,
                                                        std::vector<int> nodes) const {
    MPI_Comm group = MPI_COMM_NULL;
    checkMpi(MPI_Comm_split(handle_, members.front(), rank, &group));
    return std::make_unique<MpiCommunicator>(group, rank, std::move(nodes));
}

}  // namespace lockstep
