#include "kernels/nonbonded/row_packs.hpp"

namespace lockstep {

void sumRowsOnCpu(const PairInputs& inputs) {
    withInstructionSet([&](auto set) { sumRowsInPacks<set.value>(inputs); });
}

}  // namespace lockstep
