// A build without CUDA has no device streams, so nothing gets this far.
#include "kernels/core/error.hpp"
#include "kernels/device/gpu_sharing.hpp"

namespace lockstep::gpu {
namespace {

[[noreturn]] void refuse() {
    throw Error(ExitCode::Unavailable, whyAbsent());
}

}  // namespace

// clang-format off
Attachment selectedAttachment() { refuse(); }
std::size_t memoryInUse() { refuse(); }
Uuid selectedUuid() { refuse(); }
Reach reachOf(const Uuid& /*other*/) { refuse(); }
bool runsUnderMps() { refuse(); }
void synchronizeDevice() { refuse(); }
void enableAccessTo(const void* /*memory*/) { refuse(); }
IpcHandle exportMemory(void* /*memory*/) { refuse(); }
void* importMemory(const IpcHandle& /*handle*/) { refuse(); }
void closeImport(void* /*memory*/) noexcept {}
void queueCopy(const SignalledCopy& /*copy*/, const Stream& /*stream*/) { refuse(); }
void queueWait(const std::uint64_t* /*flag*/, std::uint64_t /*value*/, const Stream& /*stream*/) { refuse(); }
// clang-format on

}  // namespace lockstep::gpu
