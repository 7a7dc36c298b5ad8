// What CUDA offers for working in another rank's device memory. All of it acts on the calling thread's GPU.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "kernels/device/stream.hpp"

namespace lockstep::gpu {

using Uuid = std::array<char, 16>;
using IpcHandle = std::array<char, 64>;

enum class Reach : char { Reachable, Hidden, NoPeerAccess };

/// How other devices get at a GPU. What the driver will not tell is empty or false.
struct Attachment {
    std::string pciAddress;
    bool exportsDmaBuf = false;
};

Attachment selectedAttachment();
/// In bytes, by all processes.
std::size_t memoryInUse();
std::size_t freeMemory();
/// The GPU's number, which all threads of a process share.
int selectedDevice();
Uuid selectedUuid();
/// Whether kernels can store into the memory of the GPU `other`.
Reach reachOf(const Uuid& other);
bool runsUnderMps();
/// Waits for every stream, those of other threads too.
void synchronizeDevice();

/// Lets kernels and copies go straight to the memory of GPU number `device`. Returns false if the two GPUs
/// have no peer access; CUDA then takes every copy between them through the host.
[[nodiscard]] bool enablePeerAccess(int device);
/// Lets kernels use `memory`, which another thread of this process allocated on any reachable GPU.
void enableAccessTo(const void* memory);

/// The same between processes. Every import must be closed before the owner frees the memory. `importMemory`
/// returns null if this process still maps an older buffer in that place, as a CUDA-aware MPI may.
IpcHandle exportMemory(void* memory);
void* importMemory(const IpcHandle& handle);
void closeImport(void* memory) noexcept;

/// Messages that have been recorded, and how far they have been played back. It lies in the GPU's memory, so
/// that a graph takes the next message each time.
struct Playback {
    const std::span<const std::byte>* messages;
    unsigned count;
    unsigned next = 0, blocksDone = 0;
};

/// A copy that sets `*flag` to `value` once all its bytes are visible to every GPU.
struct SignalledCopy {
    std::byte* to;
    const std::byte* from;
    std::size_t bytes;
    std::uint64_t* flag = nullptr;  ///< Null for a plain copy.
    std::uint64_t value = 0;
    unsigned* blocksDone = nullptr;  ///< Scratch in the GPU's own memory; zero before and after.
    /// The flag that announced `from`, if another rank wrote that. It must be raised when the kernel starts.
    /// The kernel reads it again with acquire order, which makes the other GPU's stores visible to the copy.
    const std::uint64_t* announcedBy = nullptr;
    /// The twin of `flag` in the GPU's own memory, which gets `value` first. See `queueCopiesInTurn`.
    std::uint64_t* twin = nullptr;
    /// In place of `from`. Nothing is copied unless its next message has so many `bytes`.
    Playback* playback = nullptr;
};

/// One kernel for every 16 copies, which are made in any order.
void queueCopies(std::span<const SignalledCopy> copies, const Stream& stream);

/// The same for copies that a graph repeats, and that therefore cannot count. Two ranks take turns through
/// twin flags: one sets both to 1, and the other both to 0. Each copy waits until the other rank has done so.
void queueCopiesInTurn(std::span<const SignalledCopy> copies, const Stream& stream);

/// Holds `stream` back until `*flag` is at least `value`. No kernel spins meanwhile, so the wait cannot
/// starve the work that it waits for. Remote writes are then flushed, if the GPU offers that.
void queueWait(const std::uint64_t* flag, std::uint64_t value, const Stream& stream);

}  // namespace lockstep::gpu
