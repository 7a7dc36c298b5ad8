#include "comm/ranks/communicator.hpp"

#include <algorithm>
#include <numeric>
#include <thread>

#include "comm/ranks/abort.hpp"
#include "comm/ranks/watchdog.hpp"

namespace lockstep {
namespace {

thread_local std::vector<const ProgressHook*> hooksOfThisRank;

}  // namespace

ProgressHook::ProgressHook(std::function<void()> poll) : poll_(std::move(poll)) {
    hooksOfThisRank.push_back(this);
}

ProgressHook::~ProgressHook() {
    std::erase(hooksOfThisRank, this);
}

void ProgressHook::pollAll() {
    for (const ProgressHook* hook : hooksOfThisRank) {
        hook->poll_();
    }
}

int Communicator::rankOnNode() const {
    return static_cast<int>(std::count(nodes_.begin(), nodes_.begin() + rank_, nodeOf(rank_)));
}

int Communicator::ranksOnNode() const {
    return static_cast<int>(std::ranges::count(nodes_, nodeOf(rank_)));
}

void Communicator::waitUntil(const std::function<bool()>& done, std::string_view what,
                             ErrorCause onTimeout) const {
    constexpr int kEagerPolls = 200;
    for (int polls = 0; polls < kEagerPolls; ++polls) {
        if (done()) {
            return;
        }
        ProgressHook::pollAll();
    }
    const Watchdog::ScopedTimeout inCaseAPollBlocks(timeout_, "the other ranks");
    for (Stopwatch waited; !done(); std::this_thread::yield()) {
        if (waited.read() > timeout_) {
            throw Watchdog::own().timeoutError(timeout_, what, onTimeout);
        }
        ProgressHook::pollAll();
    }
}

std::unique_ptr<Communicator> Communicator::split(int colour, int key) const {
    struct Request {
        int colour, key;
    };
    const std::vector<Request> requests = allGather(Request{colour, key});
    std::vector<int> members;
    for (int rank = 0; rank < size(); ++rank) {
        if (requests[rank].colour == colour) {
            members.push_back(rank);
        }
    }
    std::ranges::stable_sort(members, {}, [&](int rank) { return requests[rank].key; });
    std::vector<int> nodes(members.size());
    std::ranges::transform(members, nodes.begin(), [&](int rank) { return nodeOf(rank); });
    const auto newRank = static_cast<int>(std::ranges::find(members, rank_) - members.begin());
    std::unique_ptr<Communicator> group = subgroup(members, newRank, std::move(nodes));
    group->setTimeout(timeout_);
    return group;
}

void Communicator::gatherPieces(ConstBytes mine, GatherTo receivers,
                                const std::function<void(ConstBytes)>& take) const {
    const std::vector<std::size_t> sizes = allGather(mine.size());
    if (receivers == GatherTo::Root && rank_ != 0) {
        gatherBytes(mine, sizes, {}, receivers);
        return;
    }
    std::vector<std::byte> all(std::reduce(sizes.begin(), sizes.end()));
    gatherBytes(mine, sizes, all, receivers);
    ConstBytes rest = all;
    for (const std::size_t size : sizes) {
        take(rest.first(size));
        rest = rest.subspan(size);
    }
}

std::vector<std::string> Communicator::allGatherText(const std::string& text) const {
    std::vector<std::string> texts;
    gatherPieces(std::as_bytes(std::span(text)), GatherTo::AllRanks, [&](ConstBytes piece) {
        texts.emplace_back(reinterpret_cast<const char*>(piece.data()), piece.size());
    });
    return texts;
}

bool Communicator::onAnyRank(bool condition) const {
    std::int64_t ranks = condition ? 1 : 0;
    allReduceSum({&ranks, 1});
    return ranks > 0;
}

void Communicator::collectively(const std::function<void()>& action) const {
    struct Outcome {
        ExitCode code = ExitCode::Success;
        ErrorCause cause = ErrorCause::Other;
    };
    Outcome own;
    std::string message;
    try {
        action();
    } catch (const std::exception& failure) {
        const Error error = diagnose(failure);
        own = {error.code(), error.cause()};
        message = error.what();
    }
    const std::vector<Outcome> outcomes = allGather(own);
    const auto failed =
        std::ranges::find_if(outcomes, [](Outcome outcome) { return outcome.code != ExitCode::Success; });
    if (failed != outcomes.end()) {
        throw CollectiveError(failed->code, allGatherText(message)[failed - outcomes.begin()], failed->cause);
    }
}

}  // namespace lockstep
