// Coupled constraints across domains.
//
// A rank solves, whole, every fragment (see kernels/update/patches.hpp) that moves one of its home atoms. The
// fragment's atoms on other ranks form the *constraint halo*. So one exchange a step is enough, and the
// arithmetic is that of a run on one rank.
#pragma once

#include "decomposition/exchange.hpp"
#include "kernels/update/lincs.hpp"

namespace lockstep {

/// One rank's part in the coupled constraints.
struct ConstraintHaloPlan {
    Patches fragments;            ///< Those that it solves.
    std::vector<PatchAtom> sent;  ///< Its atoms that other ranks need, in the order in which they leave.
    Routes routes;                ///< Counted in atoms.
};

/// Plans which fragments `rank` solves and which atoms it exchanges. The `candidates`, in rising order, must
/// include every fragment that holds one of its atoms. `owners` gives the rank, out of `ranks`, of each
/// global group in those.
ConstraintHaloPlan planConstraintHalo(const Patches& fragments, const std::vector<int>& candidates,
                                      const std::vector<int>& owners, int rank, int ranks);

/// Keeps `solver` supplied with its fragments and their halo.
class ConstraintHalo {
public:
    /// `ranks` are the PP ranks, `stream` is the update's, and `fragments` are the whole system's.
    ConstraintHalo(const Communicator& ranks, Transport& transport, const Stream& stream,
                   const AtomView& atoms, Patches fragments, Lincs& solver);

    /// Assigns the solver its fragments and plans the routes. No stream may still be moving home atoms.
    /// Collective.
    void plan();

    /// Calls `plan` and reserves channels. `exchange` works from the transport's next commit on.
    void repartition();

    /// Sends what the solver has packed and receives its halo, in the order of the stream.
    void exchange();

    /// Like `exchange`, but by collectives on the host. It serves the start of a run, before any commit.
    void exchangeThroughHosts() const;

    [[nodiscard]] const Routes& routes() const { return routes_; }

private:
    /// Marks the home groups in `owners_`, and returns the fragments that hold any of them, in rising order.
    std::vector<int> findTouchedFragments();
    /// Completes `owners_` for those fragments. Collective.
    void learnOwners(const std::vector<int>& touched);

    const Communicator& ranks_;
    const Stream& stream_;
    const AtomView& atoms_;
    Patches fragments_;
    Lincs& solver_;
    Exchange exchange_;
    Routes routes_;
    /// Each global group with each of its fragments, sorted.
    std::vector<std::pair<int, int>> fragmentsByGroup_;
    std::vector<int> homeGroups_;
    std::vector<int> owners_;  ///< By global group; stale outside the fragments that this rank touches.
};

}  // namespace lockstep
