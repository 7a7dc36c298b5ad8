// The communicator of MPI processes. Include it only within comm, since no other folder sees mpi.h.
#pragma once

#include <mpi.h>

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// Throws unless `status` is MPI_SUCCESS.
void checkMpi(int status);
/// `bytes` as an MPI count. Throws if it does not fit an int.
int mpiCount(std::size_t bytes);
/// Calls MPI_Test.
bool isComplete(MPI_Request& request);

/// Ranks that are processes.
class MpiCommunicator final : public Communicator {
public:
    /// Owns `handle`, unless that is MPI_COMM_WORLD.
    MpiCommunicator(MPI_Comm handle, int rank, std::vector<int> nodes)
        : Communicator(rank, std::move(nodes)), handle_(handle) {}
    ~MpiCommunicator() override;

    /// The handle of `ranks`, which must be processes.
    static MPI_Comm handleOf(const Communicator& ranks) {
        return dynamic_cast<const MpiCommunicator&>(ranks).handle_;
    }

    [[nodiscard]] bool ranksAreThreads() const override { return false; }
    void allReduceSum(std::span<std::int64_t> values) const override;

protected:
    void gatherBytes(ConstBytes mine, const std::vector<std::size_t>& sizes, Bytes all,
                     GatherTo receivers) const override;
    [[nodiscard]] Parcels exchangeParcels(const Parcels& out) const override;
    void broadcastBytes(Bytes bytes) const override;
    [[nodiscard]] std::unique_ptr<Communicator> subgroup(const std::vector<int>& members, int rank,
                                                         std::vector<int> nodes) const override;

private:
    MPI_Comm handle_;
};

}  // namespace lockstep
