#include "tests/simulator/tasks.hpp"

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <random>
#include <set>
#include <thread>
#include <utility>

namespace simulator {

struct Task {
    int gpu = 0;
    Work work;
    int awaited = 0;  ///< How many tasks before it are not done.
    std::vector<TaskHandle> after;
    bool isDone = false;
    std::condition_variable ended;
    std::chrono::steady_clock::time_point end;
};

namespace {

class Worker {
public:
    Worker() { std::thread(&Worker::run, this).detach(); }

    std::mutex mutex;
    std::condition_variable hasWork;
    std::vector<TaskHandle> ready;
    std::set<TaskHandle> unfinished;

private:
    [[noreturn]] void run() {
        // The program's signal handlers must not run on a kernel's small stack.
        sigset_t others{};
        sigfillset(&others);
        sigdelset(&others, SIGSEGV);
        pthread_sigmask(SIG_SETMASK, &others, nullptr);

        std::minstd_rand chance(std::random_device{}());
        std::unique_lock lock(mutex);
        for (std::size_t failures = 0;;) {
            hasWork.wait(lock, [&] { return !ready.empty(); });
            const std::size_t pick = chance() % ready.size();
            const TaskHandle task = ready[pick];
            lock.unlock();
            const bool succeeded = !task->work || task->work();
            lock.lock();
            if (succeeded) {
                ready.erase(ready.begin() + pick);
                finish(task);
                failures = 0;
            } else if (++failures > 2 * ready.size()) {
                hasWork.wait_for(lock, std::chrono::microseconds(200));
                failures = 0;
            }
        }
    }

    void finish(const TaskHandle& task) {
        task->isDone = true;
        task->end = std::chrono::steady_clock::now();
        task->ended.notify_all();
        unfinished.erase(task);
        for (const TaskHandle& next : std::exchange(task->after, {})) {
            if (--next->awaited == 0) {
                ready.push_back(next);
            }
        }
    }
};

Worker& worker() {
    static auto* const kNeverDestroyed = new Worker;
    return *kNeverDestroyed;
}

}  // namespace

TaskHandle submit(int gpu, Work work, const std::vector<TaskHandle>& before) {
    auto task = std::make_shared<Task>();
    task->gpu = gpu;
    task->work = std::move(work);
    const std::scoped_lock lock(worker().mutex);
    for (const TaskHandle& earlier : before) {
        if (earlier && !earlier->isDone) {
            earlier->after.push_back(task);
            ++task->awaited;
        }
    }
    worker().unfinished.insert(task);
    if (task->awaited == 0) {
        worker().ready.push_back(task);
        worker().hasWork.notify_one();
    }
    return task;
}

bool isDone(const TaskHandle& task) {
    // Callers ask in a loop, and would otherwise keep the worker from the cores.
    std::unique_lock lock(worker().mutex);
    return !task || task->ended.wait_for(lock, std::chrono::microseconds(200), [&] { return task->isDone; });
}

void await(const TaskHandle& task) {
    if (task) {
        std::unique_lock lock(worker().mutex);
        task->ended.wait(lock, [&] { return task->isDone; });
    }
}

void awaitGpu(int gpu) {
    std::unique_lock lock(worker().mutex);
    for (const TaskHandle& task : std::set(worker().unfinished)) {
        task->ended.wait(lock, [&] { return task->isDone || task->gpu != gpu; });
    }
}

std::chrono::steady_clock::time_point endOf(const TaskHandle& task) {
    return task->end;
}

}  // namespace simulator
