#include "nulls/sequential.hpp"

#include <algorithm>

#include "nulls/permutation.hpp"
#include "runtime/parallel.hpp"

namespace condep {
namespace {

constexpr std::uint64_t kTypicalDraws = 400;

}  // namespace

Sequence permute_until_enough(const Margins& margins, double threshold, const AutoOptions& options,
                              const std::function<bool(const Sequence&)>& give_up,
                              Sequence sequence) {
  const PermutationSampler plan(margins, kTypicalDraws);
  const std::size_t block_size = plan.cost() > 2e4 ? kLanes : plan.cost() > 200 ? 32 : 128;
  const double block_cost = plan.cost() * static_cast<double>(block_size);
  std::vector<ShuffleScratch> scratch(std::max(options.workers, 1u));
  std::vector<double> wave;
  sequence.cost = plan.cost();
  for (; sequence.draws.size() % block_size != 0; sequence.draws.pop_back())
    sequence.n_extreme -= sequence.draws.back() >= threshold;
  // Blocks are drawn ahead in waves but read in order, so the threads change nothing.
  for (std::size_t n_blocks = sequence.draws.size() / block_size;;) {
    const std::size_t ahead = std::min<std::size_t>(n_blocks / 4, 4096) + options.workers;
    const unsigned workers =
        useful_workers(options.workers, block_cost * static_cast<double>(ahead));
    const std::size_t wave_size = workers > 1 ? ahead : 1;
    wave.resize(wave_size * block_size);
    parallel_for(wave_size, workers, [&](std::size_t task, unsigned worker) {
      plan.draw_block(child_seed(options.seed, n_blocks + task),
                      {wave.data() + task * block_size, block_size}, scratch[worker]);
    });
    n_blocks += wave_size;
    for (const double value : wave) {
      sequence.draws.push_back(std::max(value, 0.0));
      sequence.n_extreme += value >= threshold;
      const std::size_t n_drawn = sequence.draws.size();
      if (sequence.n_extreme == kEnoughExtremes || n_drawn >= options.max_permutations ||
          (n_drawn % block_size == 0 && give_up(sequence)))
        return sequence;
    }
  }
}

}  // namespace condep
