#include "kernels/device/loop_shares.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace lockstep {

/// Each has a cache line to itself.
struct alignas(64) LoopShares::Share {
    std::atomic<std::int64_t> next;
    int end = 0;
};

LoopShares::LoopShares(int count, int grain)
    : threads_(count > grain ? omp_get_max_threads() : 1), shares_(std::make_unique<Share[]>(threads_)) {
    constexpr int kRunsPerShare = 16;
    grain_ = std::max(grain, count / threads_ / kRunsPerShare);
    for (std::int64_t thread = 0; thread < threads_; ++thread) {
        shares_[thread].next.store(count * thread / threads_, std::memory_order_relaxed);
        shares_[thread].end = static_cast<int>(count * (thread + 1) / threads_);
    }
}

LoopShares::~LoopShares() = default;

LoopShares::Run LoopShares::take(int& visited) {
    for (const int own = omp_get_thread_num(); visited < threads_; ++visited) {
        Share& share = shares_[(own + visited) % threads_];
        if (share.next.load(std::memory_order_relaxed) >= share.end) {
            continue;
        }
        if (const std::int64_t begin = share.next.fetch_add(grain_, std::memory_order_relaxed);
            begin < share.end) {
            return {static_cast<int>(begin),
                    static_cast<int>(std::min<std::int64_t>(begin + grain_, share.end))};
        }
    }
    return {};
}

}  // namespace lockstep
