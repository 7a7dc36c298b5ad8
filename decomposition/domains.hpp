#pragma once

#include "decomposition/constraint_halo.hpp"
#include "decomposition/halo.hpp"
#include "decomposition/migration.hpp"

namespace lockstep {

/// One PP rank's domain decomposition: migration and the halo.
///
/// Nothing may be allocated between a transport's commit and the sends that follow it. Growing a buffer frees
/// GPU memory, which waits for every thread rank's kernels, even those that wait for a message.
class Domains {
public:
    /// `ranks` are the PP ranks. `stream` is the boundary stream on the side of the state. Interactions
    /// span `range` nm at most.
    Domains(const Communicator& ranks, Transport& transport, AtomData& atoms, const Stream& stream,
            const CellGrid& grid, double range)
        : view_(atoms.view(stream.side())),
          stream_(stream),
          range_(range),
          exchange_(transport, Exchange::Tag::Groups, ranks.rank(),
                    atoms.view(stream.side()).layout.groupSize, stream),
          migration_(ranks, exchange_, atoms, stream),
          halo_(ranks, exchange_, atoms, stream, grid) {}

    /// Migrates into `partition`, sorts the home groups with `sort` and plans the halo. With `widen`, this
    /// halo and all later ones reach further, which changes no result. `constraintHalo` may be null.
    /// Collective, with `joinCommits` on other ranks.
    void repartition(const Partition& partition, SpatialSort& sort, ConstraintHalo* constraintHalo,
                     bool widen) {
        range_ *= widen ? 1.25 : 1;
        const float unitReach = migration_.run(partition);
        sort.sortHome();
        if (constraintHalo != nullptr) {
            stream_.synchronize();
            constraintHalo->repartition();  // The halo's commit covers these channels too.
        }
        halo_.plan(HaloShape(view_.box, range_, unitReach), partition);
    }

    /// A PME rank's part in a repartition: it joins the commits, which are collective over all ranks.
    static void joinCommits(Transport& transport) {
        transport.commit();  // For migration.
        transport.commit();  // For the halo.
    }

    [[nodiscard]] Halo& halo() { return halo_; }

private:
    const AtomView& view_;
    const Stream& stream_;
    double range_;
    Exchange exchange_;
    Migration migration_;
    Halo halo_;
};

}  // namespace lockstep
