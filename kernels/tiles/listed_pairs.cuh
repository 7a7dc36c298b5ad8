// The device half of listed_pairs.hpp.
#pragma once

#include "kernels/tiles/lanes.cuh"
#include "kernels/tiles/listed_pairs.hpp"

namespace lockstep {

template <class Formula, class Total>
__global__ void __launch_bounds__(kBlockSize)
    sumListedLanes(const __grid_constant__ ListedPairs<Formula> pairs, const __grid_constant__ Tiles list,
                   Total* total) {
    const AtomView& atoms = pairs.atoms;
    const int size = atoms.layout.groupSize;
    // Where few atoms are marked, each entry gets a thread of its own, and pairs of solvent groups none. Such
    // inputs have no far shell.
    const int kinds = Formula::kNeedsBoth ? kLaneKinds : static_cast<int>(PairKind::SolventSolvent);
    Total sums{};
    forEachLane(list, kinds, Formula::kNeedsBoth ? 1 : list.laneLength, [&](const LaneShare& lane) {
        const GroupImage group = lane.group();
        for (int slot = group.place * size; slot < (group.place + 1) * size; ++slot) {
            if (Formula::kNeedsBoth && !pairs.isMarked(slot)) {
                continue;
            }
            WideForce force;
            lane.forEachPartner([&](GroupImage partner, std::uint32_t /*exclusions*/) {
                const auto separationFrom = [&](int other) {
                    const Unwrapped ticks =
                        group.unwrap(atoms.positions[slot]) - partner.unwrap(atoms.positions[other]);
                    return atoms.metric().nmPerTick.rowTimes(ticks.as<float>());
                };
                force += pairs.addPartner(slot, partner.place, separationFrom, sums);
            });
            atoms.addToPairForce(pairs.region, slot, force, pairs.context);
        }
    });
    addWarpSums(sums, total);
}

template <class Formula>
void sumListedOnGpu(const Stream& stream, const ListedPairs<Formula>& pairs, const Tiles& list) {
    if (EnergySums* total = pairs.context.sums()) {
        launchBlocks(sumListedLanes<Formula, EnergySums>, stream, shapeForLanes(list), pairs, list, total);
    } else {
        launchBlocks(sumListedLanes<Formula, NoSums>, stream, shapeForLanes(list), pairs, list, nullptr);
    }
}

}  // namespace lockstep
