#include "kernels/device/launch.cuh"
#include "kernels/nonbonded/row_sum.hpp"

namespace lockstep {
namespace {

/// Holds the plain step of triplets to the 80 registers that keep six blocks resident, and the kernels that
/// need more to five blocks; 0 sets no bound.
template <class Row, class Total>
constexpr int blocksPerMultiprocessor() {
    if (Row::kSize == 1 || Total::kActive) {
        return 0;
    }
    return Row::kSize > kWaterSite || Row::kForm.lennardJones != LennardJonesForm::Plain ? 5 : 6;
}

/// 2^`laneBits` neighbouring lanes share a row.
template <class Row, class Total>
__global__ void __launch_bounds__(kBlockSize, blocksPerMultiprocessor<Row, Total>())
    sumRows(const __grid_constant__ PairInputs inputs, int laneBits, Total* total) {
    const int lanes = 1 << laneBits;
    const int index = globalThread() >> laneBits;
    const int lane = globalThread() & (lanes - 1);
    const bool hasRow = index < inputs.rows.count;
    // The solute's rows take longest, so they start first.
    const int rotated = index + inputs.atoms.layout.firstSolute;
    const int place = rotated < inputs.rows.count ? rotated : rotated - inputs.rows.count;
    Total sums{};
    RowForces<Row::kSize> row;
    if (hasRow) {
        row = Row::of(inputs, place, lane, lanes, sums);
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        const auto across = [distance](auto value) { return __shfl_xor_sync(kWholeWarp, value, distance); };
#pragma unroll
        for (int member = 0; member < Row::kSize; ++member) {
            const FixedForce force = row.forces[member];
            row.add(member, {across(force.x), across(force.y), across(force.z)}, across(row.loads[member]));
        }
    }
    if (hasRow && lane == 0) {
        row.store(inputs, place);
    }
    addWarpSums(sums, total);
}

/// Few lanes a row waste the least at its end; a small system needs more to fill the GPU. Most boundary
/// rows are short or empty.
int laneBitsFor(int rows, Region region) {
    const int enoughThreads = region == Region::Interior ? 150'000 : 75'000;
    int bits = 3;
    while ((1 << bits) < kWarpSize && rows < enoughThreads >> bits) {
        ++bits;
    }
    return bits;
}

}  // namespace

void sumRowsOnGpu(const Stream& stream, const PairInputs& inputs) {
    const int laneBits = laneBitsFor(inputs.rows.count, inputs.region);
    const std::int64_t threads = std::int64_t{inputs.rows.count} << laneBits;
    withPairForm(inputs.atoms.layout.groupSize, inputs.rows.pbcMode, inputs.form,
                 [&]<class Frame, PairForm Form>() {
                     if (inputs.context.wantsEnergy) {
                         launchThreads(sumRows<RowSum<GeneralFrame<Frame>, Form>, EnergySums>, stream,
                                       threads, inputs, laneBits, inputs.context.sums());
                     } else {
                         launchThreads(sumRows<RowSum<Frame, Form>, NoSums>, stream, threads, inputs,
                                       laneBits, nullptr);
                     }
                 });
}

template void launchOnGpu(const Stream&, int, const PlaceShapes&);

}  // namespace lockstep
