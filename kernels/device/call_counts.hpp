#pragma once

#include <cstdint>

namespace lockstep::gpu {

/// The costly calls of the CUDA runtime that a thread has made.
struct CallCounts {
    std::int64_t launches = 0;  ///< Of kernels, copies, clearings and graphs.
    std::int64_t waits = 0;     ///< Of the host, for a stream or an event.
};

inline thread_local CallCounts callCounts;

}  // namespace lockstep::gpu
