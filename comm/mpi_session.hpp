#pragma once

#include "comm/communicator.hpp"

namespace lockstep {

/// Starts and ends MPI, which a process can do once.
class MpiSession {
public:
    /// `withGpu` prepares the MPI library for device buffers, where it needs that.
    explicit MpiSession(bool withGpu);
    MpiSession(const MpiSession&) = delete;
    MpiSession& operator=(const MpiSession&) = delete;
    ~MpiSession();

    [[nodiscard]] Communicator& world() const { return *world_; }

    /// Ends all ranks, for a failure that the others cannot be told of.
    [[noreturn]] static void abort(ExitCode code);

    /// Postpones a collective `release` until the ranks leave together, latest first. After `abort` it never
    /// runs.
    static void releaseAtEnd(std::function<void()> release);

private:
    std::unique_ptr<Communicator> world_;
    std::vector<std::function<void()>> postponed_;
};

}  // namespace lockstep
