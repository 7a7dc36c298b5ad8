// The virial of the pair forces before they are rounded. See `PairInputs::roundsFinely`.
#include "kernels/core/dispatch.hpp"
#include "kernels/nonbonded/group_pair.hpp"
#include "kernels/tiles/lanes.cuh"

namespace lockstep {
namespace {

/// With coordinates from `origin`.
template <int Size>
__device__ PairGroup<Size> groupAt(const PairInputs& inputs, GroupImage image, Unwrapped origin,
                                   float chargeFactor) {
    const AtomView& atoms = inputs.atoms;
    const Position* positions = atoms.positions + image.place * Size;
    PairGroup<Size> group{};
#pragma unroll
    for (int member = 0; member < Size; ++member) {
        const Unwrapped ticks = image.unwrap(positions[member]) - origin;
        group.points[member] = atoms.metric().nmPerTick.rowTimes(ticks.as<float>());
    }
    if (atoms.layout.isSolute(image.place)) {
        group.atoms.types = inputs.shapeAt(image.place).types;
#pragma unroll
        for (int member = 0; member < soluteMembers(Size); ++member) {
            group.atoms.charges[member] = positions[member].charge * chargeFactor;
        }
    }
    return group;
}

template <int Size, PairKind Kind>
__device__ void addLane(const PairInputs& inputs, const LaneShare& lane, EnergySums& sums) {
    using Pair = GroupPair<Size, kGeneralForm, Kind>;
    lane.forEachPartner([&](GroupImage image, std::uint32_t exclusions) {
        // The force on the partner's anchor is not computed, and at the origin it is not needed.
        const Unwrapped origin = image.unwrap(inputs.atoms.positions[image.place * Size]);
        const PairGroup<Size> own = groupAt<Size>(inputs, lane.group(), origin, inputs.chargeFactor);
        const PairGroup<Size> partner = groupAt<Size>(inputs, image, origin, 1);
        NoSums energies;
        const Pair pair(inputs, inputs.table, own, partner, exclusions, energies);
        SymmetricTensor virial;
#pragma unroll
        for (int atom = 0; atom < Pair::kOwnMembers + Pair::kPartnerMembers; ++atom) {
            virial.addOuter(
                atom < Pair::kOwnMembers ? own.points[atom] : partner.points[atom - Pair::kOwnMembers],
                pair.unrounded()[atom]);
        }
        sums.addVirial(virial, -0.5F / inputs.atoms.forceScale);
    });
}

template <int Size>
__global__ void __launch_bounds__(kBlockSize)
    sumPairVirial(const __grid_constant__ PairInputs inputs, const __grid_constant__ Tiles list,
                  EnergySums* total) {
    EnergySums sums{};
    forEachLane(list, kLaneKinds, 1, [&](const LaneShare& lane) {
        if (lane.kind == PairKind::SoluteSolute) {
            addLane<Size, PairKind::SoluteSolute>(inputs, lane, sums);
        } else if (lane.kind == PairKind::SoluteSolvent) {
            addLane<Size, PairKind::SoluteSolvent>(inputs, lane, sums);
        } else {
            addLane<Size, PairKind::SolventSolvent>(inputs, lane, sums);
        }
    });
    addWarpSums(sums, total);
}

}  // namespace

void sumPairVirialOnGpu(const Stream& stream, const PairInputs& inputs, const Tiles& list) {
    dispatch<1, 3, 4>(inputs.atoms.layout.groupSize, [&](auto size) {
        launchBlocks(sumPairVirial<size.value>, stream, shapeForLanes(list), inputs, list,
                     inputs.context.sums());
    });
}

}  // namespace lockstep
