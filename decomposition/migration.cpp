#include "decomposition/migration.hpp"

#include <algorithm>

#include "kernels/device/launch.hpp"

namespace lockstep {

Migration::Migration(const Communicator& ranks, Exchange& exchange, AtomData& atoms, const Stream& stream)
    : ranks_(ranks),
      exchange_(exchange),
      atoms_(atoms),
      stream_(stream),
      router_(ranks, stream),
      partition_(stream, ranks.size()),
      unitReach_(stream, 1) {}

float Migration::run(const Partition& partition) {
    atoms_.setDomain(partition[ranks_.rank()]);
    stream_.copy(partition_.data(), partition.data(), partition.size());
    const AtomView& view = atoms_.view(stream_.side());
    const Layout before = view.layout;
    stream_.clear(unitReach_.data(), 1);
    launch(stream_, before.homeGroups,
           FindOwners{view, partition_.data(), router_.keysFor(before.homeGroups), unitReach_.data()});
    const Routes routes = router_.route();
    const Layout after = Layout::ofHome(before.groupSize, routes.received, routes.receivedSolvent);

    // Groups that stay take the same path as those that leave, with this rank as their destination.
    leaving_.reserve(stream_, before.homeSlots());
    arriving_.reserve(stream_, after.homeSlots());
    launch(stream_, before.homeSlots(),
           PackGroups{view, 0, router_.order(), before.homeGroups, leaving_.data()});
    const float unitReach = std::ranges::max(ranks_.allGather(unitReach_.fetch(stream_).front().nm()));
    atoms_.setLayout(after);

    exchange_.prepare(routes, sizeof(SlotRecord));
    exchange_.start(routes, leaving_.data(), arriving_.data());
    exchange_.finish();
    launch(stream_, after.homeSlots(), UnpackGroups{view, 0, arriving_.data()});
    return unitReach;
}

}  // namespace lockstep
