#include "app/plan/predict/ranks_alone.hpp"

#include <fmt/format.h>
#include <omp.h>

#include "app/setup/solo.hpp"
#include "comm/ranks/launch.hpp"
#include "comm/ranks/mpi_session.hpp"
#include "kernels/device/gpu_sharing.hpp"

namespace lockstep::plan {

std::optional<BusiestRanks> timeBusiestRanks(const Job& job, const RankLayout& ranks,
                                             const Traffic& traffic) {
    constexpr int kMostRanks = 8;
    RunPlan plan = soloPlanOf(job.plan);
    plan.ranks = ranks;
    const auto recordedBytes =
        static_cast<std::size_t>((traffic.haloBytes() + traffic.linkBytes() + traffic.meshBytes()) *
                                 (*plan.schedule.lastStep - plan.schedule.firstStep));
    if (ranks.ranks() == 1 || ranks.ranks() > kMostRanks || launchedProcesses() > 1 ||
        recordedBytes > gpu::freeMemory() / 3) {
        return std::nullopt;
    }
    const auto peerIf = [](bool needed) {
        return needed ? std::optional(TransportSpec{TransportKind::Peer}) : std::nullopt;
    };
    BusiestRanks busiest;
    const auto command = [&, device = gpu::selectedDevice()](const Communicator& world) {
        gpu::select(device);
        omp_set_num_threads(1);
        const SoloTimes times =
            timeRanksAlone(job, plan, world, {peerIf(plan.hasHalo()), peerIf(plan.hasMeshLink())});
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
