#include "decomposition/constraint_halo.hpp"

#include <algorithm>

namespace lockstep {
namespace {

/// Finds the ranks that solve a fragment: the owners of those of its `atoms` that it moves.
void findSolvers(std::span<const PatchAtom> atoms, const std::vector<int>& owners,
                 std::vector<int>& solvers) {
    solvers.clear();
    for (const PatchAtom& atom : atoms) {
        if (atom.isOwn && std::ranges::find(solvers, owners[atom.group]) == solvers.end()) {
            solvers.push_back(owners[atom.group]);
        }
    }
}

template <class T>
void sortUnique(std::vector<T>& values) {
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// A rank's word that it owns a group of a fragment.
struct Claim {
    int fragment, owner, group;

    auto operator<=>(const Claim&) const = default;
};
using ClaimsByRank = std::vector<std::vector<Claim>>;

/// For each rank, the other ranks' claims on the fragments that it has claimed.
ClaimsByRank answersTo(const ClaimsByRank& claimsFrom) {
    std::vector<Claim> all;
    for (const std::vector<Claim>& claims : claimsFrom) {
        all.insert(all.end(), claims.begin(), claims.end());
    }
    sortUnique(all);
    ClaimsByRank answers(claimsFrom.size());
    for (const Claim* last = nullptr; const Claim& claim : all) {
        if (last == nullptr || last->fragment != claim.fragment || last->owner != claim.owner) {
            std::ranges::copy_if(std::ranges::equal_range(all, claim.fragment, {}, &Claim::fragment),
                                 std::back_inserter(answers[claim.owner]),
                                 [&](const Claim& other) { return other.owner != claim.owner; });
        }
        last = &claim;
    }
    return answers;
}

}  // namespace

// Both ends of a message list its atoms in the order of the fragments, so no indices need to be sent.
ConstraintHaloPlan planConstraintHalo(const Patches& fragments, const std::vector<int>& candidates,
                                      const std::vector<int>& owners, int rank, int ranks) {
    ConstraintHaloPlan plan{.fragments = {.hasTriangles = fragments.hasTriangles}};
    const auto isHome = [&](const PatchAtom& atom) { return owners[atom.group] == rank; };
    std::vector<std::vector<PatchAtom>> sentTo(ranks);
    std::vector<int> solvers;
    for (const int index : candidates) {
        const Patch& fragment = fragments.patches[index];
        const std::span<const PatchAtom> atoms = fragments.atomsOf(fragment);
        if (std::ranges::none_of(atoms, isHome)) {
            continue;
        }
        findSolvers(atoms, owners, solvers);
        for (const int solver : solvers) {
            if (solver == rank) {
                plan.fragments.add(atoms, fragments.bondsOf(fragment));
            } else {
                std::ranges::copy_if(atoms, std::back_inserter(sentTo[solver]), isHome);
            }
        }
    }

    std::vector<std::vector<PatchAtom*>> receivedFrom(ranks);
    for (PatchAtom& atom : plan.fragments.atoms) {
        if (!isHome(atom)) {
            receivedFrom[owners[atom.group]].push_back(&atom);
        }
    }
    for (int peer = 0; peer < ranks; ++peer) {
        int index = plan.routes.received;
        for (PatchAtom* remote : receivedFrom[peer]) {
            *remote = {.group = ~index++,
                       .inverseMass = remote->inverseMass,
                       .massPerLambda = remote->massPerLambda};
        }
        plan.sent.insert(plan.sent.end(), sentTo[peer].begin(), sentTo[peer].end());
        plan.routes.add(peer, static_cast<int>(sentTo[peer].size()),
                        static_cast<int>(receivedFrom[peer].size()));
    }
    return plan;
}

ConstraintHalo::ConstraintHalo(const Communicator& ranks, Transport& transport, const Stream& stream,
                               const AtomView& atoms, Patches fragments, Lincs& solver)
    : ranks_(ranks),
      stream_(stream),
      atoms_(atoms),
      fragments_(std::move(fragments)),
      solver_(solver),
      exchange_(transport, Exchange::Tag::Constraints, ranks.rank(), 1, stream),
      owners_(std::ranges::max(fragments_.atoms, {}, &PatchAtom::group).group + 1, -1) {
    for (int index = 0; index < std::ssize(fragments_.patches); ++index) {
        for (const PatchAtom& atom : fragments_.atomsOf(fragments_.patches[index])) {
            fragmentsByGroup_.emplace_back(atom.group, index);
        }
    }
    sortUnique(fragmentsByGroup_);
}

void ConstraintHalo::repartition() {
    plan();
    exchange_.reserve(routes_, sizeof(FreeMotion));
}

std::vector<int> ConstraintHalo::findTouchedFragments() {
    const Layout& layout = atoms_.layout;
    std::vector<GroupIdentity> solute(layout.homeGroups - layout.firstSolute);
    stream_.copy(solute.data(), atoms_.identities + layout.firstSolute, solute.size());
    stream_.synchronize();
    for (const int group : std::exchange(homeGroups_, {})) {
        owners_[group] = -1;
    }
    std::vector<int> touched;
    for (const GroupIdentity group : solute) {
        if (group.global < std::ssize(owners_)) {
            homeGroups_.push_back(group.global);
            owners_[group.global] = ranks_.rank();
            for (const auto& [ownGroup, fragment] :
                 std::ranges::equal_range(fragmentsByGroup_, group.global, {}, &std::pair<int, int>::first)) {
                touched.push_back(fragment);
            }
        }
    }
    sortUnique(touched);
    return touched;
}

/// A rank does not know who shares its fragments. So each fragment has a *broker*, the rank given by its
/// index, which collects the claims on it and returns them to the claimants.
void ConstraintHalo::learnOwners(const std::vector<int>& touched) {
    const auto isHome = [&](const PatchAtom& atom) { return owners_[atom.group] == ranks_.rank(); };
    ClaimsByRank claimsFor(ranks_.size());
    for (const int index : touched) {
        const std::span<const PatchAtom> atoms = fragments_.atomsOf(fragments_.patches[index]);
        if (std::ranges::all_of(atoms, isHome)) {
            continue;
        }
        for (const PatchAtom& atom : atoms) {
            if (isHome(atom)) {
                claimsFor[index % ranks_.size()].push_back({index, ranks_.rank(), atom.group});
            }
        }
    }
    for (const std::vector<Claim>& claims : ranks_.allToAll(answersTo(ranks_.allToAll(claimsFor)))) {
        for (const Claim& claim : claims) {
            owners_[claim.group] = claim.owner;
        }
    }
}

void ConstraintHalo::plan() {
    const std::vector<int> touched = findTouchedFragments();
    learnOwners(touched);
    ConstraintHaloPlan plan = planConstraintHalo(fragments_, touched, owners_, ranks_.rank(), ranks_.size());
    routes_ = plan.routes;
    solver_.assign(std::move(plan.fragments), plan.sent, routes_.received);
}

void ConstraintHalo::exchange() {
    exchange_.start(routes_, solver_.sent(), solver_.received());
    exchange_.finish();
}

void ConstraintHalo::exchangeThroughHosts() const {
    std::vector<FreeMotion> own(routes_.sent);
    stream_.copy(own.data(), solver_.sent(), own.size());
    stream_.synchronize();
    const std::vector<std::vector<FreeMotion>> sentByRank = ranks_.allGatherVectors(own);
    const std::vector<std::vector<Routes::Leg>> legsByRank = ranks_.allGatherVectors(routes_.legs);
    for (const Routes::Leg& leg : routes_.legs) {
        const Routes::Run out =
            std::ranges::find(legsByRank[leg.peer], ranks_.rank(), &Routes::Leg::peer)->out;
        stream_.copy(solver_.received() + leg.in.first, sentByRank[leg.peer].data() + out.first, out.count);
    }
    stream_.synchronize();
}

}  // namespace lockstep
