#include <numeric>

#include "numerics/special.hpp"
#include "runtime/parallel.hpp"
#include "tails/walkers.hpp"

namespace condep {
namespace {

// Each variable is a fixed line of places, sorted by level, which a particle fills with rows.
// A row's cell is known by the sum of its levels' random 64-bit tags.
class RowWalker final : public Walker {
  struct Slot {
    std::uint64_t cell = 0;
    std::uint32_t count = 0;
    bool used = false;
  };

 public:
  RowWalker(const Stratum& stratum, Random& random)
      : n_(static_cast<std::uint32_t>(stratum.size())),
        terms_(log_tables(stratum.size() + 1).x_log_x),
        baseline_(stratum.baseline()),
        slots_(std::bit_ceil(std::size_t{5} * n_)),
        slot_of_row_(n_) {
    for (std::size_t j = 0; j < stratum.n_variables(); ++j) {
      const auto line = static_cast<std::uint32_t>(tags_.size());
      for (const Count count : stratum.margin(j))
        tags_.insert(tags_.end(), static_cast<std::size_t>(count), random.next());
      // A swap within the commonest level changes nothing, so each starts from another.
      for (auto place = static_cast<std::uint32_t>(stratum.margin(j)[0]); place < n_; ++place)
        starts_.push_back({line, line + place});
    }
    rows_.resize(kParticles * tags_.size());
    cells_.resize(kParticles * n_);
    for (std::size_t particle = 0; particle < kParticles; ++particle) {
      checkpoint();
      for (std::size_t line = 0; line < tags_.size(); line += n_) {
        const std::span places(rows(particle) + line, n_);
        std::iota(places.begin(), places.end(), 0u);
        random.shuffle(places);
        for (std::size_t i = 0; i < n_; ++i) cells(particle)[places[i]] += tags_[line + i];
      }
      count_cells(particle);
      statistics_[particle] = sum_cells();
    }
  }

  double statistic(std::size_t particle) override { return statistics_[particle]; }

  void sweep(std::span<Target> targets, Random& random) override {
    const auto n_starts = static_cast<std::uint32_t>(starts_.size());
    for (std::size_t particle = 0; particle < kParticles; ++particle) {
      if (n_ > 4096) checkpoint();
      count_cells(particle);
      for (std::uint32_t i = std::min(n_, 2 * n_starts); i > 0; --i) {
        const auto [line, place] = starts_[random.below(n_starts)];
        swap(particle, place, line + random.below(n_), targets[particle], random);
      }
      statistics_[particle] = sum_cells();
    }
  }

  void copy(std::size_t from, std::size_t to) override {
    std::copy_n(rows(from), tags_.size(), rows(to));
    std::copy_n(cells(from), n_, cells(to));
    statistics_[to] = statistics_[from];
  }

 private:
  std::uint32_t* rows(std::size_t particle) { return rows_.data() + particle * tags_.size(); }
  std::uint64_t* cells(std::size_t particle) { return cells_.data() + particle * n_; }

  // A sweep adds at most two cells for each row, so the table never fills.
  Slot* find(std::uint64_t cell) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = (cell >> 32) & mask;
    while (slots_[slot].used && slots_[slot].cell != cell) slot = (slot + 1) & mask;
    slots_[slot].cell = cell;
    slots_[slot].used = true;
    return &slots_[slot];
  }

  void count_cells(std::size_t particle) {
    std::fill(slots_.begin(), slots_.end(), Slot{});
    for (std::size_t row = 0; row < n_; ++row)
      ++(slot_of_row_[row] = find(cells(particle)[row]))->count;
  }

  double sum_cells() {
    double sum = 0;
    for (Slot* slot : slot_of_row_) sum += terms_[std::exchange(slot->count, 0)];
    return 2 * (sum - baseline_);
  }

  void swap(std::size_t particle, std::size_t first, std::size_t second, Target& target,
            Random& random) {
    const std::uint64_t shift = tags_[second] - tags_[first];
    if (shift == 0) return;
    std::uint32_t &a = rows(particle)[first], &b = rows(particle)[second];
    Slot *const from_a = slot_of_row_[a], *const from_b = slot_of_row_[b];
    Slot *const to_a = find(from_a->cell + shift), *const to_b = find(from_b->cell - shift);
    if (to_a != from_b) {  // Otherwise the rows only trade cells.
      const auto gain = [this](std::uint32_t count) { return terms_[count + 1] - terms_[count]; };
      const double change =
          gain(to_a->count) + gain(to_b->count) - gain(from_a->count - 1) - gain(from_b->count - 1);
      if (!target.accept(2 * change, 0, random)) return;
      --from_a->count, --from_b->count, ++to_a->count, ++to_b->count;
    }
    slot_of_row_[a] = to_a, slot_of_row_[b] = to_b;
    cells(particle)[a] += shift, cells(particle)[b] -= shift;
    std::swap(a, b);
  }

  std::uint32_t n_;
  const double* terms_;
  double baseline_;
  std::vector<std::uint64_t> tags_, cells_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> starts_;
  std::vector<std::uint32_t> rows_;
  std::vector<Slot> slots_;
  std::vector<Slot*> slot_of_row_;
  double statistics_[kParticles] = {};
};

}  // namespace

std::unique_ptr<Walker> make_row_walker(const Stratum& stratum, Random& random) {
  return std::make_unique<RowWalker>(stratum, random);
}

double row_sweep_cost(const Stratum& stratum) {
  const auto size = static_cast<double>(stratum.size());
  // Past this many places, the particles would take over 250 MB.
  const bool fits = size * static_cast<double>(stratum.n_variables() + 2) <= 2e6;
  return fits ? 25 * size : kInfinity;
}

}  // namespace condep
