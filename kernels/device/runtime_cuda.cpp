#include <cuda_runtime_api.h>
#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include "kernels/core/error.hpp"
#include "kernels/device/call_counts.hpp"
#include "kernels/device/implied_edges.hpp"
#include "kernels/device/runtime.hpp"

namespace lockstep::gpu {
namespace {

thread_local std::int64_t allocationCount = 0;

void check(cudaError_t status, const char* action) {
    if (status == cudaSuccess) {
        return;
    }
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion) {
        throw Error(ExitCode::Unavailable,
                    "this build has no kernels for this GPU; rebuild on this machine, or set "
                    "CMAKE_CUDA_ARCHITECTURES");
    }
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError();  // The GPU still works, and this must not look like a failed launch later.
        throw Error(
            ExitCode::RunFailed,
            fmt::format("the GPU failed to {}: out of memory. Use more GPUs or a smaller system, or end "
                        "the other programs that nvidia-smi shows on it",
                        action));
    }
    throw Error(status == cudaErrorDevicesUnavailable ? ExitCode::Unavailable : ExitCode::RunFailed,
                fmt::format("the GPU failed to {}: {}", action, cudaGetErrorString(status)));
}

}  // namespace

int count() {
    int devices = 0;
    return cudaGetDeviceCount(&devices) == cudaSuccess ? devices : 0;
}

std::string whyAbsent() {
    int devices = 0;
    return fmt::format("CUDA says: {}", cudaGetErrorString(cudaGetDeviceCount(&devices)));
}

void select(int device) {
    check(cudaSetDevice(device), "start");
}

Description describeSelected() {
    int device = 0;
    cudaDeviceProp properties{};
    check(cudaGetDevice(&device), "name itself");
    check(cudaGetDeviceProperties(&properties, device), "describe itself");
    std::string uuid = "GPU";
    for (int index = 0; index < 16; ++index) {
        const bool startsField = index == 0 || (index >= 4 && index <= 10 && index % 2 == 0);
        uuid += fmt::format("{}{:02x}", startsField ? "-" : "",
                            static_cast<unsigned char>(properties.uuid.bytes[index]));
    }
    // cudaDevAttrMpsEnabled, by number: toolkits before 12.3 lack the name, and their drivers refuse the
    // question.
    constexpr int kMpsEnabled = 133;
    int underMps = 0;
    if (cudaDeviceGetAttribute(&underMps, static_cast<cudaDeviceAttr>(kMpsEnabled), device) != cudaSuccess) {
        cudaGetLastError();
    }
    return {properties.name, uuid, underMps != 0};
}

Capacity capacity() {
    const auto ask = [](cudaDeviceAttr attribute) {
        int device = 0;
        int value = 0;
        check(cudaGetDevice(&device), "name itself");
        check(cudaDeviceGetAttribute(&value, attribute, device), "describe itself");
        return value;
    };
    return {ask(cudaDevAttrMultiProcessorCount), ask(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
}

void checkLaunch() {
    ++callCounts.launches;
    check(cudaGetLastError(), "launch a kernel");
}

void* allocateDevice(std::size_t bytes) {
    void* memory = nullptr;
    if (const cudaError_t status = cudaMalloc(&memory, bytes); status != cudaSuccess) {
        check(status, fmt::format("allocate {} MiB", 1 + (bytes - 1) / (1U << 20U)).c_str());
    }
    ++allocationCount;
    return memory;
}

std::int64_t allocations() {
    return allocationCount;
}

void* allocatePinned(std::size_t bytes) {
    void* memory = nullptr;
    const cudaError_t status = cudaMallocHost(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        throw std::bad_alloc();
    }
    check(status, "pin host memory");
    return memory;
}

void freeDevice(void* memory) noexcept {
    cudaFree(memory);
}

void freePinned(void* memory) noexcept {
    cudaFreeHost(memory);
}

StreamHandle createStream(int urgency) {
    StreamHandle stream = nullptr;
    // CUDA counts down from 0, and clamps to the priorities that the GPU has.
    check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -urgency), "create a stream");
    return stream;
}

void destroyStream(StreamHandle stream) noexcept {
    cudaStreamDestroy(stream);
}

void synchronize(StreamHandle stream) {
    ++callCounts.waits;
    check(cudaStreamSynchronize(stream), "finish its work");
}

void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) {
    ++callCounts.launches;
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy");
}

void clear(void* memory, std::size_t bytes, StreamHandle stream) {
    ++callCounts.launches;
    check(cudaMemsetAsync(memory, 0, bytes, stream), "clear memory");
}

void wait(StreamHandle stream, EventHandle event) {
    check(cudaStreamWaitEvent(stream, event), "order two streams");
}

EventHandle createEvent(bool timed) {
    EventHandle event = nullptr;
    check(cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming),
          "create an event");
    return event;
}

void destroyEvent(EventHandle event) noexcept {
    cudaEventDestroy(event);
}

void record(EventHandle event, StreamHandle stream) {
    check(cudaEventRecord(event, stream), "record an event");
}

bool hasHappened(EventHandle event) {
    const cudaError_t status = cudaEventQuery(event);
    if (status == cudaErrorNotReady) {
        return false;
    }
    check(status, "finish its work");
    return true;
}

void synchronize(EventHandle event) {
    ++callCounts.waits;
    check(cudaEventSynchronize(event), "finish its work");
}

double secondsBetween(EventHandle first, EventHandle second) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, first, second), "time a phase");
    return milliseconds * 1e-3;
}

void beginCapture(StreamHandle stream) {
    // Only this mode lets other threads add to the captured graph.
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "start a graph");
}

bool isCapturing(StreamHandle stream) {
    cudaStreamCaptureStatus status{};
    check(cudaStreamIsCapturing(stream, &status), "describe a stream");
    return status != cudaStreamCaptureStatusNone;
}

GraphHandle endCapture(StreamHandle stream, GraphHandle earlier) {
    cudaGraph_t recording = nullptr;
    cudaError_t status = cudaStreamEndCapture(stream, &recording);
    if (status == cudaSuccess) {
        dropImpliedEdges(recording);
        cudaGetLastError();  // The graph is right with those edges too.
    }
    GraphHandle graph = earlier;
    cudaGraphExecUpdateResultInfo outcome{};
    if (status == cudaSuccess &&
        (graph == nullptr || cudaGraphExecUpdate(graph, recording, &outcome) != cudaSuccess)) {
        if (earlier != nullptr) {
            destroyGraph(earlier);
            cudaGetLastError();
        }
        status = cudaGraphInstantiateWithFlags(&graph, recording, cudaGraphInstantiateFlagUseNodePriority);
    }
    cudaGraphDestroy(recording);
    check(status, "make a graph");
    return graph;
}

void abandonCapture(StreamHandle stream) noexcept {
    cudaGraph_t recording = nullptr;
    if (cudaStreamEndCapture(stream, &recording) == cudaSuccess) {
        cudaGraphDestroy(recording);
    }
    cudaGetLastError();
}

void launch(GraphHandle graph, StreamHandle stream) {
    ++callCounts.launches;
    check(cudaGraphLaunch(graph, stream), "launch a graph");
}

void destroyGraph(GraphHandle graph) noexcept {
    cudaGraphExecDestroy(graph);
}

std::uint64_t beginRange(const char* name) {
    return nvtxRangeStartA(name);
}

void endRange(std::uint64_t range) {
    nvtxRangeEnd(range);
}

}  // namespace lockstep::gpu
