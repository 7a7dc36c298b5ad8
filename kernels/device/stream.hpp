// Streams and events for both sides, so that a schedule is written once for every placement.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "kernels/device/runtime.hpp"

namespace lockstep {

/// Where data lies or work runs.
enum class Side { Host, Device };

/// The GPU starts the blocks of equally urgent kernels in order, so one that waits for room holds up the
/// next.
enum class Priority { Normal, High, Urgent };

class Event;

/// An ordered queue of work. On the device it is a CUDA stream; on the host, work runs when it is queued.
class Stream {
public:
    explicit Stream(Side side, Priority priority = Priority::Normal);

    [[nodiscard]] Side side() const { return handle_ ? Side::Device : Side::Host; }
    [[nodiscard]] bool onDevice() const { return side() == Side::Device; }
    [[nodiscard]] gpu::StreamHandle handle() const { return handle_.get(); }

    /// Whether work goes into a `Graph` for now.
    [[nodiscard]] bool isCapturing() const { return onDevice() && gpu::isCapturing(handle()); }

    /// Holds later work back until `event` has happened. A host stream blocks the caller.
    void wait(const Event& event) const;
    void synchronize() const;

    /// A device stream copies between any two memories; a host stream within host memory.
    void copyBytes(void* to, const void* from, std::size_t bytes) const;
    void clearBytes(void* memory, std::size_t bytes) const;

    template <class T>
    void copy(T* to, const T* from, std::size_t count) const {
        copyBytes(to, from, count * sizeof(T));
    }

    template <class T>
    void clear(T* memory, std::size_t count) const {
        clearBytes(memory, count * sizeof(T));
    }

private:
    std::unique_ptr<CUstream_st, void (*)(gpu::StreamHandle)> handle_;
};

/// A point in a stream. One that was never recorded, or was recorded on the host, has already happened.
class Event {
public:
    enum class Use { Ordering, Timing };

    Event() = default;
    explicit Event(Use use) : use_(use) {}

    void record(const Stream& stream);
    [[nodiscard]] bool hasHappened() const;
    void synchronize() const;

    /// Both must be timing events of one side, and must have happened.
    [[nodiscard]] double secondsSince(const Event& earlier) const;

private:
    friend class Stream;

    Use use_ = Use::Ordering;
    std::unique_ptr<CUevent_st, void (*)(gpu::EventHandle)> handle_{nullptr, gpu::destroyEvent};
    gpu::StreamHandle recordedOn_ = nullptr;
    std::int64_t hostNanoseconds_ = 0;  ///< Not a time point: <chrono> would slow every kernel file's build.
};

}  // namespace lockstep
