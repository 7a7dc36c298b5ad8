// The few calls of the CUDA runtime that Lockstep makes. runtime_cuda.cpp implements them; in a build without
// CUDA, runtime_absent.cpp reports that there is no GPU. Other code uses Buffer, Stream, Event and Graph.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

struct CUstream_st;
struct CUevent_st;
struct CUgraphExec_st;

namespace lockstep::gpu {

using StreamHandle = CUstream_st*;
using EventHandle = CUevent_st*;
using GraphHandle = CUgraphExec_st*;

struct Description {
    std::string name;
    std::string uuid;
    bool underMps = false;
};

struct Capacity {
    int multiprocessors = 0;
    int sharedBytesPerBlock = 0;  ///< For a kernel that asks for all it can get.

    /// Whether `CacheSplit::Even` would leave too little beside a block of `bytes`.
    [[nodiscard]] bool needsAllShared(std::size_t bytes) const {
        return 2 * bytes > static_cast<std::size_t>(sharedBytesPerBlock);
    }
};

/// The GPUs that this process can see; 0 without a driver.
int count();
/// Why `count()` is 0.
std::string whyAbsent();
/// Makes `device` the GPU of the calling thread.
void select(int device);
Description describeSelected();
/// Of the selected GPU.
Capacity capacity();

/// How a multiprocessor divides its cache between shared memory and other data. The values are CUDA's, in
/// percent. Kernels that ask for different splits do not run on one multiprocessor at the same time.
enum class CacheSplit { ByKernel = -1, Even = 57, AllShared = 100 };

/// What this thread's kernels ask for, unless they need all the shared memory.
inline thread_local CacheSplit cacheSplit = CacheSplit::Even;
/// Throws if the last kernel launch failed.
void checkLaunch();

void* allocateDevice(std::size_t bytes);
void* allocatePinned(std::size_t bytes);
void freeDevice(void* memory) noexcept;
void freePinned(void* memory) noexcept;
/// How often the calling thread has allocated device memory.
std::int64_t allocations();

/// `urgency` counts up from 0, which is the lowest priority.
StreamHandle createStream(int urgency);
void destroyStream(StreamHandle stream) noexcept;
void synchronize(StreamHandle stream);
void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream);
void clear(void* memory, std::size_t bytes, StreamHandle stream);
void wait(StreamHandle stream, EventHandle event);

EventHandle createEvent(bool timed);
void destroyEvent(EventHandle event) noexcept;
void record(EventHandle event, StreamHandle stream);
bool hasHappened(EventHandle event);
void synchronize(EventHandle event);
double secondsBetween(EventHandle first, EventHandle second);

void beginCapture(StreamHandle stream);
bool isCapturing(StreamHandle stream);
/// Takes over `earlier`, which may be null, and updates it if the captured graph has the same shape.
GraphHandle endCapture(StreamHandle stream, GraphHandle earlier);
void abandonCapture(StreamHandle stream) noexcept;
void launch(GraphHandle graph, StreamHandle stream);
void destroyGraph(GraphHandle graph) noexcept;

/// NVTX ranges, which need not nest.
std::uint64_t beginRange(const char* name);
void endRange(std::uint64_t range);

}  // namespace lockstep::gpu
