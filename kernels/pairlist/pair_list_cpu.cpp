#include "kernels/pairlist/list_packs.hpp"

namespace lockstep {

void searchOnCpu(const SearchInputs& inputs) {
    withInstructionSet([&](auto set) { searchInPacks<set.value>(inputs); });
}

void pruneOnCpu(const PruneInputs& inputs) {
    withInstructionSet([&](auto set) { pruneInPacks<set.value>(inputs); });
}

}  // namespace lockstep
