// The runtime of a build without CUDA: there is no GPU, and asking for one is an error.
#include "kernels/core/error.hpp"
#include "kernels/device/gpu_sharing.hpp"
#include "kernels/device/runtime.hpp"

namespace lockstep::gpu {
namespace {

[[noreturn]] void refuse() {
    throw Error(ExitCode::Unavailable, whyAbsent());
}

}  // namespace

// clang-format off
int count() { return 0; }
std::string whyAbsent() { return "this binary was built without CUDA"; }
void select(int /*device*/) { refuse(); }
Description describeSelected() { refuse(); }
Capacity capacity() { refuse(); }
void checkLaunch() { refuse(); }

void* allocateDevice(std::size_t /*bytes*/) { refuse(); }
void* allocatePinned(std::size_t /*bytes*/) { refuse(); }
void freeDevice(void* /*memory*/) noexcept {}
void freePinned(void* /*memory*/) noexcept {}
std::int64_t allocations() { return 0; }

StreamHandle createStream(int /*urgency*/) { refuse(); }
void destroyStream(StreamHandle /*stream*/) noexcept {}
void synchronize(StreamHandle /*stream*/) { refuse(); }
void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/, StreamHandle /*stream*/) { refuse(); }
void clear(void* /*memory*/, std::size_t /*bytes*/, StreamHandle /*stream*/) { refuse(); }
void wait(StreamHandle /*stream*/, EventHandle /*event*/) { refuse(); }

EventHandle createEvent(bool /*timed*/) { refuse(); }
void destroyEvent(EventHandle /*event*/) noexcept {}
void record(EventHandle /*event*/, StreamHandle /*stream*/) { refuse(); }
bool hasHappened(EventHandle /*event*/) { refuse(); }
void synchronize(EventHandle /*event*/) { refuse(); }
double secondsBetween(EventHandle /*first*/, EventHandle /*second*/) { refuse(); }

void beginCapture(StreamHandle /*stream*/) { refuse(); }
bool isCapturing(StreamHandle /*stream*/) { refuse(); }
GraphHandle endCapture(StreamHandle /*stream*/, GraphHandle /*earlier*/) { refuse(); }
void abandonCapture(StreamHandle /*stream*/) noexcept {}
void launch(GraphHandle /*graph*/, StreamHandle /*stream*/) { refuse(); }
void destroyGraph(GraphHandle /*graph*/) noexcept {}

std::uint64_t beginRange(const char* /*name*/) { return 0; }
void endRange(std::uint64_t /*range*/) {}

Attachment selectedAttachment() { refuse(); }
std::size_t memoryInUse() { refuse(); }
std::size_t freeMemory() { refuse(); }
int selectedDevice() { refuse(); }
Uuid selectedUuid() { refuse(); }
Reach reachOf(const Uuid& /*other*/) { refuse(); }
bool runsUnderMps() { refuse(); }
void synchronizeDevice() { refuse(); }
bool enablePeerAccess(int /*device*/) { refuse(); }
void enableAccessTo(const void* /*memory*/) { refuse(); }
IpcHandle exportMemory(void* /*memory*/) { refuse(); }
void* importMemory(const IpcHandle& /*handle*/) { refuse(); }
void closeImport(void* /*memory*/) noexcept {}
void queueCopies(std::span<const SignalledCopy> /*copies*/, const Stream& /*stream*/) { refuse(); }
void queueCopiesInTurn(std::span<const SignalledCopy> /*copies*/, const Stream& /*stream*/) { refuse(); }
void queueWait(const std::uint64_t* /*flag*/, std::uint64_t /*value*/, const Stream& /*stream*/) { refuse(); }
// clang-format on

}  // namespace lockstep::gpu
