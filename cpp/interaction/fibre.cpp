#include "interaction/fibre.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "numerics/special.hpp"
#include "runtime/parallel.hpp"

namespace condep::interaction {
namespace {

constexpr std::size_t kMostSlabCells = 64;
constexpr Count kMostTabulated = 4095;
constexpr double kProductsPerStep = 6;
// Weights are held above the first and sums above the second, so that no product is subnormal.
// A total under the third could owe something to that.
constexpr float kLeastLogWeight = -40, kLeastSum = 1e-18f, kLeastTotal = 1e-9f;

Atom operator+(Atom a, Atom b) {
  return {a.value + b.value, a.log_probability + b.log_probability};
}

// To 3e-6 of its value, for |x| < 80. It rounds alike on every instruction set.
CONDEP_INLINE float lane_exp(float x) {
  const auto power = static_cast<std::int32_t>(x * 1.44269504f + 127.5f);
  const float r = x - static_cast<float>(power - 127) * 0.693147181f;
  const float series = 1 + r * (1 + r * (0.5f + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120)))));
  return series * std::bit_cast<float>(power << 23);
}

}  // namespace

// The df rarest cells move by about their fitted counts.
double estimated_size(const FittedCube& cube) {
  std::vector<double> fitted = cube.fitted;
  std::erase(fitted, 0.0);
  std::ranges::sort(fitted);
  double size = 1;
  for (std::size_t i = 0; static_cast<double>(i) < cube.df; ++i) size *= 1 + 2 * fitted[i];
  return size;
}

// A cell's part of G, and the logarithm of its Poisson probability.
inline Atom Fibre::term(std::size_t cell, Count count) const {
  static const LogTables small = log_tables(kMostTabulated);
  const double k = static_cast<double>(count), mean = cube_->fitted[cell];
  if (count > kMostTabulated) {
    const double half = deviance(k, mean);
    return {2 * half, -half - factorial_remainder(k)};
  }
  const double linear = k * log_fitted_[cell] - mean;
  return {2 * (small.x_log_x[count] - k - linear), linear - small.log_factorial[count]};
}

// Sets a row's margins, and returns a bound on its number of slabs.
double Fibre::open_row(std::size_t row) {
  const auto [rows, columns, layers] = cube_->shape;
  first_cell_ = row * width_;
  in_column_.assign(columns, 0), in_layer_.assign(layers, 0);
  for (std::size_t j = 0, cell = first_cell_; j < columns; ++j)
    for (std::size_t k = 0; k < layers; ++k) {
      const auto count = static_cast<Count>(cube_->counts[cell++]);
      in_column_[j] += count, in_layer_[k] += count;
    }
  const auto largest = [](const auto& counts) {
    return static_cast<std::size_t>(std::ranges::max_element(counts) - counts.begin());
  };
  const std::size_t top_column = largest(in_column_), top_layer = largest(in_layer_);
  const Count total = std::reduce(in_layer_.begin(), in_layer_.end());
  double size = 1;
  for (std::size_t j = 0; j < columns; ++j)
    for (std::size_t k = 0; k < layers; ++k) {
      if (j == top_column || k == top_layer || cube_->fitted[first_cell_ + j * layers + k] == 0)
        continue;
      const Count most = std::min({in_column_[j], in_layer_[k], margin_[j * layers + k]});
      size *=
          static_cast<double>(1 + most - std::max<Count>(in_column_[j] + in_layer_[k] - total, 0));
    }
  return size;
}

// Gives the open row's cells their counts from `place` on, which starts a column or lies within it.
bool Fibre::fill(std::size_t place, Atom sum) {
  const std::size_t layers = cube_->shape.layers, column = place / layers, layer = place % layers;
  const auto most_at = [&](std::size_t at) {
    return cube_->fitted[first_cell_ + at] > 0 ? margin_[at] : 0;
  };
  if (place + layers == width_) {
    if (--steps_left_ < 0) return false;
    for (std::size_t k = 0; k < layers; ++k) {
      if ((open_[place + k] = in_layer_[k]) > most_at(place + k)) return true;
      sum = sum + term(first_cell_ + place + k, in_layer_[k]);
    }
    slabs_.push_back({0, sum});
    counts_.insert(counts_.end(), open_.begin(), open_.end());
    return true;
  }
  Count &own = in_column_[column], &shared = in_layer_[layer], least = own;
  for (std::size_t k = layer + 1; k < layers; ++k)
    least -= std::min(in_layer_[k], most_at(place + k - layer));
  const Count most = std::min({own, shared, most_at(place)});
  if (least > most) return --steps_left_ >= 0;
  for (Count count = std::max<Count>(least, 0); count <= most; ++count) {
    open_[place] = count, own -= count, shared -= count;
    const bool goes_on = fill(place + 1, sum + term(first_cell_ + place, count));
    own += count, shared += count;
    if (!goes_on) return false;
  }
  return true;
}

// A field holds how far a count is above the least that its row can have there.
bool Fibre::pack() {
  const std::size_t n_listed = starts_.size() - 1;
  fields_.assign(width_, {});
  least_.resize(n_listed * width_);
  room_ = guards_ = 0;
  for (unsigned place = 0, shift = 0; place < width_; ++place) {
    Count left = margin_[place], range = 0, widest = 0;
    for (std::size_t i = 0; i < n_listed; ++i) {
      Count least = left, most = 0;
      for (std::size_t slab = starts_[i]; slab < starts_[i + 1]; ++slab) {
        const Count count = counts_[slab * width_ + place];
        least = std::min(least, count), most = std::max(most, count);
      }
      left -= least_[i * width_ + place] = least;
      range += most - least, widest = std::max(widest, most - least);
    }
    const Count most = std::min(left, range);
    const auto bits = std::bit_width(static_cast<std::uint64_t>(std::max(most, widest)));
    fields_[place] = {left, most, 0, 0};
    if (bits == 0) continue;
    if (shift + bits >= 64) return false;
    fields_[place] = {left, most, shift, (std::uint64_t{1} << bits) - 1};
    room_ |= static_cast<std::uint64_t>(most) << shift;
    guards_ |= std::uint64_t{1} << (shift + bits);
    shift += bits + 1;
  }
  room_ |= guards_;
  for (std::size_t i = 0; i < n_listed; ++i)
    for (std::size_t slab = starts_[i]; slab < starts_[i + 1]; ++slab)
      for (std::size_t place = 0; place < width_; ++place)
        slabs_[slab].counts |=
            static_cast<std::uint64_t>(counts_[slab * width_ + place] - least_[i * width_ + place])
            << fields_[place].shift;
  return true;
}

bool Fibre::list_slabs(const FittedCube& cube, double most_steps) {
  cube_ = &cube, steps_left_ = most_steps;
  width_ = cube.shape.columns * cube.shape.layers;
  if (width_ > kMostSlabCells) return false;
  margin_.assign(width_, 0);
  for (std::size_t row = 0, cell = 0; row < cube.shape.rows; ++row)
    for (Count& total : margin_) total += static_cast<Count>(cube.counts[cell++]);
  rows_.clear();
  for (std::size_t row = 0; row < cube.shape.rows; ++row) rows_.emplace_back(open_row(row), row);
  std::ranges::sort(rows_);
  // The bound is about twice too large for each dimension of a slab but the first.
  const auto slack = std::exp2((cube.shape.columns - 1) * (cube.shape.layers - 1) - 1);
  if (rows_.end()[-2].first > most_steps * slack / 2) return false;

  log_fitted_.clear();
  for (const double mean : cube.fitted) log_fitted_.push_back(mean > 0 ? std::log(mean) : 0);
  slabs_.clear(), counts_.clear(), starts_.assign(1, 0), open_.resize(width_);
  for (std::size_t i = 0; i + 1 < rows_.size(); ++i) {
    (void)open_row(rows_[i].second);
    if (!fill(0, {0, 0})) return false;
    starts_.push_back(slabs_.size());
  }
  first_cell_ = rows_.back().second * width_;
  return pack();
}

inline std::optional<Atom> Fibre::last_slab(std::uint64_t room) const {
  Atom sum{0, 0};
  for (std::size_t place = 0; place < width_; ++place) {
    const auto& [left, most, shift, mask] = fields_[place];
    const Count count = left - most + static_cast<Count>(room >> shift & mask);
    if (count > 0 && cube_->fitted[first_cell_ + place] == 0) return std::nullopt;
    sum = sum + term(first_cell_ + place, count);
  }
  return sum;
}

// `sum` has the room that the rows before the i-th have left.
bool Fibre::extend(std::size_t i, Slab sum, std::vector<Atom>& tables) {
  if (i + 1 == rows_.size()) {
    if (const auto last = last_slab(sum.counts)) tables.push_back(sum.atom + *last);
    return --steps_left_ >= 0;
  }
  if ((steps_left_ -= static_cast<double>(slabs_of(i).size()) / kProductsPerStep) < 0) return false;
  for (const Slab& slab : slabs_of(i))
    if (const std::uint64_t room = sum.counts - slab.counts;
        fits(room) && !extend(i + 1, {room, sum.atom + slab.atom}, tables))
      return false;
  return true;
}

std::optional<std::vector<Atom>> Fibre::list(const FittedCube& cube, double most_steps) {
  std::vector<Atom> tables;
  if (estimated_size(cube) > most_steps || !list_slabs(cube, most_steps) ||
      !extend(0, {room_, {0, 0}}, tables))
    return std::nullopt;
  return tables;
}

// Sets each slab's tilted probability over that of the likeliest, whose own goes into the factors.
void Fibre::weigh(std::span<const Slab> slabs, const LaneFloats& tilts, double* log_factors) {
  const Atom top =
      std::ranges::max(slabs, {}, [](const Slab& slab) { return slab.atom.log_probability; }).atom;
  for (std::size_t lane = 0; lane < kLanes; ++lane)
    log_factors[lane] += tilts[lane] * top.value / 2;
  weights_.resize(slabs.size());
  vectorised([&]() CONDEP_KERNEL {
    for (std::size_t i = 0; i < slabs.size(); ++i) {
      const auto half = static_cast<float>((slabs[i].atom.value - top.value) / 2);
      const auto log_share =
          static_cast<float>(slabs[i].atom.log_probability - top.log_probability);
      LaneFloats& weight = weights_[i];
      CONDEP_EACH_LANE(lane) {
        const float x = log_share + tilts[lane] * half;
        weight[lane] = x > kLeastLogWeight ? lesser(x, -kLeastLogWeight) : kLeastLogWeight;
      }
      CONDEP_EACH_LANE(lane) weight[lane] = lane_exp(weight[lane]);
    }
  });
}

bool Fibre::log_mgf(const FittedCube& cube, const LaneFloats& tilts, double most_steps,
                    double* values) {
  if (!list_slabs(cube, most_steps)) return false;
  double factors[kLanes];
  std::fill_n(factors, kLanes, 1.0), std::fill_n(values, kLanes, 0.0);
  rooms_.assign(1, room_), sums_.resize(1);
  std::ranges::fill(sums_[0].at, 1.0f);

  for (std::size_t i = 0; i + 1 < rows_.size(); ++i) {
    const auto slabs = slabs_of(i);
    const std::size_t n_products = rooms_.size() * slabs.size();
    if ((steps_left_ -= static_cast<double>(n_products) / kProductsPerStep) < 0) return false;
    weigh(slabs, tilts, values);
    // An open hash table gives each amount of room its place among the sums, counted from 1.
    const int bits = std::bit_width(n_products);
    places_.assign(std::size_t{1} << bits, 0);
    next_rooms_.clear();
    if (next_sums_.size() < n_products) next_sums_.resize(n_products);
    vectorised([&]() CONDEP_KERNEL {
      for (std::size_t before = 0; before < rooms_.size(); ++before) {
        const LaneFloats sum = sums_[before];
        for (std::size_t slab = 0; slab < slabs.size(); ++slab) {
          const std::uint64_t room = rooms_[before] - slabs[slab].counts;
          if (!fits(room)) continue;
          std::size_t slot = room * 0x9e3779b97f4a7c15 >> (64 - bits);
          while (places_[slot] && next_rooms_[places_[slot] - 1] != room)
            slot = (slot + 1) & (places_.size() - 1);
          if (!places_[slot]) {
            next_sums_[next_rooms_.size()] = {};
            next_rooms_.push_back(room);
            places_[slot] = static_cast<std::uint32_t>(next_rooms_.size());
          }
          LaneFloats& next = next_sums_[places_[slot] - 1];
          const LaneFloats& weight = weights_[slab];
          CONDEP_EACH_LANE(lane) next[lane] += sum[lane] * weight[lane];
        }
      }
      LaneFloats total{};
      for (const LaneFloats& next : std::span(next_sums_).first(next_rooms_.size()))
        CONDEP_EACH_LANE(lane) total[lane] += next[lane];
      CONDEP_EACH_LANE(lane) factors[lane] *= total[lane], total[lane] = 1 / total[lane];
      for (LaneFloats& next : std::span(next_sums_).first(next_rooms_.size()))
        CONDEP_EACH_LANE(lane) next[lane] = next[lane] * total[lane] + kLeastSum;
    });
    std::swap(rooms_, next_rooms_), std::swap(sums_, next_sums_);
    if (i % 8 == 7)
      for (std::size_t lane = 0; lane < kLanes; ++lane)
        values[lane] += std::log(std::exchange(factors[lane], 1));
  }

  if (static_cast<double>(rooms_.size()) > steps_left_ + most_steps) return false;
  ends_.clear();
  for (std::size_t place = 0; place < rooms_.size(); ++place)
    if (const auto last = last_slab(rooms_[place])) ends_.push_back({place, *last});
  weigh(ends_, tilts, values);
  LaneFloats total{};
  for (std::size_t i = 0; i < ends_.size(); ++i)
    CONDEP_EACH_LANE(lane) total[lane] += sums_[ends_[i].counts][lane] * weights_[i][lane];
  for (std::size_t lane = 0; lane < kLanes; ++lane)
    values[lane] += std::log(factors[lane] * total[lane]);
  for (std::size_t lane = kLanes; lane-- > 0;) values[lane] -= values[0];
  return std::ranges::min(total.at) > kLeastTotal;
}

}  // namespace condep::interaction
