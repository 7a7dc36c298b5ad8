#pragma once

#include <memory>

namespace lockstep {

/// Divides a loop among the CPU's threads. Each thread starts on an equal, contiguous share, so that it meets
/// the same data in every step and finds it in its cache. When that is done, it helps with the other shares.
class LoopShares {
public:
    /// A thread takes at least `grain` items at a time. Construct it before the parallel region.
    LoopShares(int count, int grain);
    LoopShares(const LoopShares&) = delete;
    LoopShares& operator=(const LoopShares&) = delete;
    ~LoopShares();

    /// Calls `body(index)` for the items that fall to the calling thread.
    template <class Body>
    void forEach(const Body& body) {
        int visited = 0;
        for (Run run = take(visited); run.begin < run.end; run = take(visited)) {
            for (int index = run.begin; index < run.end; ++index) {
                body(index);
            }
        }
    }

private:
    struct Run {
        int begin = 0, end = 0;
    };
    struct Share;

    /// The next items, or none. `visited` counts the shares that the calling thread has found empty.
    Run take(int& visited);

    int threads_, grain_;
    std::unique_ptr<Share[]> shares_;
};

}  // namespace lockstep
