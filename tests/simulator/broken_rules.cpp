// Usage: broken_rules FAULT. Commits one fault, which the simulator must name. It needs three GPUs, of which
// the first two are peers.
#include <fmt/format.h>

#include <map>
#include <string>

#include "tests/simulator/builtins.hpp"

namespace {

constexpr int kThreads = 64;

cudaStream_t newStream() {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, 0);
    return stream;
}

/// Leaves the first GPU selected.
template <class Make>
auto onGpu(int device, Make make) {
    cudaSetDevice(device);
    const auto made = make();
    cudaSetDevice(0);
    return made;
}

int* newWords() {
    void* words = nullptr;
    cudaMalloc(&words, kThreads * sizeof(int));
    return static_cast<int*>(words);
}

cudaEvent_t newEvent() {
    cudaEvent_t event = nullptr;
    cudaEventCreateWithFlags(&event, cudaEventDefault);
    return event;
}

void number(int* words) {
    words[threadIdx.x] = static_cast<int>(threadIdx.x);
}

template <bool WithBarrier>
void reverse(int* words) {
    auto* shared = static_cast<int*>(__cvta_shared_to_generic(0));
    shared[threadIdx.x] = words[threadIdx.x];
    if (WithBarrier) {
        __syncthreads();
    }
    words[threadIdx.x] = shared[kThreads - 1 - threadIdx.x];
}

void diverge(int* /*words*/) {
    threadIdx.x == 0 ? __syncwarp() : __syncthreads();
}

void run(void (*kernel)(int*), int* words, cudaStream_t stream = newStream(),
         std::size_t sharedBytes = kThreads * sizeof(int)) {
    const cudaLaunchConfig_t shape{dim3(), dim3(kThreads), sharedBytes, stream};
    cudaLaunchKernelEx(&shape, kernel, words);
    cudaStreamSynchronize(stream);
}

void reverseOnPeer(void (*kernel)(int*)) {
    cudaDeviceEnablePeerAccess(1, 0);
    int* words = onGpu(1, newWords);
    run(number, words);
    run(kernel, words);
    std::vector<int> found(kThreads);
    std::vector<int> wanted(kThreads);
    std::iota(wanted.rbegin(), wanted.rend(), 0);
    cudaMemcpyAsync(found.data(), words, kThreads * sizeof(int), cudaMemcpyDefault, newStream());
    fmt::print("the result is {}\n", found == wanted ? "right" : "wrong");
}

/// The first GPU waits for a flag that is raised only after the second has been synchronised.
void synchronizeBesideWait() {
    void* flag = nullptr;
    cudaMallocHost(&flag, sizeof(std::uint64_t));
    *static_cast<std::uint64_t*>(flag) = 0;
    void* wait = nullptr;
    cudaGetDriverEntryPointByVersion("cuStreamWaitValue64", &wait, 0, cudaEnableDefault);
    reinterpret_cast<int (*)(cudaStream_t, void*, std::uint64_t, unsigned)>(wait)(newStream(), flag, 1, 0);
    onGpu(1, cudaDeviceSynchronize);
    *static_cast<std::uint64_t*>(flag) = 1;
    cudaDeviceSynchronize();
    fmt::print("both GPUs are idle\n");
}

void waitInGraphForOutside() {
    cudaStream_t stream = newStream();
    cudaEvent_t event = newEvent();
    cudaEventRecord(event, stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    cudaStreamWaitEvent(stream, event);
}

}  // namespace

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the test too
    const std::map<std::string, void (*)()> faults{
        {"none", [] { reverseOnPeer(reverse<true>); }},
        {"none_in_waiting", synchronizeBesideWait},
        {"missing_barrier", [] { reverseOnPeer(reverse<false>); }},
        {"divergent_barrier", [] { run(diverge, nullptr); }},
        {"overrun", [] { run(number, newWords() + 1); }},
        {"shared_overrun", [] { run(reverse<true>, newWords(), newStream(), sizeof(int)); }},
        {"shared_unasked", [] { run(number, newWords(), newStream(), 49 << 10); }},
        {"host_pointer", [] { run(number, std::vector<int>(kThreads).data()); }},
        {"misaligned", [] { run(number, reinterpret_cast<int*>(reinterpret_cast<char*>(newWords()) + 1)); }},
        {"peer_pointer", [] { run(number, onGpu(1, newWords)); }},
        {"peer_copy",
         [] { cudaMemcpyAsync(newWords(), onGpu(1, newWords), 4, cudaMemcpyDefault, newStream()); }},
        {"no_peer", [] { cudaDeviceEnablePeerAccess(2, 0); }},
        {"foreign_stream", [] { run(number, newWords(), onGpu(1, newStream)); }},
        {"foreign_event", [] { cudaEventRecord(onGpu(1, newEvent), newStream()); }},
        {"event_outside_graph", waitInGraphForOutside}};
    faults.at(argv[1])();
}
