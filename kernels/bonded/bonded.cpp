#include "kernels/bonded/bonded.hpp"

#include <omp.h>

#include <algorithm>
#include <utility>

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

constexpr auto kRestrainedSlot = [](const auto& restraint) { return restraint.tether.globalSlot; };

/// Larger chunks repeat fewer terms, but there must be enough to keep a GPU busy, or as many for each thread.
int groupsPerChunk(const Stream& stream, int groups, int groupSize) {
    const int most = Chunks::kMostAtoms / groupSize;
    if (stream.onDevice()) {
        constexpr int kChunksToFillGpu = 132;
        constexpr int kFewestAtoms = 60;
        return std::clamp(divideRoundingUp(groups, kChunksToFillGpu), kFewestAtoms / groupSize, most);
    }
    // Threads differ in speed. With several chunks each, the fast ones can relieve the slow ones.
    constexpr int kChunksToShare = 5;
    constexpr int kFewestAtoms = 128;
    const int threads = omp_get_max_threads();
    const int wanted = std::clamp(groups * groupSize / (threads * kFewestAtoms), 1, kChunksToShare);
    const int chunks = threads * std::max(wanted, divideRoundingUp(groups, threads * most));
    return std::max(1, divideRoundingUp(groups, chunks));
}

}  // namespace

Bonded::Bonded(const Stream& stream, const AtomView& atoms, const System& system, const TermTables& tables,
               int groupCount)
    : stream_(stream),
      atoms_(atoms),
      shapeTerms_(stream, tables.byShape),
      intermolecularTerms_(stream, tables.intermolecular,
                           [](const PackedTerm& term) { return term.atoms[0] >> 2; }),
      types_(stream, tables.types),
      perturbations_(stream, tables.perturbations),
      restraints_(stream, tables.restraints, kRestrainedSlot),
      flatBottoms_(stream, tables.flatBottoms, kRestrainedSlot),
      mapNodes_(stream, tables.mapNodes),
      mapSide_(system.topology.correctionMaps.side),
      listed_(MixedPotential::listed(system)),
      nonbonded_(MixedPotential::nonbonded(system)),
      isGeneral_(
          !tables.perturbations.empty() || !tables.intermolecular.empty() ||
          std::ranges::any_of(kGeneralKinds, [&](TermKind kind) { return system.topology.hasTerm(kind); })),
      groupCount_(groupCount) {}

int Bonded::selectTerms() {
    // A single domain keeps its groups and terms, and only their slots change.
    if (atoms_.domain.ranks() > 1 || chunks_.starts == nullptr) {
        numberGroups();
        fillChunks();
    }
    launch(stream_, chunks_.atoms, FindSlots{atoms_, globals_.data(), slots_.data()});
    return localCount_;
}

void Bonded::numberGroups() {
    const int groups = atoms_.endOfBonded - atoms_.firstBonded;
    const int size = atoms_.layout.groupSize;
    byGlobal_.reserve(stream_, groups);
    globals_.reserve(stream_, groups);
    numbers_.reserve(stream_, groups);
    slots_.reserve(stream_, atoms_.bondedSlots());
    const GroupIdentity* identities = atoms_.identities + atoms_.firstBonded;
    launch(stream_, groups, ListGlobals{identities, byGlobal_.keys()});
    byGlobal_.sort(stream_, groups, groupCount_);
    launch(stream_, groups, NumberGroups{identities, byGlobal_.order(), globals_.data(), numbers_.data()});
    chunks_ = {.atoms = atoms_.bondedSlots(),
               .atomsPerChunk = groupsPerChunk(stream_, groups, size) * size,
               .slots = slots_.data()};
}

/// Counts the terms of each run first, and then stores them.
void Bonded::fillChunks() {
    const int items = (atoms_.endOfBonded - atoms_.firstBonded) * SelectTerms::kLanes;
    const auto select = [&](PackedTerm* local) {
        launch(stream_, items,
               SelectTerms{atoms_, shapeTerms_.view(), intermolecularTerms_.view(), types_.data(),
                           numbers_.data(), chunks_, cursors_.data(), local});
    };
    const int runs = chunks_.count() * kTermKinds;
    cursors_.reserve(stream_, runs + 1);
    starts_.reserve(stream_, runs + 1);
    stream_.clear(cursors_.data(), runs + 1);
    select(nullptr);
    std::vector<int> starts = cursors_.fetch(stream_, runs + 1);
    const int copies = starts.back();
    int total = 0;
    for (int& start : starts) {
        total += std::exchange(start, total);
    }
    localCount_ = starts.back() - copies;
    localTerms_.reserve(stream_, starts.back());
    stream_.copy(starts_.data(), starts.data(), runs + 1);
    stream_.copy(cursors_.data(), starts_.data(), runs + 1);
    select(localTerms_.data());
    stream_.synchronize();
    chunks_.starts = starts_.data();
    chunks_.terms = localTerms_.data();
}

template <class Restraint>
void Bonded::restrain(const KeyedTable<Restraint>& restraints, const StepContext& context) const {
    if (!restraints.empty()) {
        launchSumming(stream_, (atoms_.layout.homeGroups - atoms_.firstBonded) * atoms_.layout.groupSize,
                      RestrainPosition<Restraint>{atoms_, context, restraints.view()}, context.sums());
    }
}

void Bonded::compute(const StepContext& context) {
    const BondedInputs inputs{.atoms = atoms_,
                              .context = context,
                              .chunks = chunks_,
                              .types = types_.data(),
                              .mapNodes = mapNodes_.data(),
                              .mapSide = mapSide_,
                              .isGeneral = isGeneral_,
                              .perturbations = perturbations_.data(),
                              .listed = listed_.at(context.lambdas),
                              .nonbonded = nonbonded_.at(context.lambdas)};
    if (!stream_.onDevice()) {
        withInstructionSet([&](auto set) { computeChunksInPacks<set.value>(inputs); });
    } else if constexpr (kWithCuda) {
        computeChunksOnGpu(stream_, inputs);
    }
    restrain(restraints_, context);
    restrain(flatBottoms_, context);
}

}  // namespace lockstep
