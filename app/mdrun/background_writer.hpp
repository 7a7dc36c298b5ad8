#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace lockstep::mdrun {

/// Runs tasks in order on a thread of its own, so that steps need not wait for encoding or the disk.
///
/// Once a task has thrown, no other runs, and every call throws the same. The destructor finishes the queue.
class BackgroundWriter {
public:
    BackgroundWriter();

    /// Queues `task`, which holds `bytes` of memory. Blocks while the queue is full.
    void submit(std::size_t bytes, std::function<void()> task);
    /// Waits for all tasks.
    void finish();
    void throwIfFailed();

private:
    struct Task {
        std::size_t bytes;
        std::function<void()> run;
    };

    void work(const std::stop_token& stop);
    /// Returns with the lock once `isReady` holds, unless a task fails first.
    std::unique_lock<std::mutex> waitUntil(const std::function<bool()>& isReady);

    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::deque<Task> queue_;  ///< A task stays in it while it runs.
    std::size_t queuedBytes_ = 0;
    std::exception_ptr failure_;
    std::jthread thread_;  ///< Declared last, so that it is joined before the rest is destroyed.
};

}  // namespace lockstep::mdrun
