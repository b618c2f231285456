#include "scan/family.hpp"

#include <cmath>
#include <stdexcept>

namespace condep::scan {

class SetFamily::TileGatherer {
 public:
  explicit TileGatherer(const SetFamily& family)
      : family_(family),
        blocks_(family.columns_.size()),
        prefix_(family.space_.size() - 1),
        score_(family.screen_.score) {}

  std::uint64_t operator()(std::uint64_t task, CriticalValues& critical,
                           std::vector<Candidate>& out) {
    const SetSpace::Tile tile = family_.space_.tile(task);
    if (!family_.screen_.goes_by_prefix) return screen_tile(tile, critical, out);
    std::uint64_t n_tests = 0;
    for (auto rank = tile.first_prefix; rank < tile.last_prefix; ++rank)
      n_tests +=
          screen_tile({tile.first_partner, tile.last_partner, rank, rank + 1}, critical, out);
    return n_tests;
  }

 private:
  std::uint64_t screen_tile(const SetSpace::Tile& tile, CriticalValues& critical,
                            std::vector<Candidate>& out) {
    const SetSpace& space = family_.space_;
    std::uint32_t first_prefix[kMaxSetSize];
    space.find_prefix(tile.first_prefix, {first_prefix, prefix_.size()});
    std::uint64_t n_tests = 0;
    for (auto block = blocks_.of(tile.first_partner); blocks_.first(block) < tile.last_partner;
         ++block) {
      const std::size_t last = blocks_.first(block + 1);
      for (std::size_t j = 0; j < prefix_.size(); ++j) prefix_[j] = first_prefix[j];
      for (auto rank = tile.first_prefix; rank < tile.last_prefix;
           ++rank, space.next_prefix(prefix_)) {
        const std::size_t first =
            std::max({blocks_.first(block), tile.first_partner, std::size_t{prefix_.back()} + 1});
        if (first >= last) break;
        n_tests += last - first;
        screen_block(rank, first, last, critical, out);
      }
    }
    return n_tests;
  }

  void screen_block(std::uint64_t rank, std::size_t first, std::size_t last,
                    CriticalValues& critical, std::vector<Candidate>& out) {
    const auto covers = [&](std::size_t place) { return family_.screen_.covers[place]; };
    const std::size_t block = blocks_.of(first);
    LaneScores scores;
    const bool is_scored =
        score_ && std::ranges::all_of(prefix_, covers) && score_(prefix_, block, scores);
    if (is_scored && family_.covers_block_[block] &&
        !critical.may_reach(scores.highest_score, scores.fewest_df))
      return;
    for (std::size_t partner = first; partner < last; ++partner) {
      if (!family_.space_.are_apart(prefix_, partner)) continue;
      if (!is_scored || !covers(partner)) {
        out.push_back({family_.space_.id(partner, rank)});
        continue;
      }
      const std::size_t lane = blocks_.lane(partner);
      const float score = scores.score[lane], df = scores.df[lane];
      if (!critical.may_reach(score, df)) continue;
      // Fisher's normal approximation to χ² is good enough for an order.
      const float priority = df > 0 ? std::sqrt(std::max(score, 0.0f)) - std::sqrt(df) : score;
      out.push_back({family_.space_.id(partner, rank), score, df, scores.shift[lane], priority});
    }
  }

  const SetFamily& family_;
  Blocks blocks_;
  std::vector<std::uint32_t> prefix_;
  decltype(Screen::score) score_;
};

SetFamily::SetFamily(const SetSpace& space, std::vector<Column> columns, std::vector<Column> given,
                     std::optional<Column> target, std::span<const Count> weights,
                     const Tester& tester, unsigned workers)
    : space_(space),
      columns_(std::move(columns)),
      given_(std::move(given)),
      target_(target),
      weights_(weights) {
  if (columns_.size() != space.order().size() || target.has_value() != tester.traits.has_target ||
      (target && space.size() != 2))
    throw std::invalid_argument("The columns, sets, target and tester do not belong together.");
  std::vector<Column> placed;
  for (const auto column : space.order()) placed.push_back(columns_[column]);
  screen_ = tester.screen({placed, given_, target_ ? &*target_ : nullptr, weights, space.size()},
                          workers);
  const Blocks blocks(placed.size());
  covers_block_.assign(blocks.size(), true);
  for (std::size_t place = 0; place < screen_.covers.size(); ++place)
    covers_block_[blocks.of(place)] &= screen_.covers[place];
}

Family::Gatherer SetFamily::make_gatherer() const { return TileGatherer(*this); }

Sample SetFamily::sample(std::uint64_t id, std::vector<Column>& columns) const {
  std::uint32_t room[kMaxSetSize];
  const std::span members(room, space_.size());
  space_.members(id, members);
  columns = given_;
  for (const auto member : members) columns.push_back(columns_[member]);
  if (target_) columns.push_back(*target_);
  return {columns, given_.size(), weights_};
}

ListedFamily::ListedFamily(std::vector<Column> columns, std::vector<std::uint32_t> members,
                           std::vector<std::uint64_t> starts, std::span<const Count> weights)
    : columns_(std::move(columns)),
      members_(std::move(members)),
      starts_(std::move(starts)),
      weights_(weights) {
  bool is_valid = starts_.size() % 2 == 1 && std::ranges::is_sorted(starts_) &&
                  starts_.back() <= members_.size();
  for (std::size_t i = 2; i < starts_.size(); i += 2) is_valid &= starts_[i] > starts_[i - 1];
  for (const auto member : members_) is_valid &= member < columns_.size();
  if (!is_valid) throw std::invalid_argument("The list of tests is out of range.");
}

Family::Gatherer ListedFamily::make_gatherer() const {
  return [](std::uint64_t task, CriticalValues&, std::vector<Candidate>& out) {
    out.push_back({task});
    return std::uint64_t{1};
  };
}

Sample ListedFamily::sample(std::uint64_t id, std::vector<Column>& columns) const {
  columns.clear();
  for (auto i = starts_[2 * id]; i < starts_[2 * id + 2]; ++i)
    columns.push_back(columns_[members_[i]]);
  return {columns, static_cast<std::size_t>(starts_[2 * id + 1] - starts_[2 * id]), weights_};
}

}  // namespace condep::scan
