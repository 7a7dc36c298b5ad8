// The CPU's pair kernel: threads take rows, each with the variant of `RowSum` that the input needs.
#include <omp.h>

#include "kernels/device/launch.hpp"
#include "kernels/nonbonded/row_sum.hpp"

namespace lockstep {

template <>
void sumRowsInPacks<kPackSet>(const RowInputs& inputs) {
    const int size = inputs.atoms.layout.groupSize;
    void (*plainRows)(const RowInputs&, int, int, ForceQuad*, NoSums) = nullptr;
    void (*energyRows)(const RowInputs&, int, int, ForceQuad*, RowEnergies) = nullptr;
    withRowFrame(size, inputs.rows.pbcMode, [&]<class Frame>() {
        const auto choose = [&]<PairForm Form>() {
            // Neither coefficients of zero nor an empty far shell change a bit, so energy steps can share
            // fewer kernels.
            constexpr bool kIsCharged = Form.ewaldDegree > 0;
            constexpr PairForm kLong{kIsCharged ? kLongDegree : 0, Form.lennardJones, kIsCharged};
            plainRows = RowSum<Frame, Form, NoSums>::add;
            energyRows = RowSum<Frame, kLong, RowEnergies>::add;
        };
        if constexpr (Frame::kPerPair) {
            withFirstCovering<>(inputs.form, choose);
        } else {
            withPairForm<Frame::kSize>(inputs.form, choose);
        }
    });
    const int rowsAtATime = size == 1 ? 64 : 8;
    const auto work = [&]<class Total>(int item, Total& sums) {
        const int first = item * rowsAtATime;
        const int end = std::min(first + rowsAtATime, inputs.rows.count);
        ForceQuad* forces = inputs.threads[omp_get_thread_num()].sumsFor(inputs.rows, first, end, size);
        if constexpr (Total::kActive) {
            energyRows(inputs, first, end, forces, RowEnergies(sums));
        } else {
            plainRows(inputs, first, end, forces, sums);
        }
    };
    launchSummingOnCpu(divideRoundingUp(inputs.rows.count, rowsAtATime), work, inputs.context.sums(), 1);
}

}  // namespace lockstep
