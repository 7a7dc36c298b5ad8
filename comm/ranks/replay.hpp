// Lets a rank repeat its part in collectives without the other ranks.
#pragma once

#include <deque>

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// What one rank got out of each collective, in order, on a communicator and those split from it.
using CollectiveResults = std::deque<std::vector<std::byte>>;

/// The error of a rank that asks for something else than it did when it was recorded.
Error strayedFromRecording();

/// Passes every collective on to `inner`, and keeps its result.
class RecordingCommunicator final : public Communicator {
public:
    RecordingCommunicator(const Communicator& inner, CollectiveResults& results);

    [[nodiscard]] bool ranksAreThreads() const override { return inner_.ranksAreThreads(); }
    void allReduceSum(std::span<std::int64_t> values) const override;

protected:
    void gatherBytes(ConstBytes mine, const std::vector<std::size_t>& sizes, Bytes all,
                     GatherTo receivers) const override;
    [[nodiscard]] Parcels exchangeParcels(const Parcels& out) const override;
    void broadcastBytes(Bytes bytes) const override;
    [[nodiscard]] std::unique_ptr<Communicator> subgroup(const std::vector<int>& members, int rank,
                                                         std::vector<int> nodes) const override;

private:
    void keep(ConstBytes result) const { results_.emplace_back(result.begin(), result.end()); }

    std::unique_ptr<Communicator> owned_;  ///< `inner_`, if this was split from another.
    const Communicator& inner_;
    CollectiveResults& results_;
};

/// Answers each collective at once with the next of `results`, which it uses up.
class ReplayingCommunicator final : public Communicator {
public:
    ReplayingCommunicator(int rank, std::vector<int> nodes, CollectiveResults& results)
        : Communicator(rank, std::move(nodes)), results_(results) {}

    [[nodiscard]] bool ranksAreThreads() const override { return false; }
    void allReduceSum(std::span<std::int64_t> values) const override {
        answer(std::as_writable_bytes(values));
    }

protected:
    void gatherBytes(ConstBytes /*mine*/, const std::vector<std::size_t>& /*sizes*/, Bytes all,
                     GatherTo /*receivers*/) const override {
        answer(all);
    }
    [[nodiscard]] Parcels exchangeParcels(const Parcels& out) const override;
    void broadcastBytes(Bytes bytes) const override { answer(bytes); }
    [[nodiscard]] std::unique_ptr<Communicator> subgroup(const std::vector<int>& /*members*/, int rank,
                                                         std::vector<int> nodes) const override {
        return std::make_unique<ReplayingCommunicator>(rank, std::move(nodes), results_);
    }

private:
    void answer(Bytes result) const;

    CollectiveResults& results_;
};

}  // namespace lockstep
