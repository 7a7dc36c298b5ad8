// Loops whose items are independent, run on either side.
//
// `Work` is a plain struct of pointers and constants whose call operator handles one item. Its *_gpu.cu file
// includes launch.cuh and instantiates the device half for it.
#pragma once

#include "kernels/core/sums.hpp"
#include "kernels/device/loop_shares.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

template <class Work>
void launchOnGpu(const Stream& stream, int count, const Work& work);

template <class Work, class Total>
void launchSummingOnGpu(const Stream& stream, int count, const Work& work, Total* total);

/// The fewest items that a CPU thread takes at a time, unless each is a large piece of work.
constexpr int kHostChunk = 64;

/// Runs `work(index)` on CPU threads, which take at least `grain` items at a time.
template <class Work>
void launchOnCpu(int count, const Work& work, int grain = kHostChunk) {
    LoopShares shares(count, grain);
#pragma omp parallel if (count > grain)
    shares.forEach(work);
}

/// Queues `work(index)` for every index below `count`.
template <class Work>
void launch(const Stream& stream, int count, const Work& work) {
    if (!stream.onDevice()) {
        launchOnCpu(count, work);
    } else if constexpr (kWithCuda) {
        launchOnGpu(stream, count, work);
    }
}

/// Runs `work(index, sums)` on CPU threads and adds their `Sums` to `*total`; with `NoSums` if that is null.
template <class Work, class Total>
void launchSummingOnCpu(int count, const Work& work, Total* total, int grain = kHostChunk) {
    LoopShares shares(count, grain);
#pragma omp parallel if (count > grain)
    if (total == nullptr) {
        NoSums none;
        shares.forEach([&](int index) { work(index, none); });
    } else {
        Total sums{};
        shares.forEach([&](int index) { work(index, sums); });
        sums.addTo(*total);
    }
}

/// Queues `work(index, sums)` for every index below `count`, and adds the sums to `*total` unless that is
/// null.
template <class Work, class Total>
void launchSumming(const Stream& stream, int count, const Work& work, Total* total) {
    if (!stream.onDevice()) {
        launchSummingOnCpu(count, work, total);
    } else if constexpr (kWithCuda) {
        launchSummingOnGpu(stream, count, work, total);
    }
}

}  // namespace lockstep
