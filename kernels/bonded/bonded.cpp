#include "kernels/bonded/bonded.hpp"

#include <algorithm>
#include <utility>

#include "kernels/device/launch.hpp"

namespace lockstep {

Bonded::Bonded(const Stream& stream, const AtomView& atoms, const System& system, const TermTables& tables)
    : stream_(stream),
      atoms_(atoms),
      shapeTerms_(stream, tables.byShape),
      intermolecularTerms_(stream, tables.intermolecular),
      perturbations_(stream, tables.perturbations),
      restraints_(stream, tables.restraints),
      flatBottoms_(stream, tables.flatBottoms),
      mapNodes_(stream, tables.mapNodes),
      mapSide_(system.topology.correctionMaps.side),
      listed_(MixedPotential::listed(system)),
      nonbonded_(MixedPotential::nonbonded(system)),
      isGeneral_(
          !tables.perturbations.empty() || !tables.intermolecular.empty() ||
          std::ranges::any_of(kGeneralKinds, [&](TermKind kind) { return system.topology.hasTerm(kind); })),
      cursors_(stream, kTermKinds) {}

int Bonded::selectTerms() {
    const int items = (atoms_.layout.endOfSolute - atoms_.layout.firstSolute) * SelectTerms::kLanes +
                      static_cast<int>(intermolecularTerms_.size());
    // Counting first lets each kind have a run of its own, so that the threads of a warp take one branch.
    const auto select = [&](PackedTerm* local) {
        launch(stream_, items,
               SelectTerms{atoms_, shapeTerms_.view(), intermolecularTerms_.data(), cursors_.data(), local});
        return cursors_.fetch(stream_);
    };
    stream_.clear(cursors_.data(), kTermKinds);
    std::vector<int> starts = select(nullptr);
    localCount_ = 0;
    for (int& start : starts) {
        localCount_ += std::exchange(start, localCount_);
    }
    localTerms_.reserve(stream_, localCount_);
    stream_.copy(cursors_.data(), starts.data(), kTermKinds);
    select(localTerms_.data());
    return localCount_;
}

template <bool General>
void Bonded::computeTerms(const StepContext& context) const {
    launchSumming(stream_, localCount_,
                  ComputeTerm<General>{atoms_, context, localTerms_.data(), mapNodes_.data(), mapSide_,
                                       NearestImage(atoms_.box), perturbations_.data(),
                                       listed_.at(context.lambdas), nonbonded_.at(context.lambdas)},
                  context.sums());
}

template <class Restraint>
void Bonded::restrain(const Buffer<Restraint>& restraints, const StepContext& context) const {
    if (restraints.size() > 0) {
        launchSumming(
            stream_, static_cast<int>(restraints.size()),
            RestrainPosition<Restraint>{atoms_, context, NearestImage(atoms_.box), restraints.data()},
            context.sums());
    }
}

void Bonded::compute(const StepContext& context) {
    launch(stream_, atoms_.bondedSlots(), ClearForces{atoms_.bondedForces});
    isGeneral_ ? computeTerms<true>(context) : computeTerms<false>(context);
    restrain(restraints_, context);
    restrain(flatBottoms_, context);
}

}  // namespace lockstep
