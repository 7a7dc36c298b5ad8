#include "app/step/pme_rank.hpp"

#include "decomposition/domains.hpp"

namespace lockstep {

void PmeRank::step(const StepWork& work) {
    if (work.searches) {
        repartition();
    }
    server_.start(work, clock_.contextAt(work.step, stream_.side(), sums_.data(), work.computesEnergy,
                                         system_.lambdasAt(work.step)));
    server_.passOn();
    server_.computeOnHost();
    server_.finish();
}

void PmeRank::repartition() {
    const auto joinCommits = [&](bool /*widen*/) {
        if (peers_.halo) {
            Domains::joinCommits(*peers_.halo);
        }
        return DomainSummary{};
    };
    server_.repartition({}, divideCompletely(peers_.world, bondedTerms_, joinCommits));
    peers_.mesh->commit();
}

PmeRank::PmeRank(const System& system, const RunPlan& plan, const Peers& peers, PhaseTimers& timers)
    : system_(system),
      peers_(peers),
      bondedTerms_(system.topology.bondedTermCount()),
      stream_(plan.linkSide(peers.world.rank()), Priority::Urgent),
      clock_(stream_),
      sums_(stream_, 1),
      server_(system, plan, peers, stream_, timers) {}

GlobalSums PmeRank::takeSums() {
    server_.findFaults(sums_.data());
    const GlobalSums globalSums = sums_.fetch(stream_).front();
    stream_.clear(sums_.data(), 1);
    return globalSums;
}

}  // namespace lockstep
