// Loops whose items are independent, run on either side.
//
// `Work` is a plain struct of pointers and constants whose call operator handles one item. Its *_gpu.cu file
// includes launch.cuh and instantiates the device half for it.
#pragma once

#include "kernels/core/sums.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

template <class Work>
void launchOnGpu(const Stream& stream, int count, const Work& work);

template <class Work, class Total>
void launchSummingOnGpu(const Stream& stream, int count, const Work& work, Total* total);

/// Items that a CPU thread takes at a time.
constexpr int kHostChunk = 64;

/// Queues `work(index)` for every index below `count`.
template <class Work>
void launch(const Stream& stream, int count, const Work& work) {
    if (!stream.onDevice()) {
#pragma omp parallel for schedule(dynamic, kHostChunk) if (count > kHostChunk)
        for (int index = 0; index < count; ++index) {
            work(index);
        }
    } else if constexpr (kWithCuda) {
        launchOnGpu(stream, count, work);
    }
}

/// Runs `work(index, sums)` on CPU threads and adds their `Sums` to `*total`; with `NoSums` if that is null.
template <class Work, class Total>
void launchSummingOnCpu(int count, const Work& work, Total* total) {
    const auto loop = [&](auto& sums) {
#pragma omp for schedule(dynamic, kHostChunk) nowait
        for (int index = 0; index < count; ++index) {
            work(index, sums);
        }
    };
#pragma omp parallel if (count > kHostChunk)
    if (total == nullptr) {
        NoSums none;
        loop(none);
    } else {
        Total sums{};
        loop(sums);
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
