#include "kernels/device/launch.hpp"
#include "kernels/nonbonded/row_sum.hpp"

namespace lockstep {

void sumRowsOnCpu(const PairInputs& inputs) {
    withRowSum(inputs, [&]<class Row>() {
        const auto sumRow = [&](int place, auto& sums) {
            Row::of(inputs, place, 0, 1, sums).store(inputs, place);
        };
        launchSummingOnCpu(inputs.rows.count, sumRow, inputs.context.sums());
    });
}

}  // namespace lockstep
