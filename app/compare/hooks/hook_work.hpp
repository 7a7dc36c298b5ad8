// What the taps do to a message, on the side where it lies and in the order of its stream.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/core/sums.hpp"

namespace lockstep::compare {

using Checksum = Sums<1>;

/// One item for every four bytes. Each adds a 32-bit hash of them and of their place.
struct AddToChecksum {
    const std::byte* message;
    std::size_t bytes;

    template <class Total>
    LOCKSTEP_HD void operator()(int item, Total& sums) const {
        if constexpr (Total::kActive) {
            const std::size_t first = std::size_t{4} * item;
            std::uint64_t word = item + 1;
            for (std::size_t index = first; index < first + 4; ++index) {
                word = word << 8U | (index < bytes ? static_cast<std::uint64_t>(message[index]) : 0);
            }
            constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
            word *= kGoldenRatio;
            sums.values[0] += static_cast<std::int64_t>((word ^ word >> 32U) * kGoldenRatio >> 32U);
        }
    }
};

/// One item. The bit is high enough to survive rounding to a float, and too low to blow a run up.
struct FlipBit {
    std::uint32_t* word;

    LOCKSTEP_HD void operator()(int /*item*/) const { *word ^= 1U << 16U; }
};

/// One item, which holds a GPU's stream up.
struct SpinDelay {
    std::int64_t cycles;

    LOCKSTEP_HD void operator()(int /*item*/) const {
#ifdef __CUDA_ARCH__
        for (const std::int64_t start = clock64(); clock64() - start < cycles;) {
        }
#endif
    }
};

}  // namespace lockstep::compare
