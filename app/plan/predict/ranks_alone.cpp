#include "app/plan/predict/ranks_alone.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <utility>

#include "app/setup/solo.hpp"
#include "comm/ranks/launch.hpp"
#include "comm/ranks/mpi_session.hpp"
#include "kernels/device/gpu_sharing.hpp"

namespace lockstep::plan {

std::optional<BusiestRanks> timeBusiestRanks(const Job& job, const RankLayout& ranks,
                                             const Traffic& traffic) {
    constexpr int kMostRanks = 8;
    // Generous bounds on the GPU memory that the ranks themselves take.
    constexpr std::int64_t kBytesPerAtom = 4 << 10;
    constexpr std::int64_t kBytesPerRank = 256 << 20;
    RunPlan plan = soloPlanOf(job.plan);
    plan.ranks = ranks;
    const std::int64_t recordedBytes = (traffic.haloBytes() + traffic.linkBytes() + traffic.meshBytes()) *
                                       (*plan.schedule.lastStep - plan.schedule.firstStep);
    const std::int64_t bytes =
        recordedBytes + kBytesPerAtom * job.input.system.atoms() + kBytesPerRank * ranks.ranks();
    if (ranks.ranks() == 1 || ranks.ranks() > kMostRanks || launchedProcesses() > 1 ||
        std::cmp_greater(bytes, gpu::freeMemory() / 2)) {
        return std::nullopt;
    }
    BusiestRanks busiest;
    const auto command = [&, device = gpu::selectedDevice()](const Communicator& world) {
        gpu::select(device);
        omp_set_num_threads(1);
        const SoloTimes times =
            timeRanksAlone(job, plan, world, LinkTransports::allOver(TransportKind::Peer, plan));
        for (int rank = 0; world.rank() == 0 && rank < world.size(); ++rank) {
            double& seconds = ranks.isPmeRank(rank) ? busiest.pme : busiest.pp;
            seconds = std::max(seconds, times.msPerStep[rank] / 1e3);
        }
        return ExitCode::Success;
    };
    const auto report = [](const Error& error) { fmt::print(stderr, "lockstep: {}\n", error.what()); };
    if (const ExitCode code = runOnRanks(ranks.ranks(), command, report); code != ExitCode::Success) {
        throw Error(code, "the ranks could not be timed alone; -timings avoids that");
    }
    return busiest;
}

}  // namespace lockstep::plan
