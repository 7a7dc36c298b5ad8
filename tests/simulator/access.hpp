// Checks every load and store of a kernel. The compiler's address sanitizer puts a call before each, which
// ends here.
#pragma once

#include <cstddef>
#include <span>

#include "tests/simulator/node.hpp"

namespace simulator {

/// Stands for the host where memory has an owner.
constexpr int kPinned = kMostGpus;

/// Closed pages that nothing has had before. Their address tells their `owner`: a GPU, or `kPinned`.
std::byte* reservePages(std::size_t bytes, int owner);

/// Holds the calling thread to what a kernel on `gpu` may touch, for as long as it lives. That is GPU memory
/// to which it has access, pinned memory, the first `sharedBytes` of `sharedRoom`, and variables that are not
/// on the heap.
class KernelScope {
public:
    KernelScope(int gpu, std::span<const std::byte> sharedRoom, std::size_t sharedBytes);
    KernelScope(const KernelScope&) = delete;
    KernelScope& operator=(const KernelScope&) = delete;
    ~KernelScope();
};

}  // namespace simulator
