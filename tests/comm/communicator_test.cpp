#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <limits>

#include "comm/transport/peer_reach.hpp"
#include "tests/comm/harness.hpp"

namespace lockstep::test {
namespace {

/// Rank 0 of two ranks on different nodes, as a stub. A gather returns its own value for both ranks.
class TwoNodes final : public Communicator {
public:
    TwoNodes() : Communicator(0, {0, 1}) {}
    [[nodiscard]] bool ranksAreThreads() const override { return false; }
    void allReduceSum(std::span<std::int64_t> /*values*/) const override {}

protected:
    void broadcastBytes(Bytes /*bytes*/) const override {}
    [[nodiscard]] Parcels exchangeParcels(const Parcels& out) const override { return out; }
    void gatherBytes(ConstBytes mine, const std::vector<std::size_t>& /*sizes*/, Bytes all,
                     GatherTo /*receivers*/) const override {
        std::ranges::copy(mine, std::ranges::copy(mine, all.begin()).out);
    }

    [[nodiscard]] std::unique_ptr<Communicator> subgroup(const std::vector<int>& /*members*/, int /*rank*/,
                                                         std::vector<int> /*nodes*/) const override {
        return nullptr;
    }
};

}  // namespace

TEST_CASE("Gathers keep the order of the ranks", "[host]") {
    onEveryRank([](Communicator& world) {
        expect(world.rankOnNode() == world.rank() && world.ranksOnNode() == world.size(), "one node");
        const std::vector<int> own(1000 * world.rank(), world.rank());
        const auto values = world.allGather(10 * world.rank());
        const auto flags = world.allGather(world.rank() == 1);
        const auto texts = world.allGatherText(std::string(world.rank(), 'x'));
        const auto vectors = world.allGatherVectors(own);
        for (int rank = 0; rank < world.size(); ++rank) {
            expect(values[rank] == 10 * rank && flags[rank] == (rank == 1), "each rank's value");
            expect(texts[rank] == std::string(rank, 'x'), "each rank's text");
            expect(vectors[rank] == std::vector(1000 * rank, rank), "each rank's vector");
        }
        const auto onFirst = world.gatherVectorsOnRoot(own);
        expect(world.rank() == 0 ? onFirst == vectors : onFirst.empty(), "the vectors on rank 0 only");
        expect(world.onAnyRank(world.rank() == 1) && !world.onAnyRank(false), "onAnyRank to be an or");
    });
}

TEST_CASE("allToAll gives each rank what the others hold for it", "[host]") {
    onEveryRank([](Communicator& world) {
        // Some are empty, and no two directions are alike.
        const auto parcel = [](int from, int to) {
            return std::vector((from + 2 * to) % 3 * 500, 10 * from + to);
        };
        std::vector<std::vector<int>> out(world.size());
        for (int to = 0; to < world.size(); ++to) {
            out[to] = parcel(world.rank(), to);
        }
        const auto in = world.allToAll(out);
        for (int from = 0; from < world.size(); ++from) {
            expect(in[from] == parcel(from, world.rank()), "each rank's parcel");
        }
        // All ranks but the first are idle.
        std::vector<std::vector<int>> sparse(world.size());
        sparse[0].resize(world.rank() == 0 ? 3 : 0, 7);
        expect(world.allToAll(sparse) == sparse, "only rank 0's parcel for itself");
        expect(world.onAnyRank(true), "the next collective to work");
    });
}

TEST_CASE("A broadcast gives every rank the value of rank 0", "[host]") {
    onEveryRank([](Communicator& world) {
        for (int round = 0; round < 5; ++round) {
            expect(world.broadcast(100 * round + world.rank()) == 100 * round, "rank 0's value");
        }
        for (const int length : {0, 1, 100000}) {
            const std::vector<int> own(length + 3 * world.rank(), 7 + world.rank());
            expect(world.broadcast(own) == std::vector(length, 7),
                   "rank 0's vector, whatever the own length");
        }
        expect(world.split(0, -world.rank())->broadcast(world.rank()) == world.size() - 1,
               "the value of the group's own rank 0");
    });
}

TEST_CASE("allReduceSum adds exactly, and wraps on overflow", "[host]") {
    onEveryRank([](Communicator& world) {
        constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
        constexpr std::int64_t kBeyondDouble = (std::int64_t{1} << 55U) + 1;
        const std::int64_t rank = world.rank();
        const std::int64_t ranks = world.size();
        std::vector<std::int64_t> values{rank + 1, -rank, kBeyondDouble, rank < 2 ? kMost : 0};
        world.allReduceSum(values);
        expect(values == std::vector<std::int64_t>{ranks * (ranks + 1) / 2, -ranks * (ranks - 1) / 2,
                                                   ranks * kBeyondDouble, -2},
               "the sums");
        world.allReduceSum({});

        std::vector<std::int64_t> many(50000, 1);
        world.split(world.rank() % 2)->allReduceSum(many);
        expect(many == std::vector(many.size(), (ranks + 1 - rank % 2) / 2), "sums over the group only");
    });
}

TEST_CASE("The groups of a split gather by themselves", "[host]") {
    onEveryRank([](Communicator& world) {
        const int colour = world.rank() % 2;
        const auto group = world.split(colour);
        std::vector<int> members;
        for (int rank = colour; rank < world.size(); rank += 2) {
            members.push_back(rank);
        }
        expect(group->rank() == world.rank() / 2 && group->timeout() == world.timeout(),
               "order and time-out kept");
        for (int gather = 0; gather <= 3 * colour; ++gather) {
            expect(group->allGather(world.rank()) == members, "the group's members");
        }
    });
}

TEST_CASE("A split orders its ranks by their keys", "[host]") {
    onEveryRank([](Communicator& world) {
        const int last = world.size() - 1;
        const auto reversed = world.split(0, -world.rank());
        expect(reversed->rank() == last - world.rank(), "the reverse order");
        expect(reversed->allGather(world.rank()).front() == last, "gathers in the new order");
    });
}

TEST_CASE("A failure on one rank is thrown on all by collectively", "[host]") {
    onEveryRank([](Communicator& world) {
        try {
            world.collectively([&] {
                if (world.rank() == 1) {
                    throw Error(ExitCode::BadInput, "no such file", ErrorCause::WrongData);
                }
            });
            expect(false, "an error");
        } catch (const CollectiveError& error) {
            expect(error.code() == ExitCode::BadInput && error.what() == std::string("no such file"),
                   "rank 1's error");
            expect(error.cause() == ErrorCause::WrongData, "its cause");
        }
    });
}

TEST_CASE("A wait ends at the time-out", "[host]") {
    onEveryRank([](Communicator& world) {
        const auto impatient = world.split(0);
        impatient->setTimeout(0.02);
        try {
            impatient->waitUntil([] { return false; }, "Godot");
            expect(false, "an error");
        } catch (const Error& error) {
            expect(error.code() == ExitCode::RunFailed &&
                       std::string(error.what()).find("Godot") != std::string::npos,
                   "the error to name the wait");
            expect(error.cause() == ErrorCause::Timeout, "the cause Timeout");
        }
    });
}

TEST_CASE("Another node is out of peer's reach", "[host]") {
    const TwoNodes world;
    CHECK(world.ranksOnNode() == 1);
    CHECK(PeerReach(world, false).obstacleBetween({0, Side::Host}, {1, Side::Host}) ==
          "ranks 0 and 1 are on different nodes");
}

}  // namespace lockstep::test
