// Only for files in comm, which alone sees mpi.h.
#pragma once

#include <mpi.h>

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// Throws unless `status` is MPI's success.
void checkMpi(int status);
/// `bytes` as MPI counts them. Throws if they are too many.
int mpiCount(std::size_t bytes);
bool isComplete(MPI_Request& request);

/// Ranks that are processes.
class MpiCommunicator final : public Communicator {
public:
    /// Owns `handle`, unless that is the world.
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
                     Audience audience) const override;
    void broadcastBytes(Bytes bytes) const override;
    [[nodiscard]] std::unique_ptr<Communicator> subgroup(const std::vector<int>& members, int rank,
                                                         std::vector<int> nodes) const override;

private:
    MPI_Comm handle_;
};

}  // namespace lockstep
