// Preloaded into Lockstep, this gives any MPI the fault that FAULTY_MPI names, through the profiling
// interface.
#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>
#include <vector>

namespace {

bool has(std::string_view fault) {
    const char* chosen = std::getenv("FAULTY_MPI");
    return chosen != nullptr && chosen == fault;
}

int ownRank() {
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

/// A copy of the first message that was sent from `buffer` with this size.
std::vector<char>& firstSentFrom(const void* buffer, int count) {
    static std::map<std::pair<const void*, int>, std::vector<char>> sent;
    const auto* bytes = static_cast<const char*>(buffer);
    return sent.try_emplace({buffer, count}, bytes, bytes + count).first->second;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

int MPI_Isend(const void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm ranks,
              MPI_Request* request) {
    if (has("crash")) {
        std::raise(SIGSEGV);
    }
    if (has("exit")) {
        std::exit(255);
    }
    while (has("hang") && ownRank() == 2 && peer == 1) {
        pause();
    }
    if (has("stale") && count == 4097) {
        buffer = firstSentFrom(buffer, count).data();
    }
    const bool flips = (has("one size") && count == 8191) || (has("last in flight") && tag == 3) ||
                       (has("one pair") && ownRank() == 3 && peer == 1) ||
                       (has("timed size") && count == 1000) || (has("probe size") && count == 64);
    if (flips) {
        static std::vector<std::vector<char>> copies;
        const auto* bytes = static_cast<const char*>(buffer);
        copies.emplace_back(bytes, bytes + count).back() += 1;
        buffer = copies.back().data();
    }
    return PMPI_Isend(buffer, count, type, peer, tag, ranks, request);
}

int MPI_Put(const void* buffer, int count, MPI_Datatype type, int peer, MPI_Aint place, int peerCount,
            MPI_Datatype peerType, MPI_Win window) {
    if (has("put crashes") && ownRank() == 1) {
        std::raise(SIGSEGV);
    }
    if (has("put fails")) {
        return MPI_ERR_OTHER;
    }
    return PMPI_Put(buffer, count, type, peer, place, peerCount, peerType, window);
}

int MPI_Get_processor_name(char* name, int* length) {
    if (!has("two nodes")) {
        return PMPI_Get_processor_name(name, length);
    }
    *length = std::snprintf(name, MPI_MAX_PROCESSOR_NAME, "node%d", ownRank() / 2);
    return MPI_SUCCESS;
}

int MPIX_Query_cuda_support() {  // NOLINT(misc-use-internal-linkage)
    return has("claims cuda") ? 1 : 0;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
