#include "epistasis/screen/planes.hpp"

#include <bit>
#include <cmath>
#include <map>

#include "runtime/parallel.hpp"

namespace condep::epistasis {
namespace {

// The width of a band: in standard deviations of a measurement, or in logits. Either loses about 1%
// of the variance. Beyond kBulk standard deviations, bands widen with distance.
constexpr double kResidualStep = 0.35, kLogitStep = 0.7, kBulk = 4;

// A panel is counted whole, in about the time of so many blocks.
constexpr std::size_t kFewestBlocks = 6;

// Gathers the lowest bit of each of eight bytes.
std::uint8_t lowest_bits(std::uint64_t bytes) {
  return static_cast<std::uint8_t>((bytes & 0x0101010101010101) * 0x0102040810204080 >> 56);
}

}  // namespace

Places places_of(const Factor& factor) {
  Places places{};
  for (std::size_t k = 0; k < factor.levels.size(); ++k)
    places[factor.levels[k]] = static_cast<std::uint8_t>(k);
  places[factor.classes().n_levels] = kLevels;
  return places;
}

void Planes::form_bands(const Target& target) {
  const Predictor& fit = target.fit;
  const std::size_t n = target.n_rows();
  const auto score = [&](std::size_t i) { return target.scores[i]; };
  double squares = 1e-300, most_weight = 1e-300, most_score = 1e-300;
  for (std::size_t i = 0; i < n; ++i) {
    squares += score(i) * score(i), most_weight = std::max(most_weight, fit.weights[i]);
    most_score = std::max(most_score, std::abs(score(i)));
  }
  const double sd = std::sqrt(squares / static_cast<double>(n));
  std::map<double, std::vector<std::uint32_t>> members;
  for (std::uint32_t i = 0; i < n; ++i) {
    const double place = target.is_binary
                             ? fit.values[i] / kLogitStep
                             : std::asinh(score(i) / sd / kBulk) * kBulk / kResidualStep;
    members[2 * std::round(place) + target.is_binary * target.values[i]].push_back(i);
  }

  // No sum over all rows may overflow.
  const double range = std::min(32767.0, std::floor(2e9 / static_cast<double>(n)));
  weight_unit_ = static_cast<float>(most_weight / range);
  score_unit_ = static_cast<float>(most_score / range);
  for (const auto& [key, rows] : members) {
    const auto size = static_cast<double>(rows.size());
    double weight = 0, mean = 0;
    for (const auto i : rows) weight += fit.weights[i] / size, mean += score(i) / size;
    Band band{0, static_cast<std::int16_t>(std::max(std::round(weight / weight_unit_), 1.0)),
              static_cast<std::int16_t>(std::round(mean / score_unit_))};
    for (std::size_t k = 0; k < rows.size(); ++k) {
      if (k % 8 == 0) filled_.push_back(0);
      filled_.back() |= static_cast<std::uint8_t>(1 << k % 8);
      order_.push_back(target.rows[rows[k]]);
      loss += std::pow(score(rows[k]) - band.score * double{score_unit_}, 2) / squares;
      total_weight_ += band.weight, total_score_ += band.score;
      if (k + 1 < rows.size() && (k + 1) % (8 * kMostBytesInBand)) continue;
      band.end = static_cast<std::uint32_t>(filled_.size());
      bands_.push_back(band);
    }
    order_.resize(8 * filled_.size());
  }
}

Planes::Prefix Planes::pack(const Factor& factor) const {
  const std::size_t n_bytes = filled_.size();
  Prefix prefix{std::vector<Offset>(n_bytes * kPlanes)};
  prefix.n_planes = factor.classes().has_missing      ? kPlanes
                    : factor.levels.size() == kLevels ? 2
                                                      : 1;
  const auto* codes = static_cast<const std::uint8_t*>(factor.classes().codes);
  const Places places = places_of(factor);
  const std::uint32_t* rows = order_.data();
  std::size_t byte = 0;
  for (const Band& band : bands_) {
    std::int32_t counts[kPlanes] = {};
    for (; byte < band.end; ++byte) {
      std::uint64_t eight = 0;
      for (std::size_t k = 0; k < 8; ++k) eight |= std::uint64_t{codes[*rows++]} << 8 * k;
      const unsigned low = lowest_bits(eight), high = lowest_bits(eight >> 1);
      unsigned by_place[kLevels + 1] = {};
      for (unsigned code = 0; code <= kLevels; ++code)
        by_place[places[code]] |= (code & 1 ? low : ~low) & (code & 2 ? high : ~high);
      for (std::size_t plane = 0; plane < kPlanes; ++plane) {
        const unsigned bits = by_place[plane + 1] & filled_[byte];
        prefix.bytes[plane * n_bytes + byte] = static_cast<Offset>(bits * sizeof(Nibbles));
        counts[plane] += kCounts[bits];
      }
    }
    for (std::size_t plane = 0; plane < kPlanes; ++plane) {
      prefix.weights[plane] += counts[plane] * band.weight;
      prefix.scores[plane] += counts[plane] * band.score;
    }
  }
  return prefix;
}

Planes::Planes(const Target& target, std::span<const Factor* const> factors, unsigned workers)
    : prefixes_(factors.size()) {
  form_bands(target);
  const scan::Blocks blocks(factors.size());
  blocks_.resize(blocks.size());
  const double cost = 2 * static_cast<double>(factors.size() * order_.size());
  parallel_for(blocks.size(), useful_workers(workers, cost), [&](std::size_t index, unsigned) {
    checkpoint();
    Block& block = blocks_[index];
    block.nibbles.resize(filled_.size() * kPlanes);
    for (std::size_t place = blocks.first(index); place < blocks.first(index + 1); ++place) {
      if (!has_planes(*factors[place])) continue;
      const Prefix& own = prefixes_[place] = pack(*factors[place]);
      const std::size_t lane = blocks.lane(place);
      block.n_planes = std::max(block.n_planes, own.n_planes);
      for (std::size_t plane = 0; plane < kPlanes; ++plane) {
        block.totals[plane].weight[lane] = own.weights[plane];
        block.totals[plane].score[lane] = own.scores[plane];
      }
      Nibbles* nibbles = block.nibbles.data();
      for (const Offset offset : own.bytes) {
        const auto byte = static_cast<std::uint8_t>(offset / sizeof(Nibbles));
        nibbles->at[0][lane] = byte & 15, nibbles++->at[1][lane] = byte >> 4;
      }
    }
  });
  if (factors.size() < scan::kPanelWidth ||
      (order_.size() + 32) * kPanelPlanes * sizeof(scan::PanelBits) > UINT32_MAX)
    return;
  panels_.resize(round_up(factors.size(), scan::kPanelWidth) / scan::kPanelWidth);
  parallel_for(panels_.size(), useful_workers(workers, cost / 8),
               [&](std::size_t panel, unsigned) { transpose(panel); });
}

void Planes::transpose(std::size_t panel) {
  const std::size_t n_bytes = filled_.size();
  const std::size_t n_unused = panels_.size() * scan::kPanelWidth - prefixes_.size();
  auto& rows = panels_[panel];
  rows.resize((round_up(order_.size(), 32) + 1) * kPanelPlanes);
  for (std::size_t plane = 0; plane < kPanelPlanes; ++plane) {
    for (std::size_t first = 0; first < n_bytes; first += 4) {
      if (first % 1024 == 0) checkpoint();
      LaneWords words[scan::kPanelBlocks] = {};
      for (std::size_t c = panel ? 0 : n_unused; c < scan::kPanelWidth; ++c) {
        const auto& bytes = prefixes_[panel * scan::kPanelWidth + c - n_unused].bytes;
        if (bytes.empty()) continue;
        std::uint32_t word = 0;
        for (std::size_t k = 0; k < std::min<std::size_t>(4, n_bytes - first); ++k)
          word |= static_cast<std::uint32_t>(bytes[plane * n_bytes + first + k] / sizeof(Nibbles))
                  << 8 * k;
        words[c / kLanes][c % kLanes] = word;
      }
      scan::transpose_words(words, &rows[8 * first * kPanelPlanes + plane], kPanelPlanes);
    }
  }
}

const SharedSums* Planes::from_panel(std::size_t place, std::size_t block, Cursor& cursor) const {
  if (!has_panels()) return nullptr;
  const std::size_t padded = block + panels_.size() * scan::kPanelBlocks - blocks_.size();
  const std::size_t panel = padded / scan::kPanelBlocks, within = padded % scan::kPanelBlocks;
  if (cursor.place != place || cursor.panel != panel) {
    if (scan::kPanelBlocks - within < kFewestBlocks) return nullptr;
    cursor.sums.count(prefixes_[place].bytes.data(), panels_[panel], bands_);
    cursor.place = place, cursor.panel = panel;
  }
  return &cursor.sums[within];
}

void Planes::sum(std::size_t place, std::size_t index, bool is_exact, Cursor& cursor,
                 LaneSums& sums) const {
  const Prefix& prefix = prefixes_[place];
  const Block& block = blocks_[index];
  const std::size_t most = is_exact ? kPlanes : kPlanes - 1;
  const std::int32_t counted = is_exact ? -1 : 0;
  const std::size_t n_rows = std::min(prefix.n_planes, most),
                    n_columns = std::min(block.n_planes, most);
  SharedSums alone;
  const SharedSums* shared =
      std::max(n_rows, n_columns) <= kPanelPlanes ? from_panel(place, index, cursor) : nullptr;
  if (!shared) {
    sum_shared(prefix.bytes.data(), n_rows, block.nibbles.data(), n_columns, bands_, alone);
    shared = &alone;
  }
  static constexpr Sums kNone{};
  const Sums* found[kPlanes][kPlanes];
  for (std::size_t a = 0; a < kPlanes; ++a)
    for (std::size_t b = 0; b < kPlanes; ++b)
      found[a][b] = a < n_rows && b < n_columns ? &(*shared)[a][b] : &kNone;
  // The commonest level is what the planes leave.
  const auto complete = [&](auto kind, const auto own, std::int32_t total, float unit,
                            auto& cells) CONDEP_KERNEL {
    CONDEP_EACH_LANE(lane) {
      const auto at = [&](std::size_t a, std::size_t b)
                          CONDEP_KERNEL { return (found[a][b]->*kind)[lane]; };
      const auto first_column = [&](std::size_t a) CONDEP_KERNEL {
        return own[a] - at(a, 0) - at(a, 1) - at(a, 2);
      };
      const auto first_row = [&](std::size_t b) CONDEP_KERNEL {
        return (block.totals[b].*kind)[lane] - at(0, b) - at(1, b) - at(2, b);
      };
      const std::int32_t corner = total - own[0] - own[1] - first_row(0) - first_row(1) -
                                  ((own[2] + first_row(2)) & counted);
      const std::int32_t table[kLevels][kLevels] = {{corner, first_row(0), first_row(1)},
                                                    {first_column(0), at(0, 0), at(0, 1)},
                                                    {first_column(1), at(1, 0), at(1, 1)}};
      for (std::size_t a = 0; a < kLevels; ++a)
        for (std::size_t b = 0; b < kLevels; ++b)
          cells[a][b][lane] = static_cast<float>(table[a][b]) * unit;
    }
  };
  vectorised([&]() CONDEP_KERNEL {
    complete(&Sums::weight, prefix.weights, total_weight_, weight_unit_, sums.weight);
    complete(&Sums::score, prefix.scores, total_score_, score_unit_, sums.score);
  });
}

}  // namespace condep::epistasis
