#include "comm/thread_communicator.hpp"

#include <algorithm>

namespace lockstep {

void ThreadCommunicator::gatherBytes(ConstBytes mine, const std::vector<std::size_t>& /*sizes*/, Bytes all,
                                     Audience audience) const {
    auto& board = meeting_->boards[gathers_ % 2];
    board[rank()].assign(mine.begin(), mine.end());
    ++gathers_;
    ++meeting_->arrivals;
    waitUntil([&] { return meeting_->arrivals >= gathers_ * size(); }, "the other ranks");
    if (audience == Audience::All || rank() == 0) {
        for (auto next = all.begin(); const std::vector<std::byte>& part : board) {
            next = std::ranges::copy(part, next).out;
        }
    }
}

std::unique_ptr<Communicator> ThreadCommunicator::subgroup(const std::vector<int>& members, int rank,
                                                           std::vector<int> /*nodes*/) const {
    const auto offered = rank == 0 ? std::make_shared<Meeting>(static_cast<int>(members.size())) : nullptr;
    return std::make_unique<ThreadCommunicator>(shareAmongThreads(*this, offered)[members.front()], rank);
}

}  // namespace lockstep
