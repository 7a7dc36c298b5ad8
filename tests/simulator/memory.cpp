// GPU memory and pinned memory: allocation, copies, and sharing between processes.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "tests/simulator/access.hpp"
#include "tests/simulator/node.hpp"
#include "tests/simulator/streams.hpp"

using namespace simulator;

namespace {

constexpr std::size_t kPageBytes = 4096;
constexpr int kOpen = PROT_READ | PROT_WRITE;
constexpr std::size_t kAlignment = 256;
constexpr std::size_t kGpuBytes = std::size_t{16} << 30U;

std::size_t roundUp(std::size_t bytes, std::size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

/// It ends as near to a closed page as its alignment allows.
struct Allocation {
    std::size_t bytes;
    int gpu;  ///< Or `kPinned`.
    std::byte* pages = reservePages(pageBytes() + kPageBytes, gpu);
    int file = -1;  ///< Holds it once it is exported.
    bool isImport = false;

    [[nodiscard]] std::size_t pageBytes() const { return roundUp(bytes, kPageBytes); }
    [[nodiscard]] std::byte* start() const { return pages + pageBytes() - roundUp(bytes, kAlignment); }

    /// Replaces its pages with those of the open file `descriptor`, or with fresh ones.
    void map(int protection, std::optional<int> descriptor = {}) const {
        const int flags = MAP_FIXED | (descriptor ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS);
        require(mmap(pages, pageBytes(), protection, flags, descriptor.value_or(-1), 0) == pages,
                "the system refuses to map memory, or its owner has freed it");
    }
};

/// What an IPC handle holds.
struct Export {
    pid_t process;
    int file;
    int gpu;
    std::size_t bytes;
};

std::mutex mutex;
/// By their starts, highest first.
auto& allocations = *new std::map<const void*, Allocation, std::greater<>>;

/// Nothing for pageable memory.
std::optional<Allocation> allocationOf(const void* address, std::size_t bytes = 1) {
    const std::scoped_lock lock(mutex);
    const auto found = allocations.lower_bound(address);
    if (found == allocations.end() || address >= found->second.pages + found->second.pageBytes()) {
        return std::nullopt;
    }
    require(static_cast<const std::byte*>(address) + bytes <= found->second.start() + found->second.bytes,
            "a copy runs beyond its allocation");
    return found->second;
}

void* keep(const Allocation& allocation) {
    const std::scoped_lock lock(mutex);
    allocations.insert_or_assign(allocation.start(), allocation);
    return allocation.start();
}

cudaError_t allocate(void** memory, std::size_t bytes, int gpu) {
    *memory = nullptr;
    if (bytes > kGpuBytes) {
        return answer(cudaErrorMemoryAllocation);
    }
    if (bytes > 0) {
        const Allocation allocation{bytes, gpu};
        allocation.map(kOpen);
        std::fill_n(reinterpret_cast<std::uint32_t*>(allocation.pages), allocation.pageBytes() / 4, kPoison);
        *memory = keep(allocation);
    }
    return cudaSuccess;
}

/// Like CUDA, this first waits for the owner's work, but not for that of its peers.
cudaError_t release(void* memory) {
    if (memory != nullptr) {
        const std::optional<Allocation> allocation = allocationOf(memory);
        require(allocation && allocation->start() == memory, "memory was freed that is not allocated");
        awaitGpu(allocation->gpu == kPinned ? selectedGpu() : allocation->gpu);
        const std::scoped_lock lock(mutex);
        allocations.erase(memory);
        allocation->map(PROT_NONE);
        if (allocation->file >= 0) {
            close(allocation->file);
        }
    }
    return cudaSuccess;
}

/// Returns whether the memory is pageable.
bool checkOperand(const void* address, std::size_t bytes, cudaStream_t stream) {
    const std::optional<Allocation> allocation = allocationOf(address, bytes);
    require(!allocation || allocation->gpu == kPinned || hasAccess(gpuOf(stream), allocation->gpu),
            "a copy joins GPUs without peer access, so CUDA would take it through the host");
    return !allocation;
}

}  // namespace

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
    return allocate(memory, bytes, selectedGpu());
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
    return allocate(memory, bytes, kPinned);
}

cudaError_t cudaFree(void* memory) {
    return release(memory);
}

cudaError_t cudaFreeHost(void* memory) {
    return release(memory);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
    const std::scoped_lock lock(mutex);
    *free = *total = kGpuBytes;
    for (const auto& [start, allocation] : allocations) {
        *free -= allocation.gpu == selectedGpu() && !allocation.isImport ? allocation.bytes : 0;
    }
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
    const std::optional<Allocation> allocation = allocationOf(address);
    require(allocation && allocation->gpu != kPinned, "host memory was taken for a GPU's");
    attributes->device = deviceOf(allocation->gpu);
    return cudaSuccess;
}

/// Pageable memory is read or written before the call returns, except in a graph.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
    if (bytes == 0) {
        return cudaSuccess;
    }
    const bool writesNow = checkOperand(to, bytes, stream) && !isCapturing(stream);
    const bool readsNow = checkOperand(from, bytes, stream) && !isCapturing(stream);
    const std::span early(static_cast<const std::byte*>(from), readsNow ? bytes : 0);
    enqueue(stream, [=, staged = std::vector(early.begin(), early.end())] {
        std::memcpy(to, readsNow ? staged.data() : from, bytes);
        return true;
    });
    return writesNow ? cudaStreamSynchronize(stream) : cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
    require(bytes == 0 || !checkOperand(memory, bytes, stream), "a GPU was to clear pageable host memory");
    enqueue(stream, [=] {
        std::memset(memory, value, bytes);
        return true;
    });
    return cudaSuccess;
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* memory) {
    std::optional<Allocation> allocation = allocationOf(memory);
    require(allocation && allocation->start() == memory && allocation->gpu == selectedGpu(),
            "memory was exported that is no allocation of the selected GPU");
    if (allocation->file < 0) {
        // As a task, so that no kernel writes to it meanwhile.
        const auto moveToFile = [&] {
            allocation->file = memfd_create("simulated GPU memory", MFD_CLOEXEC);
            require(write(allocation->file, allocation->pages, allocation->pageBytes()) > 0,
                    "the system refuses to share more memory");
            allocation->map(kOpen, allocation->file);
            return true;
        };
        await(submit(allocation->gpu, moveToFile, {}));
        keep(*allocation);
    }
    const Export exported{getpid(), allocation->file, allocation->gpu, allocation->bytes};
    std::memcpy(handle, &exported, sizeof exported);
    return cudaSuccess;
}

cudaError_t cudaIpcOpenMemHandle(void** memory, cudaIpcMemHandle_t handle, unsigned /*flags*/) {
    Export exported{};
    std::memcpy(&exported, &handle, sizeof exported);
    require(exported.process != getpid(), "a process imported its own memory");
    if (!arePeers(selectedGpu(), exported.gpu)) {
        return answer(cudaErrorPeerAccessUnsupported);
    }
    const Allocation allocation{.bytes = exported.bytes, .gpu = selectedGpu(), .isImport = true};
    const int file = open(fmt::format("/proc/{}/fd/{}", exported.process, exported.file).c_str(), O_RDWR);
    allocation.map(kOpen, file);
    close(file);
    *memory = keep(allocation);
    return cudaSuccess;
}

cudaError_t cudaIpcCloseMemHandle(void* memory) {
    return release(memory);
}
