#include "comm/ranks/mpi_communicator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "comm/ranks/watchdog.hpp"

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
        throw Error(ExitCode::RunFailed,
                    "a message is larger than the 2 GiB that MPI can count; use more ranks");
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
                                  GatherTo receivers) const {
    // MPI counts in int, so `all` is filled one chunk at a time.
    constexpr std::size_t kChunkBytes = std::size_t{1} << 30U;
    std::vector<std::size_t> bounds(sizes.size() + 1);
    std::partial_sum(sizes.begin(), sizes.end(), bounds.begin() + 1);
    for (std::size_t first = 0; first < bounds.back(); first += kChunkBytes) {
        const auto inChunk = [&](std::size_t place) {
            return static_cast<int>(std::clamp(place, first, first + kChunkBytes) - first);
        };
        std::vector<int> counts(size());
        std::vector<int> starts(size());
        for (int other = 0; other < size(); ++other) {
            starts[other] = inChunk(bounds[other]);
            counts[other] = inChunk(bounds[other + 1]) - starts[other];
        }
        const std::size_t sent = std::clamp(first, bounds[rank()], bounds[rank() + 1]) - bounds[rank()];
        const std::byte* from = mine.subspan(sent).data();
        std::byte* to = all.empty() ? nullptr : &all[first];
        MPI_Request gathering = MPI_REQUEST_NULL;
        checkMpi(receivers == GatherTo::AllRanks
                     ? MPI_Iallgatherv(from, counts[rank()], MPI_BYTE, to, counts.data(), starts.data(),
                                       MPI_BYTE, handle_, &gathering)
                     : MPI_Igatherv(from, counts[rank()], MPI_BYTE, to, counts.data(), starts.data(),
                                    MPI_BYTE, 0, handle_, &gathering));
        waitUntil([&] { return isComplete(gathering); }, "the other ranks");
    }
}

Communicator::Parcels MpiCommunicator::exchangeParcels(const Parcels& out) const {
    std::vector<int> outCounts(size()), outStarts(size()), inCounts(size()), inStarts(size());
    for (int other = 0; other < size(); ++other) {
        outCounts[other] = mpiCount(out[other].size());
        outStarts[other] = mpiCount(out.starts[other]);
    }
    MPI_Request request = MPI_REQUEST_NULL;
    checkMpi(MPI_Ialltoall(outCounts.data(), 1, MPI_INT, inCounts.data(), 1, MPI_INT, handle_, &request));
    waitUntil([&] { return isComplete(request); }, "the other ranks");

    Parcels in;
    for (int other = 0; other < size(); ++other) {
        inStarts[other] = mpiCount(in.starts.back());
        in.starts.push_back(in.starts.back() + inCounts[other]);
    }
    // Open MPI takes two null buffers for one and the same, and its release 4.1.1 then hangs.
    in.bytes.reserve(1);
    in.bytes.resize(in.starts.back());
    checkMpi(MPI_Ialltoallv(out.bytes.data(), outCounts.data(), outStarts.data(), MPI_BYTE, in.bytes.data(),
                            inCounts.data(), inStarts.data(), MPI_BYTE, handle_, &request));
    waitUntil([&] { return isComplete(request); }, "the other ranks");
    return in;
}

void MpiCommunicator::broadcastBytes(Bytes bytes) const {
    MPI_Request request = MPI_REQUEST_NULL;
    checkMpi(MPI_Ibcast(bytes.data(), mpiCount(bytes.size()), MPI_BYTE, 0, handle_, &request));
    waitUntil([&] { return isComplete(request); }, "the other ranks");
}

void MpiCommunicator::allReduceSum(std::span<std::int64_t> values) const {
    // Summed as unsigned, which gives the same bits and makes overflow well defined.
    MPI_Request request = MPI_REQUEST_NULL;
    checkMpi(MPI_Iallreduce(MPI_IN_PLACE, values.data(), mpiCount(values.size()), MPI_UINT64_T, MPI_SUM,
                            handle_, &request));
    waitUntil([&] { return isComplete(request); }, "the other ranks");
}

std::unique_ptr<Communicator> MpiCommunicator::subgroup(const std::vector<int>& members, int rank,
                                                        std::vector<int> nodes) const {
    const Watchdog::ScopedTimeout limit(timeout(), "the other ranks in MPI_Comm_split");
    MPI_Comm group = MPI_COMM_NULL;
    checkMpi(MPI_Comm_split(handle_, members.front(), rank, &group));
    return std::make_unique<MpiCommunicator>(group, rank, std::move(nodes));
}

}  // namespace lockstep
