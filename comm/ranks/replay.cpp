#include "comm/ranks/replay.hpp"

#include <algorithm>

namespace lockstep {

Error strayedFromRecording() {
    return {ExitCode::Fail, "alone, a rank asked for other messages than it had received among the others"};
}

RecordingCommunicator::RecordingCommunicator(const Communicator& inner, CollectiveResults& results)
    : Communicator(inner.rank(), inner.nodesOfRanks()), inner_(inner), results_(results) {
    setTimeout(inner.timeout());
}

void RecordingCommunicator::allReduceSum(std::span<std::int64_t> values) const {
    inner_.allReduceSum(values);
    keep(std::as_bytes(values));
}

void RecordingCommunicator::gatherBytes(ConstBytes mine, const std::vector<std::size_t>& sizes, Bytes all,
                                        GatherTo receivers) const {
    inner_.gatherBytes(mine, sizes, all, receivers);
    keep(all);
}

Communicator::Parcels RecordingCommunicator::exchangeParcels(const Parcels& out) const {
    Parcels in = inner_.exchangeParcels(out);
    keep(std::as_bytes(std::span(in.starts)));
    keep(in.bytes);
    return in;
}

void RecordingCommunicator::broadcastBytes(Bytes bytes) const {
    inner_.broadcastBytes(bytes);
    keep(bytes);
}

std::unique_ptr<Communicator> RecordingCommunicator::subgroup(const std::vector<int>& members, int rank,
                                                              std::vector<int> nodes) const {
    std::unique_ptr<Communicator> group = inner_.subgroup(members, rank, std::move(nodes));
    group->setTimeout(timeout());
    auto recording = std::make_unique<RecordingCommunicator>(*group, results_);
    recording->owned_ = std::move(group);
    return recording;
}

Communicator::Parcels ReplayingCommunicator::exchangeParcels(const Parcels& out) const {
    Parcels in{.starts = out.starts};
    answer(std::as_writable_bytes(std::span(in.starts)));
    in.bytes.resize(in.starts.back());
    answer(in.bytes);
    return in;
}

void ReplayingCommunicator::answer(Bytes result) const {
    if (results_.empty() || results_.front().size() != result.size()) {
        throw strayedFromRecording();
    }
    std::ranges::copy(results_.front(), result.begin());
    results_.pop_front();
}

}  // namespace lockstep
