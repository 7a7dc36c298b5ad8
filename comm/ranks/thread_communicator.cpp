#include "comm/ranks/thread_communicator.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/core/arithmetic.hpp"

namespace lockstep {

const ThreadCommunicator::SharedState::Parts& ThreadCommunicator::share(ConstBytes mine) const {
    SharedState::Parts& parts = shared_->parts[collectives_ % 2];
    parts[rank()].assign(mine.begin(), mine.end());
    ++collectives_;
    ++shared_->arrivals;
    waitUntil([&] { return shared_->arrivals >= collectives_ * size(); }, "the other ranks");
    return parts;
}

void ThreadCommunicator::gatherBytes(ConstBytes mine, const std::vector<std::size_t>& /*sizes*/, Bytes all,
                                     GatherTo receivers) const {
    const SharedState::Parts& parts = share(mine);
    if (receivers == GatherTo::AllRanks || rank() == 0) {
        for (auto next = all.begin(); const std::vector<std::byte>& part : parts) {
            next = std::ranges::copy(part, next).out;
        }
    }
}

Communicator::Parcels ThreadCommunicator::exchangeParcels(const Parcels& out) const {
    using Bounds = std::array<std::size_t, 2>;
    std::vector<Bounds> bounds(size());
    const SharedState::Parts& starts = share(std::as_bytes(std::span(out.starts)));
    for (int from = 0; from < size(); ++from) {
        std::memcpy(bounds[from].data(), &starts[from][rank() * sizeof(std::size_t)], sizeof(Bounds));
    }
    const SharedState::Parts& parts = share(out.bytes);
    Parcels in;
    for (int from = 0; from < size(); ++from) {
        const auto [begin, end] = bounds[from];
        in.add(ConstBytes(parts[from]).subspan(begin, end - begin));
    }
    return in;
}

void ThreadCommunicator::broadcastBytes(Bytes bytes) const {
    std::ranges::copy(share(rank() == 0 ? bytes : Bytes()).front(), bytes.begin());
}

void ThreadCommunicator::allReduceSum(std::span<std::int64_t> values) const {
    const SharedState::Parts& parts = share(std::as_bytes(values));
    std::ranges::fill(values, 0);
    for (const std::vector<std::byte>& part : parts) {
        for (std::size_t index = 0; index < values.size(); ++index) {
            std::int64_t term = 0;
            std::memcpy(&term, &part[index * sizeof term], sizeof term);
            values[index] = addWrapping(values[index], term);
        }
    }
}

std::unique_ptr<Communicator> ThreadCommunicator::subgroup(const std::vector<int>& members, int rank,
                                                           std::vector<int> /*nodes*/) const {
    const auto offered =
        rank == 0 ? std::make_shared<SharedState>(static_cast<int>(members.size())) : nullptr;
    return std::make_unique<ThreadCommunicator>(shareAmongThreads(*this, offered)[members.front()], rank);
}

}  // namespace lockstep
