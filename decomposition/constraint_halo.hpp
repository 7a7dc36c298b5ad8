// Coupled constraints across domains.
//
// A rank solves, whole, every fragment (see kernels/update/patches.hpp) that has an own atom of its domain.
// The fragment's other atoms form its *constraint halo*. So one exchange a step is enough, and the arithmetic
// is that of a run on one rank.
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

/// `owners` gives the rank, out of `ranks`, of each global group that has an atom in `fragments`.
ConstraintHaloPlan planConstraintHalo(const Patches& fragments, const std::vector<int>& owners, int rank,
                                      int ranks);

/// Keeps `solver` supplied with its fragments and their halo.
class ConstraintHalo {
public:
    /// `ranks` are the particle ranks, `stream` is the update's, and `fragments` are the whole system's.
    ConstraintHalo(const Communicator& ranks, Transport& transport, const Stream& stream,
                   const AtomView& atoms, Patches fragments, Lincs& solver);

    /// Plans for the home atoms, which no stream may still be moving. Collective.
    void plan();

    /// The same, and reserves channels. `exchange` works from the transport's next commit on.
    void repartition();

    /// Sends what the solver has packed and receives its halo, in the order of the stream.
    void exchange();

    /// The same by collectives, for the start of a run, when no transport has been committed yet.
    void exchangeThroughHosts() const;

    [[nodiscard]] const Routes& routes() const { return routes_; }

private:
    const Communicator& ranks_;
    const Stream& stream_;
    const AtomView& atoms_;
    Patches fragments_;
    Lincs& solver_;
    Exchange exchange_;
    Routes routes_;
    std::vector<int> owners_;
};

}  // namespace lockstep
