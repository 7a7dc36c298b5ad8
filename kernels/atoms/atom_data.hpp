#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "kernels/atoms/atom_view.hpp"
#include "kernels/device/step_clock.hpp"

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
    /// Takes the atoms of `domain`. Without `overlap`, both regions share one stream.
    AtomData(const System& system, const Grouping& grouping, float forceScale, const Placement& placement,
             const Domain& domain, bool overlap, Priority interior = Priority::Normal);
    AtomData(const AtomData&) = delete;
    AtomData& operator=(const AtomData&) = delete;

    /// The stream for work in `region` on `side`. The update runs in the interior stream. The boundary stream
    /// has the higher priority, because neighbours wait for its work.
    [[nodiscard]] const Stream& stream(Side side, Region region) const;
    /// The arrays of `side`. The reference stays valid, and up to date, across repartitions.
    [[nodiscard]] const AtomView& view(Side side) const { return views_[static_cast<int>(side)]; }
    [[nodiscard]] StepContext context(Side side, std::int64_t step, bool wantsEnergy) const;
    /// The step counter, on the update's stream.
    [[nodiscard]] StepClock& clock() { return clock_; }

    /// Makes room for `layout`, keeping what the arrays hold. The streams must be idle.
    void setLayout(const Layout& layout);
    /// Sets the box. Positions are fractions of it, so they follow. The streams must be idle.
    void setBox(const Box& box);
    /// The same for a box that a kernel has already put into the geometry on the update's side.
    void noteBox(const Box& box);
    /// Widens the range of the forces by so many more bits. Tables that carry the scale must be made anew.
    void widenForces(int bits);
    /// Sets the domain for the next repartition.
    void setDomain(const Domain& domain);
    /// Sets the electric force on a unit charge, in kJ/mol/nm, for work queued from now on.
    void setField(Double3 field);
    void setReturnedForces(const ReturnedForces& returned);
    /// Gives both sides the new order and positions, and waits for the boundary streams.
    void finishRepartition();

    /// Queues a copy of the positions of `region`, home or halo, for the tasks on the other side.
    void sharePositions(Region region);
    /// Holds `stream` back until its side has the positions that work in `region` reads.
    void waitForPositions(const Stream& stream, Region region) const;
    /// Copies the forces of `region` to the update's side. The work that computes them must already be
    /// queued.
    void collectForces(Region region) const;

    /// Waits for all work, then returns and resets the global sums of both sides. With a GPU, it calls
    /// `meanwhile` before it waits. What that queues is not waited for, and counts towards the next sums.
    GlobalSums takeSums(const std::function<void()>& meanwhile = [] {});
    /// The global atom now in `slot`, or its group's anchor if that is a filler.
    [[nodiscard]] int atomInSlot(int slot) const;

private:
    /// An array with a copy on each side that needs one.
    template <class T>
    struct Mirrored {
        bool onBothSides = false;
        Buffer<T> host, device;
        [[nodiscard]] T* on(Side side) const { return side == Side::Host ? host.data() : device.data(); }
    };

    template <class T>
    void reserve(Mirrored<T>& array, std::size_t size) const;
    template <class T>
    void fill(Mirrored<T>& array, const std::vector<T>& values) const;
    template <class T>
    void copyAcross(const Mirrored<T>& array, Side to, Region region, int first, int count) const;

    [[nodiscard]] Side otherSide() const {
        return placement_.update == Side::Host ? Side::Device : Side::Host;
    }
    [[nodiscard]] const Layout& layout() const { return views_[0].layout; }

    const System& system_;
    const Grouping& grouping_;
    Placement placement_;
    bool overlap_;
    bool bondsSolvent_;
    Stream hostStream_, interiorStream_, boundaryStream_;
    StepClock clock_;
    std::array<Event, 2> homePositionsReady_;
    Event haloPositionsCopied_, sumsCleared_;
    std::array<AtomView, 2> views_;

    Mirrored<Geometry> geometry_;
    Mirrored<GroupShape> shapes_;
    Mirrored<float> fieldCharges_;
    Mirrored<int> places_;
    Mirrored<GroupIdentity> identities_;
    Mirrored<Position> unitAnchors_, positions_;
    Mirrored<Velocity> velocities_;
    Mirrored<FixedForce> interiorForces_, boundaryForces_, meshForces_;
    Mirrored<WideForce> bondedForces_;
    Mirrored<GlobalSums> sums_;
    Buffer<GlobalSums> deviceSumsOnHost_;
};

}  // namespace lockstep
