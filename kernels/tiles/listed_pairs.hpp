// Forces that only some inputs have, over the atom pairs of either side's list. Each atom pair's force is
// rounded by itself, so their order changes no bit.
//
// A `Formula` has:
//   kNeedsBoth                   whether it acts only if both atoms are marked, or else if either is;
//   isMarked(atom)               for an index into a table by shape and member;
//   operator()(ListedPair, sums) which returns the force on the first atom, and adds the pair's energies.
#pragma once

#include <vector>

#include "kernels/device/jagged.hpp"
#include "kernels/device/launch.hpp"
#include "kernels/pairlist/rows.hpp"
#include "kernels/tiles/tiles.hpp"

namespace lockstep {

struct ListedPair {
    int atom, other;    ///< By shape and member.
    Float3 separation;  ///< From `other` to `atom`.
    bool isExcluded;
};

/// Adds to the pair forces of its region, so it must follow `Nonbonded::compute` in the stream.
template <class Formula>
struct ListedPairs {
    Formula formula;
    AtomView atoms;
    StepContext context;
    Region region;
    JaggedView<ExcludedGroup> exclusions;  ///< By shape.

    /// Adds the forces on the group at `partner`, and returns the force on `slot`.
    /// `separationFrom(a slot of that group)` finds the right image.
    template <class Total>
    LOCKSTEP_HD WideForce addPartner(int slot, int partner, const auto& separationFrom, Total& sums) const {
        const int size = atoms.layout.groupSize;
        const int member = slot % size;
        const GroupIdentity group = atoms.identities[slot / size];
        const GroupIdentity partnerGroup = atoms.identities[partner];
        const int atom = group.shape * size + member;
        WideForce total;
        for (int other = partner == slot / size ? member + 1 : 0; other < size; ++other) {
            const int otherAtom = partnerGroup.shape * size + other;
            if (Formula::kNeedsBoth ? !formula.isMarked(atom) || !formula.isMarked(otherAtom)
                                    : !formula.isMarked(atom) && !formula.isMarked(otherAtom)) {
                continue;
            }
            const int otherSlot = partner * size + other;
            const std::uint32_t excluded =
                exclusionMaskAt(partnerGroup.global - group.global, exclusions[group.shape]);
            const Float3 separation = separationFrom(otherSlot);
            const Float3 push = formula(
                ListedPair{atom, otherAtom, separation, (excluded >> (member * size + other) & 1U) != 0},
                sums);
            const WideForce force = atoms.toScaled(push, slot, context);
            total += force;
            atoms.addToPairForce(region, otherSlot, -force, context);
            if constexpr (Total::kActive) {
                SymmetricTensor virial;
                virial.addOuter(separation, push);
                sums.addVirial(virial, -0.5F);
            }
        }
        return total;
    }

    [[nodiscard]] LOCKSTEP_HD bool isMarked(int slot) const {
        return formula.isMarked(atoms.shapeSlotOf(slot));
    }

    /// The pairs within a group. One item a home slot, from the first that may be marked.
    template <class Total>
    LOCKSTEP_HD void operator()(int item, Total& sums) const {
        const int slot = firstSlot() + item;
        const auto separationFrom = [&](int other) {
            return atoms.metric().between(atoms.positions[other], atoms.positions[slot]);
        };
        atoms.addToPairForce(region, slot,
                             addPartner(slot, slot / atoms.layout.groupSize, separationFrom, sums), context);
    }

    /// A formula that acts if either atom is marked must not mark the solvent.
    [[nodiscard]] LOCKSTEP_HD int firstSlot() const {
        return Formula::kNeedsBoth ? 0 : atoms.layout.firstSolute * atoms.layout.groupSize;
    }
};

template <class Formula>
void sumWithinGroups(const Stream& stream, const ListedPairs<Formula>& pairs) {
    if (pairs.region == Region::Interior && pairs.atoms.layout.groupSize > 1) {
        launchSumming(stream, pairs.atoms.layout.homeSlots() - pairs.firstSlot(), pairs,
                      pairs.context.sums());
    }
}

/// The *_gpu.cu file of a formula includes listed_pairs.cuh, and instantiates this.
template <class Formula>
void sumListedOnGpu(const Stream& stream, const ListedPairs<Formula>& pairs, const Tiles& list);

template <class Formula>
void sumListedPairs(const Stream& stream, const ListedPairs<Formula>& pairs, const Tiles& list) {
    sumWithinGroups(stream, pairs);
    if constexpr (kWithCuda) {
        sumListedOnGpu(stream, pairs, list);
    }
}

template <class Formula>
void sumListedPairs(const Stream& stream, const ListedPairs<Formula>& pairs, const Rows& rows) {
    sumWithinGroups(stream, pairs);
    const AtomView& atoms = pairs.atoms;
    const int size = atoms.layout.groupSize;
    const int first = pairs.firstSlot() / size;
    std::vector<std::uint8_t> hasMark(rows.count);
    launchOnCpu(rows.count - first, [&](int item) {
        for (int slot = (first + item) * size; slot < (first + item + 1) * size; ++slot) {
            hasMark[first + item] |= pairs.isMarked(slot) ? 1U : 0U;
        }
    });
    const auto sumRow = [&](int item, auto& sums) {
        const int place = first + item;
        const RowLength length = rows.lengths[place];
        const bool ownHasMark = hasMark[place] != 0;
        const int begin = ownHasMark ? 0 : (Formula::kNeedsBoth ? length.total : length.solvent);
        std::array<WideForce, kMaxGroupSize> forces{};
        for (int index = begin; index < length.total; ++index) {
            const int partner = placeInEntry(rows.row(place)[index], size);
            for (int member = 0; member < size && (ownHasMark || hasMark[partner] != 0); ++member) {
                const int slot = place * size + member;
                const auto separationFrom = [&](int other) {
                    return atoms.nearestImage().of(
                        atoms.metric().between(atoms.positions[other], atoms.positions[slot]));
                };
                if (!Formula::kNeedsBoth || pairs.isMarked(slot)) {
                    forces[member] += pairs.addPartner(slot, partner, separationFrom, sums);
                }
            }
        }
        for (int member = 0; member < size; ++member) {
            atoms.addToPairForce(pairs.region, place * size + member, forces[member], pairs.context);
        }
    };
    launchSummingOnCpu(rows.count - first, sumRow, pairs.context.sums());
}

}  // namespace lockstep
