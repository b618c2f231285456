#pragma once
#include <cstddef>
#include <functional>

namespace condep {

// While one of these lives, checkpoint() on its thread calls `poll` about every 50 ms.
// `poll` throws to stop the job.
class InterruptScope {
 public:
  explicit InterruptScope(void (*poll)());
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  void (*outer_)();
};

// Throws if the job should stop. Costs about 30 ns: call it every 10 µs to 100 ms of work.
void checkpoint();

// Runs body(task, worker) for each task, in increasing order of start, on up to `workers` threads.
// The caller is worker 0. The first error stops the other workers and is rethrown here.
// Threads live for one call only, so a forked child inherits none. Nested loops run inline.
void parallel_for(std::size_t n_tasks, unsigned workers,
                  const std::function<void(std::size_t task, unsigned worker)>& body);

// How many of `workers` threads repay their start on a job of about this length.
[[nodiscard]] unsigned useful_workers(unsigned workers, double nanoseconds);

}  // namespace condep
