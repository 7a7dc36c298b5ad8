#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/core/error.hpp"
#include "kernels/device/gpu_sharing.hpp"

namespace lockstep::gpu {
namespace {

void checkAndClear(cudaError_t status, const char* action) {
    if (status != cudaSuccess) {
        cudaGetLastError();  // A failed probe must not look like a failed launch later.
        throw Error(ExitCode::RunFailed,
                    fmt::format("the GPU failed to {}: {}", action, cudaGetErrorString(status)));
    }
}

Uuid uuidOf(int device) {
    cudaDeviceProp properties{};
    checkAndClear(cudaGetDeviceProperties(&properties, device), "describe itself");
    return std::bit_cast<Uuid>(properties.uuid);
}

std::pair<std::size_t, std::size_t> freeAndTotalMemory() {
    std::pair<std::size_t, std::size_t> bytes;
    checkAndClear(cudaMemGetInfo(&bytes.first, &bytes.second), "count its memory");
    return bytes;
}

/// Looked up and not linked, so that the program starts without a driver.
template <class Call>
Call findDriverCall(const char* name) {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    checkAndClear(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault),
                  "find a driver call");
#else
    checkAndClear(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault), "find a driver call");
#endif
    if (function == nullptr) {
        throw Error(ExitCode::Unavailable, fmt::format("the GPU's driver lacks {}", name));
    }
    return reinterpret_cast<Call>(function);
}

/// A GPU may reorder the writes that other GPUs make to it, so a flag can overtake its message. Only some
/// platforms can flush them after a wait.
bool needsAndOffersFlush() {
    int canFlush = 0;
    if (count() > 1) {
        checkAndClear(cudaDeviceGetAttribute(&canFlush, cudaDevAttrCanFlushRemoteWrites, selectedDevice()),
                      "ask about flushing remote writes");
    }
    return canFlush != 0;
}

unsigned flushAfterWait() {
    thread_local const unsigned kFlag = needsAndOffersFlush() ? unsigned{CU_STREAM_WAIT_VALUE_FLUSH} : 0U;
    return kFlag;
}

void checkWait(CUresult status) {
    if (status != CUDA_SUCCESS) {
        throw Error(ExitCode::RunFailed, fmt::format("the GPU failed to wait for a flag: driver error {}",
                                                     static_cast<int>(status)));
    }
}

}  // namespace

int selectedDevice() {
    int device = 0;
    checkAndClear(cudaGetDevice(&device), "name itself");
    return device;
}

Attachment selectedAttachment() {
    std::array<char, 32> address{};
    if (cudaDeviceGetPCIBusId(address.data(), address.size() - 1, selectedDevice()) != cudaSuccess) {
        cudaGetLastError();
    }
    // Only the driver knows of dma-buf. If it refuses the question, the answer stays no.
    CUdevice device = 0;
    int exportsDmaBuf = 0;
    findDriverCall<decltype(&cuDeviceGet)>("cuDeviceGet")(&device, selectedDevice());
    findDriverCall<decltype(&cuDeviceGetAttribute)>("cuDeviceGetAttribute")(
        &exportsDmaBuf, CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, device);
    return {address.data(), exportsDmaBuf != 0};
}

std::size_t memoryInUse() {
    const auto [free, total] = freeAndTotalMemory();
    return total - free;
}

std::size_t freeMemory() {
    return freeAndTotalMemory().first;
}

Uuid selectedUuid() {
    return uuidOf(selectedDevice());
}

Reach reachOf(const Uuid& other) {
    const int own = selectedDevice();
    if (uuidOf(own) == other) {
        return Reach::Reachable;
    }
    for (int peer = 0; peer < count(); ++peer) {
        if (uuidOf(peer) == other) {
            int possible = 0;
            checkAndClear(cudaDeviceCanAccessPeer(&possible, own, peer), "ask about peer access");
            return possible != 0 ? Reach::Reachable : Reach::NoPeerAccess;
        }
    }
    return Reach::Hidden;
}

bool runsUnderMps() {
#if CUDART_VERSION >= 12030
    int enabled = 0;
    checkAndClear(cudaDeviceGetAttribute(&enabled, cudaDevAttrMpsEnabled, selectedDevice()), "ask about MPS");
    return enabled != 0;
#else
    return true;  // This CUDA cannot tell, so nothing is refused for the lack of it.
#endif
}

void synchronizeDevice() {
    checkAndClear(cudaDeviceSynchronize(), "finish its work");
}

bool enablePeerAccess(int device) {
    if (device == selectedDevice()) {
        return true;
    }
    int possible = 0;
    checkAndClear(cudaDeviceCanAccessPeer(&possible, selectedDevice(), device), "ask about peer access");
    if (possible == 0) {
        return false;
    }
    const cudaError_t status = cudaDeviceEnablePeerAccess(device, 0);
    if (status == cudaErrorPeerAccessAlreadyEnabled) {
        cudaGetLastError();
    } else {
        checkAndClear(status, "enable peer access");
    }
    return true;
}

void enableAccessTo(const void* memory) {
    cudaPointerAttributes attributes{};
    checkAndClear(cudaPointerGetAttributes(&attributes, memory), "locate a peer's memory");
    if (!enablePeerAccess(attributes.device)) {
        checkAndClear(cudaErrorPeerAccessUnsupported, "enable peer access");
    }
}

IpcHandle exportMemory(void* memory) {
    cudaIpcMemHandle_t handle{};
    checkAndClear(cudaIpcGetMemHandle(&handle, memory), "export memory by CUDA IPC");
    return std::bit_cast<IpcHandle>(handle);
}

void* importMemory(const IpcHandle& handle) {
    void* memory = nullptr;
    const cudaError_t status = cudaIpcOpenMemHandle(&memory, std::bit_cast<cudaIpcMemHandle_t>(handle),
                                                    cudaIpcMemLazyEnablePeerAccess);
    if (status == cudaErrorAlreadyMapped) {
        cudaGetLastError();
        return nullptr;
    }
    checkAndClear(status, "open a peer's memory by CUDA IPC");
    return memory;
}

void closeImport(void* memory) noexcept {
    cudaIpcCloseMemHandle(memory);
}

void queueCopiesInTurn(std::span<const SignalledCopy> copies, const Stream& stream) {
    static const auto waitForAll = findDriverCall<decltype(&cuStreamBatchMemOp)>("cuStreamBatchMemOp");
    constexpr std::size_t kMostInBatch = 255;
    for (std::size_t first = 0; first < copies.size(); first += kMostInBatch) {
        std::vector<CUstreamBatchMemOpParams> waits;
        for (const SignalledCopy& copy :
             copies.subspan(first, std::min(kMostInBatch, copies.size() - first))) {
            auto& wait = waits.emplace_back().waitValue;
            wait.operation = CU_STREAM_MEM_OP_WAIT_VALUE_64;
            wait.address = reinterpret_cast<CUdeviceptr>(copy.twin);
            wait.value64 = 1 - copy.value;
            wait.flags = CU_STREAM_WAIT_VALUE_EQ | flushAfterWait();
        }
        checkWait(waitForAll(stream.handle(), waits.size(), waits.data(), 0));
    }
    queueCopies(copies, stream);
}

void queueWait(const std::uint64_t* flag, std::uint64_t value, const Stream& stream) {
    static const auto waitValue = findDriverCall<decltype(&cuStreamWaitValue64)>("cuStreamWaitValue64");
    checkWait(waitValue(stream.handle(), reinterpret_cast<CUdeviceptr>(flag), value,
                        CU_STREAM_WAIT_VALUE_GEQ | flushAfterWait()));
}

}  // namespace lockstep::gpu
