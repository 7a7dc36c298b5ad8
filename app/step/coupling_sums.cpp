#include "app/step/coupling_sums.hpp"

#include <algorithm>

#include "kernels/coupling/coupling_work.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::int64_t);

int mostWordsOf(const Dynamics& dynamics) {
    return static_cast<int>(std::max({sizeof(GlobalSums), dynamics.couplingGroups.size() * sizeof(KineticSum),
                                      dynamics.momentumGroups * sizeof(MomentumSum)}) /
                            kWordBytes);
}

}  // namespace

CouplingSums::CouplingSums(const System& system, const RunPlan& plan, const Peers& peers,
                           const Stream& stream)
    : ranks_(*peers.sameRole), stream_(stream), total_(stream, 1) {
    if (!peers.sumsOnStreams) {
        return;
    }
    if (peers.halo) {
        domains_.emplace(ranks_, *peers.halo, Exchange::Tag::Couplings, stream, mostWordsOf(system.dynamics));
    }
    if (plan.ranks.pmeRanks > 0 && plan.schedule.intervals.barostat > 0) {
        pmeRanks_.emplace(*peers.mesh, plan.ranks, peers.world.rank(), stream);
    }
}

void CouplingSums::add(std::span<std::int64_t> sums) {
    if (domains_ && hasChannels_) {
        domains_->add(sums);
    } else if (ranks_.size() > 1) {
        std::vector<std::int64_t> values(sums.size());
        stream_.copy(values.data(), sums.data(), sums.size());
        stream_.synchronize();
        ranks_.allReduceSum(values);
        stream_.copy(sums.data(), values.data(), sums.size());
        stream_.synchronize();
    }
}

void CouplingSums::addForBarostat(GlobalSums* own) {
    const std::span fromPme = pmeRanks_ ? pmeRanks_->receiveSums() : std::span<const GlobalSums>{};
    launch(stream_, 1,
           TakeBarostatSums{own, fromPme.data(), static_cast<int>(fromPme.size()), total_.data()});
    add({reinterpret_cast<std::int64_t*>(total_.data()), sizeof(GlobalSums) / kWordBytes});
}

void CouplingSums::shareBox(const Geometry* geometry) {
    if (pmeRanks_) {
        pmeRanks_->sendBox(geometry);
    }
}

}  // namespace lockstep
