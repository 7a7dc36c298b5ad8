// A mesh that several ranks share.
#include "app/systems/builtin.hpp"
#include "decomposition/mesh/cores.hpp"
#include "decomposition/mesh/overlap.hpp"
#include "kernels/device/call_counts.hpp"
#include "kernels/pme/slabs.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

constexpr int kListLifetime = 5;

/// Water that fills a third of the box along x, so that some footprints are small and some empty.
System longBox(Int3 meshSize) {
    System system = buildSystem("water", 900, 1);
    system.box.vectors.xx *= 3;
    system.interactions.meshSize = meshSize;
    system.dynamics.steps = 20;
    system.dynamics.intervals.forces = 20;
    return system;
}

void checkSameBits(const History& divided, const History& whole) {
    REQUIRE(divided.frames.size() == whole.frames.size());
    REQUIRE(divided.energies.size() == whole.energies.size());
    CHECK(divided.frames.back().hash() == whole.frames.back().hash());
    CHECK(divided.energies.back().terms == whole.energies.back().terms);
}

TEST_CASE("slabs and columns cover the mesh once", "[geometry]") {
    constexpr Int3 kSize{7, 9, 10};
    for (const int ranks : {1, 2, 3, 7, 8, 11, 36}) {
        INFO(ranks);
        const MeshSlabs slabs{kSize, ranks};
        const auto coversOnce = [&](const MeshBlock& whole, const auto& partOf) {
            std::vector<int> owners(whole.count());
            for (int rank = 0; rank < ranks; ++rank) {
                for (int number = 0; number < partOf(rank).count(); ++number) {
                    ++owners.at(whole.numberOf(partOf(rank).indexOf(number)));
                }
            }
            return std::ranges::count(owners, 1) == whole.count();
        };
        CHECK(coversOnce({.size = kSize}, [&](int rank) { return slabs.slabOf(rank); }));
        CHECK(coversOnce(modesOf(kSize), [&](int rank) { return slabs.columnsOf(rank); }));
    }
}

TEST_CASE("each PP rank has the mesh rank whose run it is in", "[geometry]") {
    for (const RankLayout ranks : {RankLayout{{7, 1, 1}, 3}, RankLayout{{2, 1, 1}, 5},
                                   RankLayout{{2, 2, 2}, 4}, RankLayout{{3, 2, 1}, 0}}) {
        for (int rank = 0; rank < ranks.ppRanks(); ++rank) {
            const int member = ranks.meshRankOf(rank) - ranks.firstMeshRank();
            CHECK((ranks.firstClientOf(member) <= rank && rank < ranks.firstClientOf(member + 1)));
            CHECK((ranks.meshRankOf(rank) == rank) == (ranks.pmeRanks == 0));
        }
    }
}

TEST_CASE("a footprint has room for the margin and the stencil, and wraps", "[geometry]") {
    constexpr Int3 kSize{20, 20, 20};
    constexpr int kOrder = 4;
    const std::array cores{MeshBlock{{0, 10, 3}, {1, 1, 9}}, MeshBlock{{18, 10, 12}, {1, 2, 7}}, MeshBlock{}};
    const Footprint footprint = Footprint::around(coverOf(cores, kSize), 1, kOrder, kSize);
    CHECK(footprint.points.first == Int3{17, 9, 0});
    CHECK(footprint.points.size == Int3{8, 7, 20});
    CHECK(runsIn(footprint.points, {{2, 0, 0}, {16, 20, 20}}, kSize.x).size() == 2);

    Excursions seen;
    footprint.note({1, 9, 0}, kOrder, kSize, seen);
    CHECK((seen.furthest == 2 && seen.left == 0));
    footprint.note({2, 10, 5}, kOrder, kSize, seen);
    CHECK(seen.left == 1);
    CHECK(footprint.placeOf({2, 10, 5}, kOrder, kSize) == Int3{4, 1, 5});
}

TEST_ON_BOTH_SIDES("every number of PME ranks gives the bits of one rank", "[domains]") {
    using enum TransportKind;
    struct Case {
        Int3 mesh;
        RankLayout ranks;
        TransportKind transport;
    };
    // On the GPU, these take planes that fit shared memory and that do not, an odd size along z, and a prime
    // factor that needs the general transforms. Twelve ranks have more runs than one kernel takes. In the
    // last case, some slabs and columns are empty.
    for (const auto& [mesh, ranks, transport] :
         {Case{{55, 20, 21}, {{6, 1, 1}, 0}, Peer}, Case{{60, 20, 20}, {{1, 2, 2}, 0}, Direct},
          Case{{51, 20, 19}, {{3, 1, 1}, 2}, Staged}, Case{{48, 96, 96}, {{1, 1, 1}, 3}, Peer},
          Case{{54, 18, 24}, {{2, 1, 1}, 4}, Direct}, Case{{60, 20, 20}, {{1, 3, 4}, 0}, Peer},
          Case{{10, 8, 9}, {{2, 1, 1}, 11}, Peer}}) {
        CAPTURE(mesh.x, ranks.pmeRanks);
        const System system = longBox(mesh);
        checkSameBits(runDivided(system, side, kListLifetime, ranks, transport),
                      run(system, side, kListLifetime));
    }
}

TEST_ON_BOTH_SIDES("atoms that outrun their footprint change no bit, and no step is reported twice",
                   "[domains]") {
    constexpr int kLongLifetime = 50;
    System system = longBox({110, 20, 21});
    system.dynamics.intervals.momentumRemoval = system.dynamics.intervals.thermostat = 0;
    system.dynamics.timeStep = 0.0005;
    system.dynamics.steps = 140;
    for (Atom& atom : system.topology.moleculeTypes.front().atoms) {
        atom.charge = 0.01 * atom.mass;  // So that all accelerate alike.
    }
    system.interactions.electricField[0].amplitude = 400;
    const History whole = run(system, side, kLongLifetime);
    // The second keeps a state at step 50, to which it goes back.
    for (const auto& [ranks, saveStep] : {std::pair{RankLayout{{2, 1, 1}, 0}, 1000}, {{{1, 1, 1}, 2}, 50}}) {
        const History divided =
            runDivided(system, side, kLongLifetime, ranks, TransportKind::Peer, {.saveStep = saveStep});
        CHECK(divided.rewinds > 0);
        CHECK(divided.frames.back().hash() == whole.frames.back().hash());
        CHECK(divided.energies.back().terms == whole.energies.back().terms);
        CHECK(std::ranges::adjacent_find(divided.frames, std::greater_equal(), &Snapshot::step) ==
              divided.frames.end());
    }
}

/// Finds the most calls that any thread rank makes in a step that neither searches nor couples.
class CallCounter final : public ChannelHook {
public:
    void beforeStep(const StepWork& /*work*/) override { gpu::callCounts = {}; }
    void afterStep(const StepWork& work) override {
        if (!work.searches && !work.prunes && !work.computesGlobals && !work.measuresKineticEnergy &&
            !work.rescalesVelocities && !work.removesMomentum) {
            raiseAtomically(launches, gpu::callCounts.launches);
            raiseAtomically(waits, gpu::callCounts.waits);
        }
    }

    std::uint64_t launches = 0, waits = 0;
};

TEST_CASE("an ordinary step over peer keeps to its launches, and the host never waits", "[domains][gpu]") {
    System system = buildSystem("water", 6000, 1);
    system.interactions.meshSize = {32, 32, 32};
    system.dynamics.steps = 20;
    // None of these grows with the number of neighbours or clients. An exchange takes two kernels at most.
    constexpr unsigned kDomain =
        2 * 2 + 3 + 2 * 2 + 1;                         // Pairs, the halo's packing and exchanges, the update.
    constexpr unsigned kMeshPart = 2 + 2 + 3 + 4 * 2;  // Spread and gather, slabs, transforms, exchanges.
    constexpr unsigned kLink = 2;
    for (const auto& [ranks, budget] : {std::pair{RankLayout{{2, 2, 2}, 0}, kDomain + kMeshPart},
                                        {{{2, 2, 2}, 1}, kDomain + kLink},
                                        {{{3, 2, 1}, 2}, kMeshPart + kLink}}) {
        CallCounter counter;
        runDivided(system, gpuOrSkip(), 20, ranks, TransportKind::Peer, {.hook = &counter});
        CAPTURE(ranks.pmeRanks);
        CHECK(counter.launches > 0);
        CHECK(counter.launches <= budget);
        CHECK(counter.waits == 0);
    }
}

}  // namespace
}  // namespace lockstep::test
