// The simulated GPUs, as the environment describes them; see docs/simulator.md.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace simulator {

constexpr int kMostGpus = 8;

/// What fresh memory holds: no number as a float, and far out of range as an index.
constexpr std::uint32_t kPoison = 0x7fedcba9;

/// Ends the program with `breach` as the reason, and a call stack for addr2line.
[[noreturn]] void breakRule(const char* breach);

inline void require(bool rule, const char* breach) {
    if (!rule) {
        breakRule(breach);
    }
}

/// Returns `status`, and keeps a failure for `cudaGetLastError`.
cudaError_t answer(cudaError_t status);

struct Model {
    const char* name;
    int multiprocessors;
    int sharedBytesPerBlock;
};
const Model& model();

// Here a GPU has its number in the node. CUDA's calls number only the visible ones.

int selectedGpu();
/// CUDA's number for `gpu`, or -1 if it is hidden.
int deviceOf(int gpu);
bool arePeers(int gpu, int other);

/// Whether `gpu` may use the memory of `owner`: its own, or a peer's once that is enabled.
bool hasAccess(int gpu, int owner);

}  // namespace simulator
