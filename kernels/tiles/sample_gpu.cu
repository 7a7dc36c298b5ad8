#include "kernels/core/random.hpp"
#include "kernels/tiles/lanes.cuh"
#include "kernels/tiles/tile_inputs.hpp"

namespace lockstep {
namespace {

__global__ void sampleLanes(const __grid_constant__ Tiles list,
                            const __grid_constant__ TileSampling sampling) {
    const AtomView& atoms = sampling.atoms;
    forEachLane(list, kLaneKinds, 1, [&](const LaneShare& lane) {
        const int place = lane.group().place;
        lane.forEachPartner([&](GroupImage partner, std::uint32_t /*exclusions*/) {
            Random random(0, atoms.identities[place].global, atoms.identities[partner.place].global);
            if (random.uniform() < sampling.probability) {
                if (const int index = atomicAdd(sampling.drawn, 1); index < sampling.room) {
                    sampling.corners[index] =
                        ticksOf(lowerCorner(atoms.unitAnchors[place], atoms.unitAnchors[partner.place]));
                }
            }
        });
    });
}

}  // namespace

void sampleTiles(const Stream& stream, const Tiles& list, const TileSampling& sampling) {
    launchBlocks(sampleLanes, stream, shapeForLanes(list), list, sampling);
}

}  // namespace lockstep
