#include "tests/simulator/access.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <csignal>

// The linker's names for the two ends of the program.
extern "C" const std::byte __executable_start, _end;

namespace simulator {
namespace {

constexpr std::size_t kBytesPerOwner = std::size_t{1} << 40U;
constexpr int kOwners = kMostGpus + 1;

struct Range {
    std::uintptr_t start = 0;
    std::size_t bytes = 0;

    Range() = default;
    Range(const void* first, std::size_t size)
        : start(reinterpret_cast<std::uintptr_t>(first)), bytes(size) {}
    [[nodiscard]] bool holds(std::uintptr_t address) const { return address - start < bytes; }
};

std::byte* addressSpace() {
    static void* const kStart =
        mmap(nullptr, kOwners * kBytesPerOwner, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(kStart != MAP_FAILED, "the system refuses the address space; see ulimit -v");
    return static_cast<std::byte*>(kStart);
}

/// It includes the thread's `thread_local` variables.
Range ownStack() {
    pthread_attr_t attributes{};
    pthread_getattr_np(pthread_self(), &attributes);
    void* start = nullptr;
    std::size_t bytes = 0;
    pthread_attr_getstack(&attributes, &start, &bytes);
    pthread_attr_destroy(&attributes);
    return {start, bytes};
}

thread_local bool runsKernel = false;
Range owned, stack, program, shared;
std::size_t usableShared = 0;
std::array<bool, kOwners> mayTouch{};

[[gnu::always_inline]] inline void check(std::uintptr_t address, std::size_t bytes, std::size_t alignment) {
    if (!runsKernel) {
        return;
    }
    require(address % alignment == 0, "a kernel used a misaligned address");
    if (owned.holds(address)) {
        require(mayTouch[(address - owned.start) / kBytesPerOwner],
                "a kernel touched the memory of a GPU without peer access");
    } else if (shared.holds(address)) {
        require(address + bytes <= shared.start + usableShared, "a kernel went beyond its shared memory");
    } else {
        require(program.holds(address) || stack.holds(address),
                "a kernel touched pageable host memory, or no memory at all");
    }
}

}  // namespace

std::byte* reservePages(std::size_t bytes, int owner) {
    static std::array<std::atomic<std::size_t>, kOwners> taken;
    const std::size_t offset = taken[owner].fetch_add(bytes);
    require(offset + bytes <= kBytesPerOwner, "the address space is used up");
    return addressSpace() + owner * kBytesPerOwner + offset;
}

KernelScope::KernelScope(int gpu, std::span<const std::byte> sharedRoom, std::size_t sharedBytes) {
    if (owned.bytes == 0) {
        owned = {addressSpace(), kOwners * kBytesPerOwner};
        stack = ownStack();
        program = {&__executable_start, static_cast<std::size_t>(&_end - &__executable_start)};
        std::signal(SIGSEGV,
                    [](int) { breakRule("an access is out of bounds, or to memory that was freed"); });
    }
    shared = {sharedRoom.data(), sharedRoom.size()};
    usableShared = sharedBytes;
    for (int owner = 0; owner < kOwners; ++owner) {
        mayTouch[owner] = owner == kPinned || hasAccess(gpu, owner);
    }
    runsKernel = true;
}

KernelScope::~KernelScope() {
    runsKernel = false;
}

}  // namespace simulator

// The compiler reports 16 bytes at once also where they are aligned to 8.
#define CHECK_ACCESS(kind, bytes, alignment)                                 \
    extern "C" void __asan_##kind##bytes##_noabort(std::uintptr_t address) { \
        simulator::check(address, bytes, alignment);                         \
    }
#define CHECK_ACCESSES(kind)                                                              \
    CHECK_ACCESS(kind, 1, 1)                                                              \
    CHECK_ACCESS(kind, 2, 2)                                                              \
    CHECK_ACCESS(kind, 4, 4)                                                              \
    CHECK_ACCESS(kind, 8, 8)                                                              \
    CHECK_ACCESS(kind, 16, 8)                                                             \
    extern "C" void __asan_##kind##N_noabort(std::uintptr_t address, std::size_t bytes) { \
        simulator::check(address, bytes, 1);                                              \
    }
CHECK_ACCESSES(load)
CHECK_ACCESSES(store)
extern "C" void __asan_handle_no_return() {}
extern "C" void __asan_before_dynamic_init(const char* /*file*/) {}
extern "C" void __asan_after_dynamic_init() {}
