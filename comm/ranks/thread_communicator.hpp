#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// Ranks that are threads of this process.
class ThreadCommunicator final : public Communicator {
public:
    /// The buffers that hold each thread's contribution to a collective. Collectives alternate between two
    /// sets, which is enough because a thread is at most one collective ahead of the slowest.
    struct SharedState {
        using Parts = std::vector<std::vector<std::byte>>;  ///< By rank.

        explicit SharedState(int ranks) { parts.fill(Parts(ranks)); }

        std::array<Parts, 2> parts;
        std::atomic<std::uint64_t> arrivals = 0;
    };

    ThreadCommunicator(std::shared_ptr<SharedState> shared, int rank)
        : Communicator(rank, std::vector(shared->parts[0].size(), 0)), shared_(std::move(shared)) {}

    [[nodiscard]] bool ranksAreThreads() const override { return true; }
    void allReduceSum(std::span<std::int64_t> values) const override;

protected:
    void gatherBytes(ConstBytes mine, const std::vector<std::size_t>& sizes, Bytes all,
                     GatherTo receivers) const override;
    [[nodiscard]] Parcels exchangeParcels(const Parcels& out) const override;
    void broadcastBytes(Bytes bytes) const override;
    [[nodiscard]] std::unique_ptr<Communicator> subgroup(const std::vector<int>& members, int rank,
                                                         std::vector<int> nodes) const override;

private:
    /// Contributes `mine`, and waits for every thread's part. The parts stay valid until this thread's next
    /// collective.
    const SharedState::Parts& share(ConstBytes mine) const;

    std::shared_ptr<SharedState> shared_;
    mutable std::uint64_t collectives_ = 0;
};

/// Every thread's `object`, in rank order. Shared ownership lets a thread fail while others still use its
/// object. Collective.
template <class T>
std::vector<std::shared_ptr<T>> shareAmongThreads(const Communicator& threads,
                                                  const std::shared_ptr<T>& object) {
    std::vector<std::shared_ptr<T>> objects;
    for (const std::shared_ptr<T>* theirs : threads.allGather(&object)) {
        objects.push_back(*theirs);
    }
    threads.barrier();  // Each `object` must live until all threads have copied it.
    return objects;
}

/// Rank 0's `object`, likewise shared. Collective.
template <class T>
std::shared_ptr<T> broadcastAmongThreads(const Communicator& threads, const std::shared_ptr<T>& object) {
    std::shared_ptr<T> ofRoot = *threads.broadcast(&object);
    threads.barrier();
    return ofRoot;
}

}  // namespace lockstep
