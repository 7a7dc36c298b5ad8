#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "comm/communicator.hpp"

namespace lockstep {

/// Ranks that are threads of this process.
class ThreadCommunicator final : public Communicator {
public:
    /// Where the threads leave their parts of a gather. Gathers use the two boards in turn, because a thread
    /// can be at most one gather ahead of the slowest.
    struct Meeting {
        explicit Meeting(int ranks) { boards.fill(std::vector<std::vector<std::byte>>(ranks)); }

        std::array<std::vector<std::vector<std::byte>>, 2> boards;
        std::atomic<std::uint64_t> arrivals = 0;
    };

    ThreadCommunicator(std::shared_ptr<Meeting> meeting, int rank)
        : Communicator(rank, std::vector(meeting->boards[0].size(), 0)), meeting_(std::move(meeting)) {}

    [[nodiscard]] bool ranksAreThreads() const override { return true; }

protected:
    void gatherBytes(ConstBytes mine, const std::vector<std::size_t>& sizes, Bytes all,
                     Audience audience) const override;
    [[nodiscard]] std::unique_ptr<Communicator> subgroup(const std::vector<int>& members, int rank,
                                                         std::vector<int> nodes) const override;

private:
    std::shared_ptr<Meeting> meeting_;
    mutable std::uint64_t gathers_ = 0;
};

/// Every thread's `object`, in rank order. Shared ownership lets a thread fail while others still use its
/// object. Collective.
template <class T>
std::vector<std::shared_ptr<T>> shareAmongThreads(const Communicator& threads,
                                                  const std::shared_ptr<T>& object) {
    std::vector<std::shared_ptr<T>> objects;
    for (const std::shared_ptr<T>* theirs : threads.gather(&object)) {
        objects.push_back(*theirs);
    }
    threads.barrier();  // Nobody's argument may end before all have copied it.
    return objects;
}

}  // namespace lockstep
