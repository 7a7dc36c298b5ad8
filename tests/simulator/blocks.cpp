#include "tests/simulator/blocks.hpp"

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <random>
#include <span>

#include "tests/simulator/access.hpp"
#include "tests/simulator/node.hpp"

namespace lockstep {
/// What `dynamicShared` of kernels/device/launch.cuh declares.
thread_local float4 dynamicSharedWords[(256 << 10) / sizeof(float4)];  // NOLINT(misc-use-internal-linkage)
}  // namespace lockstep

namespace simulator {
namespace {

namespace context = boost::context;

enum class State { Ready, AtWarpMeeting, AtBarrier, Ended };

struct Thread {
    context::fiber fiber;  ///< The thread's own while it waits, and the scheduler's while it runs.
    State state = State::Ended;
};

struct WarpMeeting {
    std::array<std::uint64_t, kLanes> words;
    unsigned votes;
};

/// Every meeting is read while the next one is written.
struct Warp {
    std::array<WarpMeeting, 2> meetings;
    bool current;
};

struct Block {
    std::array<Thread, kMostThreads> threads;
    std::array<Warp, kMostThreads / kLanes> warps;
    const std::function<void()>* kernel;
    bool lanesBackwards, warpsBackwards;
};
/// Never destroyed, because a kernel may be running at exit.
Block& block = *new Block{};

/// Gives a thread its stack, where kernels may touch it. An odd size spreads the stacks over the caches.
struct Stacks {
    static constexpr std::size_t kBytes = (128 << 10) + 320;

    static context::stack_context allocate() {
        alignas(64) static std::array<std::array<std::byte, kBytes>, kMostThreads> stacks;
        context::stack_context stack;
        stack.size = kBytes;
        stack.sp = stacks[threadIdx.x].data() + kBytes;
        return stack;
    }
    static void deallocate(context::stack_context& /*stack*/) {}
};

unsigned inTurn(unsigned turn, unsigned count, bool backwards) {
    return backwards ? count - 1 - turn : turn;
}

void pauseAs(State state) {
    Thread& thread = block.threads[threadIdx.x];
    thread.state = state;
    thread.fiber = std::move(thread.fiber).resume();
}

context::fiber runKernels(context::fiber&& scheduler) {
    block.threads[threadIdx.x].fiber = std::move(scheduler);
    while (true) {
        (*block.kernel)();
        pauseAs(State::Ended);
    }
}

void resume(unsigned index) {
    threadIdx.x = index;
    context::fiber fiber = std::move(block.threads[index].fiber);
    if (!fiber) {
        fiber = {std::allocator_arg, Stacks(), runKernels};
    }
    block.threads[index].fiber = std::move(fiber).resume();
}

/// Runs a warp until its lanes are at a barrier or have ended. Returns whether any is at a barrier.
bool runWarp(unsigned index) {
    Warp& warp = block.warps[index];
    const unsigned first = index * kLanes;
    const unsigned lanes = std::min(kLanes, blockDim.x - first);
    while (true) {
        warp.current = !warp.current;
        warp.meetings[warp.current].words.fill(std::uint64_t{kPoison} << 32U | kPoison);
        warp.meetings[warp.current].votes = 0;
        bool meets = false;
        bool waits = false;
        for (unsigned turn = 0; turn < lanes; ++turn) {
            const unsigned thread = first + inTurn(turn, lanes, block.lanesBackwards);
            if (block.threads[thread].state != State::Ended) {
                resume(thread);
                meets |= block.threads[thread].state == State::AtWarpMeeting;
                waits |= block.threads[thread].state == State::AtBarrier;
            }
        }
        require(!(meets && waits), "some lanes wait for their warp, and others for the block");
        if (!meets) {
            return waits;
        }
    }
}

void runBlock(std::size_t sharedBytes) {
    std::fill_n(reinterpret_cast<std::uint32_t*>(dynamicShared()), sharedBytes / sizeof kPoison, kPoison);
    for (Thread& thread : std::span(block.threads).first(blockDim.x)) {
        thread.state = State::Ready;
    }
    const unsigned warps = (blockDim.x + kLanes - 1) / kLanes;
    for (bool atBarrier = true; atBarrier;) {
        atBarrier = false;
        for (unsigned turn = 0; turn < warps; ++turn) {
            atBarrier |= runWarp(inTurn(turn, warps, block.warpsBackwards));
        }
    }
}

}  // namespace

void runGrid(int gpu, const cudaLaunchConfig_t& shape, const std::function<void()>& thread) {
    static std::minstd_rand chance(std::random_device{}());
    const auto toss = [] { return std::bernoulli_distribution()(chance); };
    gridDim = shape.gridDim;
    blockDim = shape.blockDim;
    block.kernel = &thread;
    const unsigned blocks = gridDim.x * gridDim.y * gridDim.z;
    const bool backwards = toss();
    const KernelScope scope(gpu, std::as_bytes(std::span(lockstep::dynamicSharedWords)),
                            shape.dynamicSmemBytes);
    for (unsigned turn = 0; turn < blocks; ++turn) {
        const unsigned index = inTurn(turn, blocks, backwards);
        blockIdx = {index % gridDim.x, index / gridDim.x % gridDim.y, index / gridDim.x / gridDim.y};
        block.lanesBackwards = toss();
        block.warpsBackwards = toss();
        runBlock(shape.dynamicSmemBytes);
    }
}

WarpResult meetWarp(unsigned mask, std::uint64_t word, unsigned lane) {
    require(mask == ~0U, "only whole warps can be simulated");
    Warp& warp = block.warps[threadIdx.x / kLanes];
    WarpMeeting& meeting = warp.meetings[warp.current];
    meeting.words[threadIdx.x % kLanes] = word;
    meeting.votes |= (word != 0 ? 1U : 0U) << threadIdx.x % kLanes;
    pauseAs(State::AtWarpMeeting);
    return {meeting.words[lane % kLanes], meeting.votes};
}

void awaitBlock() {
    pauseAs(State::AtBarrier);
}

std::byte* dynamicShared() {
    return reinterpret_cast<std::byte*>(lockstep::dynamicSharedWords);
}

}  // namespace simulator
