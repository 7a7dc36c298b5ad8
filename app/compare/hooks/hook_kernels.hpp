// The kernels of the channel hooks. Each runs on the channel's stream, on the host or on the GPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/core/sums.hpp"

namespace lockstep::compare {

using Checksum = Sums<1>;

/// Checksums a message. Each work item adds a 32-bit hash of four bytes and their offset.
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

/// Flips one bit of a force; launched with one work item. The bit is high enough to survive rounding to a
/// float, and too low to make the run unstable.
struct FlipBit {
    std::uint32_t* word;

    LOCKSTEP_HD void operator()(int /*item*/) const { *word ^= 1U << 16U; }
};

/// Keeps a GPU's stream busy for `cycles`; launched with one work item.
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
