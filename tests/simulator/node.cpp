#include "tests/simulator/node.hpp"

#include <cuda.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <string_view>
#include <utility>
#include <vector>

namespace simulator {
namespace {

/// Lockstep fills every multiprocessor with threads, so the made-up small GPU is much the fastest to
/// simulate.
constexpr std::array kModels{Model{"small", 4, 227 << 10}, Model{"H100", 132, 227 << 10},
                             Model{"A100", 108, 163 << 10}, Model{"L4", 58, 99 << 10}};

thread_local int selectedDevice = 0;
thread_local cudaError_t lastError = cudaSuccess;
std::array<std::array<std::atomic<bool>, kMostGpus>, kMostGpus> enabledAccess;

std::string_view variable(const char* name, const char* otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : otherwise;
}

/// A letter for each GPU. Those with the same letter are peers.
std::string_view islands() {
    const std::string_view letters = variable("SIMULATED_GPUS", "a");
    require(letters.size() <= kMostGpus, "SIMULATED_GPUS has more than 8 letters");
    return letters;
}

/// As in CUDA, the list ends before the first entry that names no GPU.
const std::vector<int>& visibleGpus() {
    static const auto& gpus = *[] {
        auto* found = new std::vector<int>;
        std::istringstream list{std::string(variable("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7"))};
        for (unsigned gpu = 0; list >> gpu && gpu < islands().size(); list.ignore()) {
            found->push_back(gpu);
        }
        return found;
    }();
    return gpus;
}

bool exists(int device) {
    return device >= 0 && device < std::ssize(visibleGpus());
}

int gpuOf(int device) {
    require(exists(device), "a call names a GPU that is not there");
    return visibleGpus()[device];
}

CUresult getDevice(CUdevice* device, int ordinal) {
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult refuseAttribute(int* /*value*/, CUdevice_attribute /*attribute*/, CUdevice /*device*/) {
    return CUDA_ERROR_NOT_SUPPORTED;
}

}  // namespace

void breakRule(const char* breach) {
    fmt::print(stderr, "simulator: {}\n", breach);
    std::array<void*, 32> calls{};
    backtrace_symbols_fd(calls.data(), backtrace(calls.data(), calls.size()), STDERR_FILENO);
    std::signal(SIGABRT, SIG_DFL);
    std::abort();
}

cudaError_t answer(cudaError_t status) {
    if (status != cudaSuccess) {
        lastError = status;
    }
    return status;
}

const Model& model() {
    const auto* found = std::ranges::find(kModels, variable("SIMULATED_MODEL", "small"), &Model::name);
    require(found != kModels.end(), "SIMULATED_MODEL must be small, H100, A100 or L4");
    return *found;
}

int selectedGpu() {
    return gpuOf(selectedDevice);
}

int deviceOf(int gpu) {
    const auto found = std::ranges::find(visibleGpus(), gpu);
    return found == visibleGpus().end() ? -1 : static_cast<int>(found - visibleGpus().begin());
}

bool arePeers(int gpu, int other) {
    return islands()[gpu] == islands()[other];
}

bool hasAccess(int gpu, int owner) {
    return gpu == owner || enabledAccess[gpu][owner];
}

}  // namespace simulator

using namespace simulator;

cudaError_t cudaGetLastError() {
    return std::exchange(lastError, cudaSuccess);
}

const char* cudaGetErrorString(cudaError_t status) {
    thread_local std::string text;
    text = fmt::format("simulated CUDA error {}", static_cast<int>(status));
    return text.c_str();
}

cudaError_t cudaGetDeviceCount(int* count) {
    *count = static_cast<int>(visibleGpus().size());
    return answer(*count > 0 ? cudaSuccess : cudaErrorNoDevice);
}

cudaError_t cudaSetDevice(int device) {
    if (!exists(device)) {
        return answer(cudaErrorInvalidDevice);
    }
    selectedDevice = device;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
    *device = selectedDevice;
    return answer(exists(selectedDevice) ? cudaSuccess : cudaErrorNoDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    *properties = {};
    fmt::format_to(properties->name, "simulated {}", model().name);
    properties->uuid.bytes[0] = static_cast<char>(1 + gpuOf(device));
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
    // Any other feature is there: MPS, and the flushing of remote writes.
    *value = attribute == cudaDevAttrMultiProcessorCount            ? model().multiprocessors
             : attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin ? model().sharedBytesPerBlock
                                                                    : 1;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char* /*address*/, int /*length*/, int /*device*/) {
    return answer(cudaErrorNotSupported);
}

cudaError_t cudaDeviceCanAccessPeer(int* possible, int device, int peer) {
    *possible = device != peer && arePeers(gpuOf(device), gpuOf(peer));
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
    require(peer != selectedDevice && arePeers(selectedGpu(), gpuOf(peer)),
            "peer access was enabled to a GPU that is no peer");
    const bool was = enabledAccess[selectedGpu()][gpuOf(peer)].exchange(true);
    return answer(was ? cudaErrorPeerAccessAlreadyEnabled : cudaSuccess);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*result*/) {
    const std::string_view wanted = name;
    *function = wanted == "cuDeviceGet"            ? reinterpret_cast<void*>(getDevice)
                : wanted == "cuDeviceGetAttribute" ? reinterpret_cast<void*>(refuseAttribute)
                : wanted == "cuStreamBatchMemOp"   ? reinterpret_cast<void*>(cuStreamBatchMemOp)
                : wanted == "cuStreamWaitValue64"  ? reinterpret_cast<void*>(cuStreamWaitValue64)
                                                   : nullptr;
    return cudaSuccess;
}
