#pragma once

#include <array>
#include <optional>
#include <vector>

#include "kernels/atoms/atom_view.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/model/snapshot.hpp"

namespace lockstep {

/// The side on which each task reads positions and leaves forces. A task that the system lacks has none.
struct Placement {
    Side pairs = Side::Host;
    std::optional<Side> mesh;
    std::optional<Side> bonded;
    Side update = Side::Host;

    [[nodiscard]] bool uses(Side side) const {
        return pairs == side || mesh == side || bonded == side || update == side;
    }
    [[nodiscard]] bool spansBothSides() const { return uses(Side::Host) && uses(Side::Device); }
};

/// Owns the host and device copies of a rank's per-atom data, and makes every copy between them. The state
/// lives where the update runs; with all tasks on one side nothing is ever copied.
class AtomData {
public:
    AtomData(const System& system, const Grouping& grouping, const Placement& placement);

    /// The main stream of `side`. That of the update's side orders all changes to the state.
    [[nodiscard]] const Stream& stream(Side side) const {
        return side == Side::Host ? hostStream_ : deviceStream_;
    }
    [[nodiscard]] AtomView view(Side side) const;
    [[nodiscard]] StepContext context(Side side, std::int64_t step, bool wantsEnergy) const;

    /// Queues a copy of the order of the groups to the tasks on the other side.
    void shareOrder();
    /// Likewise the positions. A task may read them after `positionsReady` of its side.
    void sharePositions();
    [[nodiscard]] const Event& positionsReady(Side side) const {
        return positionsReady_[static_cast<int>(side)];
    }

    /// Brings all forces to the update. Every task's work must already be ordered before its side's main
    /// stream.
    void collectForces();

    /// Waits for all work, and returns and resets what the kernels of both sides have tallied.
    Tally takeTally();
    /// Waits for all work. The forces are those of the last `collectForces`.
    [[nodiscard]] Snapshot snapshot(std::int64_t step) const;
    /// The global atom now in `slot`, or its group's anchor if that is a blank.
    [[nodiscard]] int atomInSlot(int slot) const;

private:
    /// An array with a copy on each side that needs one.
    template <class T>
    struct Mirrored {
        Buffer<T> host, device;
        [[nodiscard]] T* on(Side side) const { return side == Side::Host ? host.data() : device.data(); }
    };

    template <class T>
    Mirrored<T> mirror(const std::vector<T>& values, bool onBothSides) const;
    template <class T>
    void copyAcross(const Mirrored<T>& array, Side to) const;
    template <class T>
    std::vector<T> fetch(const Mirrored<T>& array) const;

    [[nodiscard]] Side otherSide() const {
        return placement_.update == Side::Host ? Side::Device : Side::Host;
    }

    const Grouping& grouping_;
    Placement placement_;
    Box box_;
    int atoms_;
    Layout layout_;
    float forceScale_;
    Stream hostStream_, deviceStream_;
    std::array<Event, 2> positionsReady_;

    Mirrored<GroupIdentity> identities_;
    Mirrored<int> places_;
    Mirrored<Position> positions_;
    Mirrored<Velocity> velocities_;
    Mirrored<FixedForce> pairForces_, meshForces_;
    Mirrored<WideForce> bondedForces_;
    Mirrored<Tally> tallies_;
};

}  // namespace lockstep
