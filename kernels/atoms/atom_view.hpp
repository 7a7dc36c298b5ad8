// Per-atom data as kernels see it.
#pragma once

#include <cstdint>

#include "kernels/atoms/domain.hpp"
#include "kernels/core/geometry.hpp"
#include "kernels/core/sums.hpp"
#include "kernels/model/grouping.hpp"

namespace lockstep {

struct alignas(16) Velocity {
    Float3 value;
    std::uint8_t couplingGroup = 0;
    std::uint8_t momentumGroup = 0;
    std::uint8_t accelerationGroup = 0;
    std::uint8_t frozenAxes = 0;  ///< See `Topology::frozenAxes`.

    /// `motion` without its components along the frozen axes.
    [[nodiscard]] LOCKSTEP_HD Float3 unlessFrozen(Float3 motion) const {
        return {(frozenAxes & 1U) != 0 ? 0 : motion.x, (frozenAxes & 2U) != 0 ? 0 : motion.y,
                (frozenAxes & 4U) != 0 ? 0 : motion.z};
    }
};

/// The four sections of a rank's arrays. *Home* groups are the rank's own; *halo* groups are copies of its
/// neighbours'. This order keeps the home groups contiguous, and the solute too.
enum class Zone { HomeSolvent, HomeSolute, HaloSolute, HaloSolvent, Count };

LOCKSTEP_HD Zone zoneOf(bool halo, bool solvent) {
    if (halo) {
        return solvent ? Zone::HaloSolvent : Zone::HaloSolute;
    }
    return solvent ? Zone::HomeSolvent : Zone::HomeSolute;
}

/// How a rank stores its groups: zone by zone, each in spatial order as of the last search. A group's *place*
/// is its index in that order, on which no result depends.
struct Layout {
    int groupSize = 1;
    int firstSolute = 0;
    int homeGroups = 0;
    int endOfSolute = 0;
    int groups = 0;

    static Layout ofHome(int groupSize, int groups, int solvent) {
        return {groupSize, solvent, groups, groups, groups};
    }
    [[nodiscard]] Layout withHalo(int haloGroups, int solvent) const {
        return {groupSize, firstSolute, homeGroups, homeGroups + haloGroups - solvent,
                homeGroups + haloGroups};
    }

    [[nodiscard]] LOCKSTEP_HD bool isSolute(int place) const {
        return place >= firstSolute && place < endOfSolute;
    }
    [[nodiscard]] LOCKSTEP_HD Zone zoneAt(int place) const {
        return zoneOf(place >= homeGroups, !isSolute(place));
    }
    [[nodiscard]] LOCKSTEP_HD int homeSlots() const { return homeGroups * groupSize; }
    [[nodiscard]] LOCKSTEP_HD int haloSlots() const { return slots() - homeSlots(); }
    [[nodiscard]] LOCKSTEP_HD int slots() const { return groups * groupSize; }
};

/// Interior work needs home atoms only, so it can run while the halo is on its way. Boundary work needs both.
enum class Region { Interior, Boundary };

/// The forces that neighbours computed on their copies of home groups. Each group's copies form a linked list
/// that ends in -1.
struct ReturnedForces {
    const int* firstCopy = nullptr;      ///< By place.
    const int* nextCopy = nullptr;       ///< By copy.
    const FixedForce* forces = nullptr;  ///< By copy and member.
};

/// Pointers into the memory of one side, valid until the next repartition. An array that no task on that side
/// uses is null.
struct AtomView {
    Layout layout;
    Domain domain;
    /// For the host at a search. A barostat may move the box at any other time, so kernels use `geometry`.
    Box box;
    Geometry* geometry = nullptr;
    float forceScale = 1;
    /// The bits by which the range of the forces has widened during the run. The mesh's forces are smooth and
    /// never need that, so they keep the first scale.
    int widening = 0;
    int solventShape = -1;
    Float3 field;  ///< This step's electric force on a unit charge, times `forceScale`.

    /// The places that bonded terms act on: the solute's, or all if a term acts on the solvent.
    int firstBonded = 0, endOfBonded = 0;

    const GroupShape* shapes = nullptr;
    /// By shape and member: the charge that a field acts on. Null where `positions` has it for every atom.
    const float* fieldCharges = nullptr;
    int* places = nullptr;  ///< By global group; stale for a group that is not here.

    // By place.
    GroupIdentity* identities = nullptr;
    Position* unitAnchors = nullptr;  ///< As of the last search, with several domains.

    // By slot. Each task has a force array of its own, so that tasks can run at the same time.
    Position* positions = nullptr;
    Velocity* velocities = nullptr;
    FixedForce* interiorForces = nullptr;
    FixedForce* boundaryForces = nullptr;
    FixedForce* meshForces = nullptr;
    WideForce* bondedForces = nullptr;  ///< From place `firstBonded` on.
    ReturnedForces returned;

    [[nodiscard]] LOCKSTEP_HD const Metric& metric() const { return geometry->metric; }
    [[nodiscard]] LOCKSTEP_HD const NearestImage& nearestImage() const { return geometry->nearestImage; }

    /// The place of a global group, or -1 if it is neither at home nor in the halo.
    [[nodiscard]] LOCKSTEP_HD int find(int global) const {
        const int place = places[global];
        return place < layout.groups && identities[place].global == global ? place : -1;
    }

    /// The slot that holds `globalSlot`, or -1 if that is not at home.
    [[nodiscard]] LOCKSTEP_HD int findAtHome(int globalSlot) const {
        const int place = find(globalSlot / layout.groupSize);
        return place >= 0 && place < layout.homeGroups
                   ? place * layout.groupSize + globalSlot % layout.groupSize
                   : -1;
    }

    [[nodiscard]] LOCKSTEP_HD int globalSlotOf(int slot) const {
        return identities[slot / layout.groupSize].global * layout.groupSize + slot % layout.groupSize;
    }

    /// The index of `slot` in a table by shape and member.
    [[nodiscard]] LOCKSTEP_HD int shapeSlotOf(int slot) const {
        return identities[slot / layout.groupSize].shape * layout.groupSize + slot % layout.groupSize;
    }

    /// Atomically adds a scaled `force` to what the pair kernel of `region` has left in a slot.
    LOCKSTEP_HD void addToPairForce(Region region, int slot, WideForce force,
                                    const StepContext& context) const {
        const float magnitude = sumOfMagnitudes(force.as<float>());
        if (magnitude == 0) {
            return;
        }
        FixedForce& total = (region == Region::Interior ? interiorForces : boundaryForces)[slot];
        const FixedForce term = force.as<std::int32_t>();
        if (!(magnitude < kForceLimit && tryAddAtomically(total.x, term.x) &&
              tryAddAtomically(total.y, term.y) && tryAddAtomically(total.z, term.z))) {
            context.report(FaultKind::ForceRange, slot);
        }
    }

    /// `force`, in kJ/mol/nm, scaled and rounded. A force out of range is reported for `slot`.
    [[nodiscard]] LOCKSTEP_HD WideForce toScaled(Float3 force, int slot, const StepContext& context) const {
        const Float3 scaled = force * forceScale;
        context.checkForce(sumOfMagnitudes(scaled), slot);
        return roundForce(scaled).as<std::int64_t>();
    }

    [[nodiscard]] int bondedSlots() const { return (endOfBonded - firstBonded) * layout.groupSize; }
    [[nodiscard]] LOCKSTEP_HD WideForce& bondedForce(int slot) const {
        return bondedForces[slot - firstBonded * layout.groupSize];
    }

    /// Atomically adds `force`, in kJ/mol/nm, to a slot's bonded force.
    LOCKSTEP_HD void addBondedForce(int slot, Float3 force, const StepContext& context) const {
        const WideForce term = toScaled(force, slot, context);
        WideForce& total = bondedForce(slot);
        addAtomically(total.x, term.x);
        addAtomically(total.y, term.y);
        addAtomically(total.z, term.z);
    }

    /// The force on an atom from this rank's boundary work.
    [[nodiscard]] LOCKSTEP_HD WideForce boundaryForce(int place, int member) const {
        const int slot = place * layout.groupSize + member;
        const bool isBonded = bondedForces != nullptr && place >= firstBonded && place < endOfBonded;
        const FixedForce pairs = boundaryForces != nullptr ? boundaryForces[slot] : FixedForce{};
        const WideForce bonded = isBonded ? bondedForce(slot) : WideForce{};
        return pairs.as<std::int64_t>() + bonded;
    }

    /// The force on a home atom from this rank's own tasks. There is no loop, so that all loads are issued at
    /// once.
    [[nodiscard]] LOCKSTEP_HD WideForce localForce(int place, int member) const {
        const int slot = place * layout.groupSize + member;
        const FixedForce mesh = meshForces != nullptr ? meshForces[slot] : FixedForce{};
        return boundaryForce(place, member) + interiorForces[slot].as<std::int64_t>() +
               coarsened(mesh, widening);
    }

    /// The whole force on a home atom, times `forceScale`.
    [[nodiscard]] LOCKSTEP_HD Float3 scaledForce(int place, int member) const {
        return completeForce(localForce(place, member), place, member,
                             positions[place * layout.groupSize + member]);
    }

    /// The same from its `localForce` and its position.
    [[nodiscard]] LOCKSTEP_HD Float3 completeForce(WideForce sum, int place, int member,
                                                   Position position) const {
        if (returned.firstCopy != nullptr) {
            for (int copy = returned.firstCopy[place]; copy >= 0; copy = returned.nextCopy[copy]) {
                sum += returned.forces[copy * layout.groupSize + member].as<std::int64_t>();
            }
        }
        const float charge = fieldCharges != nullptr
                                 ? fieldCharges[identities[place].shape * layout.groupSize + member]
                                 : position.charge;
        return multiplyAdd(field, charge, sum.as<float>());
    }
};

}  // namespace lockstep
