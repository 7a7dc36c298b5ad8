// The vector instructions that the CPU's kernels are compiled for. All of them give the same bits.
#pragma once

#include <string_view>
#include <vector>

#include "kernels/core/dispatch.hpp"

namespace lockstep {

/// An instruction set. Its value is the number of floats in a vector.
enum class InstructionSet { Portable = 4, Avx2 = 8, Avx512 = 16 };

constexpr int kWidestPack = static_cast<int>(InstructionSet::Avx512);

/// The sets that this processor supports, the widest last.
const std::vector<InstructionSet>& availableInstructionSets();

/// The set that kernels use: the widest, unless a test assigns another.
InstructionSet& chosenInstructionSet();

std::string_view nameOf(InstructionSet set);

/// Calls `body` with the chosen set as a constant.
template <class Body>
void withInstructionSet(const Body& body) {
    using enum InstructionSet;
#if defined(__x86_64__) && !defined(LOCKSTEP_PORTABLE_PACKS)
    dispatch<Portable, Avx2, Avx512>(chosenInstructionSet(), body);
#else
    dispatch<Portable>(chosenInstructionSet(), body);
#endif
}

}  // namespace lockstep
