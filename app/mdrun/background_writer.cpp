#include "app/mdrun/background_writer.hpp"

namespace lockstep::mdrun {

BackgroundWriter::BackgroundWriter() : thread_([this](const std::stop_token& stop) { work(stop); }) {}

void BackgroundWriter::submit(std::size_t bytes, std::function<void()> task) {
    // The queue always takes this many tasks, so that one step's checkpoint, frames and energies never wait.
    constexpr std::size_t kFewestTasks = 3;
    constexpr std::size_t kMostTasks = 256;
    constexpr std::size_t kMostBytes = std::size_t{64} << 20U;
    const std::unique_lock lock = waitUntil([&] {
        return queue_.size() < kFewestTasks ||
               (queue_.size() < kMostTasks && queuedBytes_ + bytes <= kMostBytes);
    });
    queue_.push_back({bytes, std::move(task)});
    queuedBytes_ += bytes;
    changed_.notify_all();
}

void BackgroundWriter::finish() {
    waitUntil([&] { return queue_.empty(); });
}

void BackgroundWriter::throwIfFailed() {
    waitUntil([] { return true; });
}

std::unique_lock<std::mutex> BackgroundWriter::waitUntil(const std::function<bool()>& isReady) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || isReady(); });
    if (failure_) {
        std::rethrow_exception(failure_);
    }
    return lock;
}

void BackgroundWriter::work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!failure_ && changed_.wait(lock, stop, [&] { return !queue_.empty(); })) {
        std::function<void()> task = std::move(queue_.front().run);
        std::exception_ptr failure;
        lock.unlock();
        try {
            task();
        } catch (...) {
            failure = std::current_exception();
        }
        task = nullptr;  // Frees its memory outside the lock.
        lock.lock();
        failure_ = failure;
        queuedBytes_ -= queue_.front().bytes;
        queue_.pop_front();
        changed_.notify_all();
    }
}

}  // namespace lockstep::mdrun
