#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// Ranks that are threads of this process.
class ThreadCommunicator final : public Communicator {
public:
    /// Where the threads leave their parts of a collective. Collectives use the two sets in turn, because a
    /// thread can be at most one collective ahead of the slowest.
    struct Meeting {
        using Parts = std::vector<std::vector<std::byte>>;  ///< By rank.

        explicit Meeting(int ranks) { parts.fill(Parts(ranks)); }

        std::array<Parts, 2> parts;
        std::atomic<std::uint64_t> arrivals = 0;
    };

    ThreadCommunicator(std::shared_ptr<Meeting> meeting, int rank)
        : Communicator(rank, std::vector(meeting->parts[0].size(), 0)), meeting_(std::move(meeting)) {}

    [[nodiscard]] bool ranksAreThreads() const override { return true; }
    void allReduceSum(std::span<std::int64_t> values) const override;

protected:
    void gatherBytes(ConstBytes mine, const std::vector<std::size_t>& sizes, Bytes all,
                     Audience audience) const override;
    void broadcastBytes(Bytes bytes) const override;
    [[nodiscard]] std::unique_ptr<Communicator> subgroup(const std::vector<int>& members, int rank,
                                                         std::vector<int> nodes) const override;

private:
    /// Waits for every thread's part. They stay valid until this thread's next collective.
    const Meeting::Parts& share(ConstBytes mine) const;

    std::shared_ptr<Meeting> meeting_;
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
    threads.barrier();  // Nobody's argument may end before all have copied it.
    return objects;
}

}  // namespace lockstep
