#include "tables/histogram.hpp"

#include "runtime/parallel.hpp"
#include "tables/packing.hpp"

namespace condep {
namespace {

constexpr std::size_t kBatch = 2048, kRowsPerTask = 128 * kBatch;

double count_keys(const Sample& sample) {
  double keys = 1;
  for (const Column& column : sample.columns) keys *= column.n_codes();
  return keys;
}

// Successive rows go to different copies of a counter, so that runs of one key do not wait on it.
template <class Key, std::size_t Copies>
void add_rows(const Sample& sample, std::size_t first, std::size_t last, Count* counters) {
  alignas(64) Key keys[kBatch];
  for (; first < last; first += kBatch) {
    const std::size_t count = std::min(kBatch, last - first);
    pack_rows(sample.columns, first, count, keys);
    std::size_t i = 0;
    if (sample.weights.empty()) {
      for (; i + Copies <= count; i += Copies)
        for (std::size_t copy = 0; copy < Copies; ++copy)
          ++counters[keys[i + copy] * Copies + copy];
    }
    for (; i < count; ++i)
      counters[keys[i] * Copies] += sample.weights.empty() ? 1 : sample.weights[first + i];
  }
}

template <class Key, std::size_t Copies>
std::vector<Count> count_all(const Sample& sample, std::size_t n_keys, unsigned workers) {
  const std::size_t n_rows = sample.n_rows();
  workers = useful_workers(workers, 0.5 * static_cast<double>(n_rows / (1 + n_keys / 65536)));
  std::vector<std::vector<Count>> parts(workers);
  parallel_for((n_rows + kRowsPerTask - 1) / kRowsPerTask, workers,
               [&](std::size_t task, unsigned worker) {
                 parts[worker].resize(n_keys * Copies);
                 const std::size_t first = task * kRowsPerTask;
                 add_rows<Key, Copies>(sample, first, std::min(n_rows, first + kRowsPerTask),
                                       parts[worker].data());
               });
  std::vector<Count> counts(n_keys);
  for (const auto& part : parts)
    for (std::size_t i = 0; i < part.size(); ++i) counts[i / Copies] += part[i];
  return counts;
}

void drop_missing_codes(std::span<const Column> columns, std::vector<Count>& counts) {
  std::size_t inner = 1;
  for (auto column = columns.rbegin(); column != columns.rend(); ++column) {
    const std::size_t kept = inner * column->n_levels, stride = inner * column->n_codes();
    if (column->has_missing) {
      std::size_t size = 0;
      for (std::size_t first = 0; first < counts.size(); first += stride)
        for (std::size_t i = 0; i < kept; ++i) counts[size++] = counts[first + i];
      counts.resize(size);
    }
    inner = kept;
  }
}

}  // namespace

bool fits_histogram(const Sample& sample) {
  const double rows = static_cast<double>(sample.n_rows());
  const double limit = (1 << 23) / static_cast<double>(sample.tested().size());
  return count_keys(sample) <= std::clamp(4 * rows, std::min(256.0, limit), limit);
}

std::vector<Count> histogram(const Sample& sample, unsigned workers) {
  const auto n_keys = static_cast<std::size_t>(count_keys(sample));
  auto counts = n_keys <= 1024 && 16 * n_keys < sample.n_rows()
                    ? count_all<std::uint16_t, 4>(sample, n_keys, workers)
                    : count_all<std::uint32_t, 1>(sample, n_keys, workers);
  drop_missing_codes(sample.columns, counts);
  return counts;
}

}  // namespace condep
