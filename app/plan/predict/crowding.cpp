#include "app/plan/predict/crowding.hpp"

#include <omp.h>

#include <algorithm>
#include <barrier>
#include <thread>

#include "app/setup/planning.hpp"
#include "app/step/simulation.hpp"
#include "app/systems/builtin.hpp"
#include "comm/ranks/thread_communicator.hpp"

namespace lockstep::plan {

namespace {

/// Of `copies` runs at once, in the median round.
double slowestSeconds(const System& system, const RunPlan& plan, int copies) {
    constexpr int kRounds = 9;  // On a shared host, a burst of other work can spoil several.
    std::vector<std::vector<double>> seconds(kRounds, std::vector<double>(copies));
    std::barrier together(copies);
    const auto runCopy = [&](int copy) {
        omp_set_num_threads(1);
        const ThreadCommunicator alone(std::make_shared<ThreadCommunicator::Meeting>(1), 0);
        for (std::vector<double>& round : seconds) {
            together.arrive_and_wait();
            round[copy] =
                simulate(system, plan, alone, {}, {.observe = [](const StepReport&) {}}).wallSeconds;
        }
    };
    std::vector<std::jthread> threads(copies);
    for (int copy = 0; copy < copies; ++copy) {
        threads[copy] = std::jthread(runCopy, copy);
    }
    threads.clear();
    std::vector<double> slowest(kRounds);
    std::ranges::transform(seconds, slowest.begin(), std::ranges::max);
    std::ranges::sort(slowest);
    return slowest[kRounds / 2];
}

}  // namespace

double measureSlowdown(int ranks) {
    const System system = buildSystem("water", 6000, 1);
    const RunPlan plan = planRun(system, {.length = {.steps = 20}}, {.whyNoGpu = "cores are being timed"});
    static const double kAlone = slowestSeconds(system, plan, 1);
    return std::max(1.0, slowestSeconds(system, plan, ranks) / kAlone);
}

}  // namespace lockstep::plan
