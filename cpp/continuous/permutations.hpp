#pragma once
#include <algorithm>
#include <optional>
#include <vector>

#include "continuous/work.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"

namespace condep::continuous {

// One value for each thread, made when that thread first asks. No two share a cache line.
template <class Make>
class PerWorker {
 public:
  PerWorker(unsigned workers, Make make) : slots_(workers), make_(std::move(make)) {}

  auto& operator[](unsigned worker) {
    auto& value = slots_[worker].value;
    if (!value) value.emplace(make_());
    return *value;
  }

 private:
  struct alignas(128) Slot {
    std::optional<std::invoke_result_t<Make>> value;
  };
  std::vector<Slot> slots_;
  Make make_;
};

// How many items of `work` nanoseconds make a task that repays handing it out.
[[nodiscard]] inline std::size_t items_per_task(double work) {
  return static_cast<std::size_t>(std::max(1.0, 100e3 / work));
}

// Returns the statistic of each permutation. `make_sampler()` gives a thread its own function
// from a seed to one such statistic, which takes about `work` nanoseconds.
template <class MakeSampler>
std::vector<double> draw_permutations(const RunOptions& options, double work,
                                      const MakeSampler& make_sampler) {
  std::vector<double> draws(options.n_resamples);
  const auto batch = items_per_task(work);
  const unsigned workers =
      useful_workers(options.workers, work * static_cast<double>(draws.size()));
  PerWorker samplers(workers, make_sampler);
  parallel_for((draws.size() + batch - 1) / batch, workers, [&](std::size_t task, unsigned worker) {
    for (std::size_t i = task * batch; i < std::min(draws.size(), (task + 1) * batch); ++i)
      draws[i] = samplers[worker](child_seed(options.seed, i));
  });
  return draws;
}

}  // namespace condep::continuous
