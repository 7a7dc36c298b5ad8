#include "app/step/pme_rank.hpp"

#include "decomposition/domains.hpp"

namespace lockstep {

void PmeRank::step(const StepWork& work) {
    if (work.searches) {
        repartition();
    }
    server_.start(work, clock_.contextAt(work.step, stream_.side(), sums_.data(), work.needsSums(),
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
    server_.repartition({.box = box_}, divideCompletely(peers_.world, bondedTerms_, joinCommits));
    peers_.mesh->commit();
}

PmeRank::PmeRank(const System& system, const RunPlan& plan, const Peers& peers, PhaseTimers& timers)
    : system_(system),
      peers_(peers),
      bondedTerms_(system.topology.bondedTermCount()),
      stream_(plan.linkSide(peers.world.rank()), Priority::Urgent),
      clock_(stream_),
      sums_(stream_, 1),
      box_(system.box),
      geometry_(stream_, std::vector{Geometry(box_)}),
      server_(system, plan, peers, stream_, geometry_.data(), timers) {}

void PmeRank::setBox(const Box& box) {
    box_ = box;
    const Geometry geometry(box);
    stream_.copy(geometry_.data(), &geometry, 1);
    server_.followBox();
    stream_.synchronize();
}

GlobalSums PmeRank::takeSums() {
    server_.findFaults(sums_.data());
    const GlobalSums globalSums = sums_.fetch(stream_).front();
    stream_.clear(sums_.data(), 1);
    return globalSums;
}

}  // namespace lockstep
