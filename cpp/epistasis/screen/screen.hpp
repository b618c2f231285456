// Bounds on the tests of pairs of columns with up to three levels, from their cells' sums alone.
//
// A score is a χ² with 1 df whose tail is below the refit's p-value. It is the classical statistic
// of the cells' means, which the refit's allowances for variance and shape can only lower, with a
// margin for what cells cannot tell.
#pragma once
#include <atomic>

#include "epistasis/screen/cell_fit.hpp"
#include "epistasis/screen/discount.hpp"
#include "epistasis/screen/profile.hpp"
#include "epistasis/study.hpp"
#include "scan/screen.hpp"

namespace condep::epistasis {

using Table = float[kLevels][kLevels];

class Screen {
 public:
  // The factors are in the order of their places.
  Screen(const Target& target, std::vector<const Factor*> factors, unsigned workers);

  [[nodiscard]] bool covers(std::size_t place) const;
  // From the planes.
  void score(std::size_t place, std::size_t block, Planes::Cursor& cursor,
             scan::LaneScores& scores) const;
  [[nodiscard]] bool goes_by_prefix() const { return planes_.has_panels(); }
  // From the rows themselves: a hundred times slower, and with a smaller margin.
  // It may stop at any score under `least`.
  [[nodiscard]] float score_closely(std::size_t place, std::size_t partner, double least) const;
  // Says what score a pair now needs, so that no time goes into lowering those that are under it.
  // They stay bounds whatever it is.
  void expect(double score) const {
    needed_.store(static_cast<float>(score), std::memory_order_relaxed);
  }

 private:
  enum class Source { imputed, planes, rows };
  // What the rows of one pair tell, beyond their cells' sums.
  struct Detail {
    const Table* within = nullptr;                     // The sums of squares within the cells.
    std::optional<std::array<double, 2>> ratios = {};  // A binary target's, from the cell fit.
  };

  [[nodiscard]] float needed() const { return needed_.load(std::memory_order_relaxed); }
  void remove_predictions(std::size_t place, std::size_t block, LaneSums& sums) const;
  void bound(std::size_t place, std::size_t block, LaneSums& sums, Source source,
             const Detail& detail, LaneFloats& scores) const;

  const Target& target_;
  std::vector<const Factor*> factors_;
  scan::Blocks layout_;
  Discount discount_;
  CellFit cell_fit_;
  Planes planes_;
  RowValues rows_;  // The weight, the score and its square.
  std::vector<Profile<float>> profiles_;
  std::vector<Profile<LaneFloats>> blocks_;
  std::vector<std::array<const Factor*, kLanes>> partners_;
  mutable std::atomic<float> needed_ = 0;
  float total_weight_ = 0, variance_ = 1;
  bool is_inflated_ = false;      // Whether any column is.
  std::array<float, 2> gains_{};  // Of the two tests.
};

}  // namespace condep::epistasis
