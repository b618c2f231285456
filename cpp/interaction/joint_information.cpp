#include "interaction/joint_information.hpp"

#include "numerics/special.hpp"
#include "runtime/parallel.hpp"
#include "tables/table.hpp"

namespace condep::interaction {
namespace {

// Writes n H(target | the pair) for each lane. Each group of rows is a level of the target.
void write_entropies(const scan::LaneTables& tables, double* entropies) {
  const auto n_rows = static_cast<std::int64_t>(tables.groups.group_of_row.size());
  const std::int64_t largest = std::min(n_rows, kMaxTabulatedCount - 1);
  const double* known = log_tables(largest).x_log_x;
  const auto term = [=](std::uint32_t count) {
    return count <= largest ? known[count] : x_log_x(count);
  };
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    double sum = 0;
    for (const std::uint32_t cell : tables.cells) {
      std::uint32_t total = 0;
      for (std::size_t group = 0; group < tables.groups.n_groups(); ++group) {
        const std::uint32_t count = tables.counts[cell + group][lane];
        total += count, sum -= term(count);
      }
      sum += term(total);
    }
    entropies[lane] = sum;
  }
}

}  // namespace

JointInformation::JointInformation(std::span<const Column> columns, const Column& target,
                                   unsigned workers)
    : columns_(columns.begin(), columns.end()),
      target_(target),
      entropies_(
          std::make_shared<std::vector<double>>(scan::Blocks(columns.size()).size() * kLanes)) {
  // The scores of a screen are floats, which could not tell near ties apart.
  const auto write = [out = entropies_](const scan::LaneTables& tables, auto, std::size_t block,
                                        scan::LaneScores&) {
    write_entropies(tables, out->data() + block * kLanes);
    return true;
  };
  screen_ = scan::counting_screen({columns_, {}, &target_, {}, 2}, workers, write);
}

double JointInformation::information(const Column& column, const Column* given) const {
  const Column columns[] = {given ? *given : column, column, target_};
  return count_table({std::span(columns).subspan(!given), given ? 1u : 0u, {}}).statistic / 2;
}

std::vector<double> JointInformation::with(std::uint32_t partner, unsigned workers) const {
  const Column* given = &columns_[partner];
  const double whole = information(target_, nullptr), left = information(target_, given);
  const auto n = static_cast<double>(target_.n_rows);
  const scan::Blocks blocks(columns_.size());
  const bool has_planes = screen_.score && screen_.covers[partner];
  std::vector<double> found(columns_.size());
  workers = useful_workers(workers, (100 + n / 20) * static_cast<double>(found.size()));
  PerWorker counters(workers, [&] { return screen_.score; });
  parallel_for(blocks.size(), workers, [&](std::size_t block, unsigned worker) {
    checkpoint();
    scan::LaneScores unused;
    const bool is_counted = has_planes && counters[worker](std::span(&partner, 1), block, unused);
    for (std::size_t j = blocks.first(block); j < blocks.first(block + 1); ++j) {
      const double entropy = is_counted && screen_.covers[j]
                                 ? (*entropies_)[block * kLanes + blocks.lane(j)]
                                 : left - information(columns_[j], given);
      found[j] = (whole - entropy) / n;
    }
  });
  return found;
}

}  // namespace condep::interaction
