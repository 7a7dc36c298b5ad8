#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/device/chain.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep {

/// It must not start early, since in a graph of thread ranks it follows a kernel on another GPU.
struct ShiftOrigin {
    std::int64_t* origin;
    std::int64_t steps;

    LOCKSTEP_HD void operator()(int /*item*/) const {
        awaitPredecessor();  // This lets the next kernel start early.
        *origin += steps;
    }
};

/// Lets one graph serve for any step: its kernels count steps from an origin in the GPU's memory.
class StepClock {
public:
    explicit StepClock(const Stream& stream) : stream_(stream), deviceOrigin_(stream, 1) {}

    [[nodiscard]] const Stream& stream() const { return stream_; }

    /// The context of a kernel on `side`.
    [[nodiscard]] StepContext contextAt(std::int64_t step, Side side, GlobalSums* globalSums,
                                        bool wantsEnergy, const Lambdas& lambdas) const {
        const bool shared = side == stream_.side();
        return {globalSums, shared ? step - origin_ : step, wantsEnergy,
                shared ? deviceOrigin_.data() : nullptr, lambdas};
    }

    /// Queues a move of the origin, after which the stream's kernels see it.
    void moveTo(std::int64_t step) {
        if (step != origin_) {
            launch(stream_, 1, ShiftOrigin{deviceOrigin_.data(), step - std::exchange(origin_, step)});
        }
    }

    /// Notes where the GPU will have the origin, since graphs move it when they run.
    void expect(std::int64_t step) { origin_ = step; }

private:
    const Stream& stream_;
    Buffer<std::int64_t> deviceOrigin_;
    std::int64_t origin_ = 0;
};

}  // namespace lockstep
