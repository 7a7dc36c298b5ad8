// The work that waits for the GPUs. One CPU thread does it all, picking by chance among the tasks that may
// run, so that a missing dependency shows.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

namespace simulator {

/// Returns false if it must be tried again, as a wait for a flag does.
using Work = std::function<bool()>;

struct Task;
using TaskHandle = std::shared_ptr<Task>;

/// Queues `work`, which may be empty, to run after the tasks `before`. Null handles count as done.
TaskHandle submit(int gpu, Work work, const std::vector<TaskHandle>& before);

bool isDone(const TaskHandle& task);
void await(const TaskHandle& task);
/// Waits for all that has been submitted to `gpu`.
void awaitGpu(int gpu);

std::chrono::steady_clock::time_point endOf(const TaskHandle& task);

}  // namespace simulator
