// The one place where tests put the program's parts together.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "app/cli/options.hpp"
#include "app/host/environment.hpp"
#include "app/io/checkpoint.hpp"
#include "app/step/channel_hook.hpp"
#include "app/step/energies.hpp"
#include "app/step/run_plan.hpp"
#include "comm/transport/table.hpp"
#include "kernels/model/snapshot.hpp"

/// Makes a [cpu] and a [gpu] test case of the body that follows, which sees the back end as `side`.
#define TEST_ON_BOTH_SIDES(name, tags) TEST_WITH_BODY(name, tags, INTERNAL_CATCH_UNIQUE_NAME(bodyOfTest))
#define TEST_WITH_BODY(name, tags, body)          \
    static void body(::lockstep::Side side);      \
    TEST_CASE(name " on the CPU", tags "[cpu]") { \
        body(::lockstep::Side::Host);             \
    }                                             \
    TEST_CASE(name " on the GPU", tags "[gpu]") { \
        body(::lockstep::test::gpuOrSkip());      \
    }                                             \
    static void body(::lockstep::Side side)

namespace lockstep::test {

Side gpuOrSkip();

/// The options of a command that has no flags of its own.
Options optionsFrom(const std::vector<std::string>& flags);

/// What the program decides for these flags on one rank.
RunPlan planFor(const System& system, const std::vector<std::string>& flags, bool hasGpu = false,
                const Environment& environment = {});

/// Every step that computed energies or took a snapshot, as the system's intervals ask.
struct History {
    ListPlan lists;
    std::vector<Energies> energies;
    std::vector<Snapshot> frames;
    std::int64_t listEntries = 0;
    Checkpoint checkpoint;  ///< The last one, if any was due.
    int rewinds = 0;
};

/// Runs the system's own steps with all tasks on `side`.
History run(const System& system, Side side, std::optional<int> searchInterval = {});

/// The same on the GPU, with the pairs dealt out as `tiling` says.
History runTiled(const System& system, int searchInterval, const Tiling& tiling);

struct Extras {
    std::optional<std::int64_t> saveStep;
    ChannelHook* hook = nullptr;  ///< All ranks share it.
};

/// The same as `run` over thread ranks.
History runDivided(const System& system, Side side, int searchInterval, const RankLayout& ranks,
                   TransportKind transport, const Extras& extras = {});

/// The same as `run`, but only from `step` on, and from a checkpoint of that search step.
History runResumed(const System& system, Side side, int searchInterval, std::int64_t step);

enum class Tasks { All, PairsOnly };

struct Evaluation {
    Energies energies;
    std::vector<Double3> forces;
};

/// The first step alone, at the system's positions as they are, with a list that misses nothing.
Evaluation evaluate(System system, Side side, Tasks tasks = Tasks::All);

/// A group and one of its partners, both in topology order.
using GroupPair = std::pair<int, int>;

/// The entries of a list searched to `outerRadius` and then, if there is an `innerRadius`, pruned to that.
std::vector<GroupPair> listedPairs(System system, Side side, double outerRadius,
                                   std::optional<double> innerRadius);

}  // namespace lockstep::test
