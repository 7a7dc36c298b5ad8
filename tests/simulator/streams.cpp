#include "tests/simulator/streams.hpp"

#include <cuda.h>

#include <algorithm>
#include <mutex>
#include <random>
#include <set>
#include <span>
#include <utility>

#include "tests/simulator/node.hpp"

namespace simulator {
namespace {

/// A task of a graph. One without work only joins others.
struct Node {
    int gpu;
    Work work;
    std::vector<int> before;
};

struct Capture {
    cudaStream_t origin;
    std::vector<Node> nodes;
    bool hasEnded = false;
};

/// The end of what a stream holds or an event marks: a task, or a node of a capture.
struct Tail {
    TaskHandle task;
    std::shared_ptr<Capture> capture;
    int node = 0;

    [[nodiscard]] bool isCapturing() const { return capture && !capture->hasEnded; }
};

/// Guards every `Tail` and `Capture`.
std::mutex mutex;

}  // namespace
}  // namespace simulator

using namespace simulator;

struct CUstream_st {
    int gpu = selectedGpu();
    Tail tail;

    /// Adds `work` after what the stream holds, and after `other`.
    void append(Work work, const Tail& other = {}) {
        if (!tail.isCapturing()) {
            tail = {submit(gpu, std::move(work), {tail.task, other.task})};
            return;
        }
        tail.capture->nodes.push_back({gpu, std::move(work), {tail.node, other.node}});
        tail.node = static_cast<int>(tail.capture->nodes.size()) - 1;
    }
};

struct CUevent_st {
    bool isTimed;
    int gpu = selectedGpu();
    Tail tail;
};

struct CUgraph_st {
    std::vector<Node> nodes;
};

struct CUgraphExec_st {
    std::vector<Node> nodes;
    TaskHandle lastLaunch;
};

int simulator::gpuOf(cudaStream_t stream) {
    require(stream != nullptr, "the default stream was used");
    return stream->gpu;
}

bool simulator::isCapturing(cudaStream_t stream) {
    const std::scoped_lock lock(mutex);
    return stream->tail.isCapturing();
}

void simulator::enqueue(cudaStream_t stream, Work work) {
    const std::scoped_lock lock(mutex);
    stream->append(std::move(work));
}

namespace {

TaskHandle taskOf(cudaEvent_t event) {
    const std::scoped_lock lock(mutex);
    require(!event->tail.capture, "the host asked about an event that was last recorded in a graph");
    return event->tail.task;
}

/// CUDA may run a graph in any one order that its edges allow, so a node that waits can hold up all the rest.
std::vector<const Node*> inRandomOrder(const std::vector<Node>& nodes) {
    static std::minstd_rand chance(std::random_device{}());
    std::vector<double> times;
    std::vector<const Node*> order;
    for (const Node& node : nodes) {
        double earliest = 0;
        for (const int before : node.before) {
            earliest = std::max(earliest, times[before]);
        }
        // With a long tail, so that a whole branch is often overtaken.
        times.push_back(earliest + std::lognormal_distribution<>(0, 3)(chance));
        order.push_back(&node);
    }
    std::ranges::stable_sort(order, {}, [&](const Node* node) { return times[node - nodes.data()]; });
    return order;
}

}  // namespace

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/, int /*priority*/) {
    *stream = new CUstream_st;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    std::unique_lock lock(mutex);
    require(!stream->tail.isCapturing(), "the host waited for a stream that is capturing a graph");
    const TaskHandle last = stream->tail.task;
    lock.unlock();
    await(last);
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
    awaitGpu(selectedGpu());
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
    const std::scoped_lock lock(mutex);
    Tail& own = stream->tail;
    const Tail& other = event->tail;
    require(!other.capture || other.isCapturing(), "a stream waited for an event of a finished capture");
    if (own.isCapturing()) {
        require(other.capture ? other.capture == own.capture : !other.task,
                "a graph waited for an event from outside it");
    } else if (other.isCapturing()) {
        own = {own.task, other.capture, other.node};
    }
    stream->append({}, other);
    return cudaSuccess;
}

CUresult cuStreamWaitValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes addresses as integers.
    const auto* flag = reinterpret_cast<const volatile cuuint64_t*>(address);
    enqueue(stream, [=] { return (flags & CU_STREAM_WAIT_VALUE_EQ) != 0 ? *flag == value : *flag >= value; });
    return CUDA_SUCCESS;
}

CUresult cuStreamBatchMemOp(CUstream stream, unsigned count, CUstreamBatchMemOpParams* operations,
                            unsigned /*flags*/) {
    for (const CUstreamBatchMemOpParams& each : std::span(operations, count)) {
        require(each.operation == CU_STREAM_MEM_OP_WAIT_VALUE_64, "only waits can be simulated in a batch");
        cuStreamWaitValue64(stream, each.waitValue.address, each.waitValue.value64, each.waitValue.flags);
    }
    return CUDA_SUCCESS;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
    *event = new CUevent_st{(flags & cudaEventDisableTiming) == 0};
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    require(event->gpu == gpuOf(stream), "an event was recorded in a stream of another GPU");
    const std::scoped_lock lock(mutex);
    stream->append({});
    event->tail = stream->tail;
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return isDone(taskOf(event)) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    await(taskOf(event));
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t first, cudaEvent_t second) {
    require(first->gpu == second->gpu, "a time was taken between events of two GPUs");
    for (cudaEvent_t event : {first, second}) {
        require(event->isTimed && taskOf(event) && isDone(taskOf(event)),
                "an event that has no time was timed");
    }
    *milliseconds =
        std::chrono::duration<float, std::milli>(endOf(taskOf(second)) - endOf(taskOf(first))).count();
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
    const std::scoped_lock lock(mutex);
    require(!stream->tail.isCapturing(), "a stream began a capture within a capture");
    stream->tail = {stream->tail.task, std::make_shared<Capture>(Capture{stream, {Node{stream->gpu}}})};
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    *status = isCapturing(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    const std::scoped_lock lock(mutex);
    if (!stream->tail.isCapturing() || stream->tail.capture->origin != stream) {
        return answer(cudaErrorStreamCaptureUnmatched);
    }
    stream->tail.capture->hasEnded = true;
    std::vector<Node> nodes = std::move(stream->tail.capture->nodes);
    std::set<int> joined{stream->tail.node};
    for (int node = static_cast<int>(nodes.size()) - 1; node > 0; --node) {
        if (joined.contains(node)) {
            joined.insert(nodes[node].before.begin(), nodes[node].before.end());
        } else if (nodes[node].work) {
            return answer(cudaErrorStreamCaptureUnjoined);
        }
    }
    *graph = new CUgraph_st{std::move(nodes)};
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* ready, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
    *ready = new CUgraphExec_st{graph->nodes};
    return cudaSuccess;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t ready, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* /*outcome*/) {
    if (!std::ranges::equal(ready->nodes, graph->nodes, {}, &Node::before, &Node::before)) {
        return answer(cudaErrorGraphExecUpdateFailure);
    }
    ready->nodes = graph->nodes;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
    require(gpuOf(stream) == selectedGpu(), "a graph was launched into a stream of another GPU");
    const std::scoped_lock lock(mutex);
    require(!stream->tail.isCapturing(), "a graph was launched into a capture");
    TaskHandle last = submit(stream->gpu, {}, {stream->tail.task, graph->lastLaunch});
    for (const Node* node : inRandomOrder(graph->nodes)) {
        last = submit(node->gpu, node->work, {last});
    }
    graph->lastLaunch = submit(stream->gpu, {}, {last});
    stream->tail = {graph->lastLaunch};
    return cudaSuccess;
}

// The simulator shows no edges, so none is removed.
cudaError_t cudaGraphGetEdges(cudaGraph_t /*graph*/, cudaGraphNode_t* /*from*/, cudaGraphNode_t* /*to*/,
                              cudaGraphEdgeData* /*kinds*/, size_t* count) {
    *count = 0;
    return cudaSuccess;
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t /*graph*/, const cudaGraphNode_t* /*from*/,
                                        const cudaGraphNode_t* /*to*/, const cudaGraphEdgeData* /*kinds*/,
                                        size_t /*count*/) {
    return cudaErrorInvalidValue;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) {
    delete graph;
    return cudaSuccess;
}
