#include "interaction/bootstrap/bootstrap.hpp"

#include <atomic>
#include <cmath>

#include "interaction/bootstrap/normal.hpp"
#include "interaction/bootstrap/resampler.hpp"
#include "runtime/parallel.hpp"

namespace condep::interaction {

PValue bootstrap_pvalue(const Model& model, std::uint64_t n_resamples, std::uint64_t seed,
                        unsigned workers) {
  if (model.statistic == 0) return {0, routes::kBootstrap, 0, n_resamples};
  constexpr std::uint64_t kBatch = 16;
  PerWorker resamplers(workers, [&] { return Resampler(model); });
  std::atomic<std::uint64_t> hits{0};
  const auto run = [&](std::uint64_t first, std::uint64_t last, unsigned worker) {
    Resampler& resampler = resamplers[worker];
    Random random(child_seed(seed, first));
    std::vector<double> point(resampler.dimension());
    std::uint64_t found = 0;
    for (; first < last; ++first) {
      checkpoint();
      draw_normals(random, point);
      found += resampler.statistic(point) >= model.statistic - kBootstrapTie;
    }
    hits += found;
  };
  const double time = resample_nanoseconds(model) * static_cast<double>(n_resamples);
  parallel_batches(n_resamples, kBatch, useful_workers(workers, time), run);
  const double p = counted_fraction(hits, n_resamples);
  return {std::log(p), routes::kBootstrap, std::sqrt((1 - p) / static_cast<double>(hits + 1)),
          n_resamples};
}

}  // namespace condep::interaction
