#include "epistasis/tester.hpp"

#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "epistasis/refit.hpp"
#include "epistasis/screen/screen.hpp"

namespace condep::epistasis {
namespace {

class PairTester final : public scan::Tester {
 public:
  explicit PairTester(const Study& study)
      : Tester({{"effect", "effect_error"}, false, true}, {}), target_(*study.target) {
    for (const auto& factor : study.factors) entries_[factor->classes().codes] = {factor.get(), 0};
  }

  scan::Screen screen(const scan::SetColumns& columns, unsigned workers) const override {
    std::vector<const Factor*> factors;
    for (const Column& column : columns.placed) {
      Entry& entry = entries_.at(column.codes);
      entry.place = factors.size();
      factors.push_back(entry.factor);
    }
    const Screen& made = screen_.emplace(target_, std::move(factors), workers);
    scan::Screen screen;
    screen.score = [&made, cursor = Planes::Cursor()](auto prefix, std::size_t block,
                                                      scan::LaneScores& scores) mutable {
      made.score(prefix[0], block, cursor, scores);
      return true;
    };
    screen.goes_by_prefix = made.goes_by_prefix();
    for (std::size_t place = 0; place < columns.placed.size(); ++place)
      screen.covers.push_back(made.covers(place));
    return screen;
  }

  double least_key(double score, double) const override { return chi2_log_tail(score, 1); }

  void rank(const Sample& sample, const scan::Candidate& candidate, double threshold,
            scan::Finding& finding) const override {
    const Entry first = entries_.at(sample.columns[0].codes);
    const Entry second = entries_.at(sample.columns[1].codes);
    if (candidate.score < scan::Candidate::kUnscreened) {
      const auto [place, partner] = std::minmax(first.place, second.place);
      thread_local double last_threshold = 0, needed = 0;
      if (std::exchange(last_threshold, threshold) != threshold)
        needed = threshold < 0 ? chi2_quantile(threshold, 1) * (1 - 1e-5) : 0;
      screen_->expect(needed);
      const float closer = screen_->score_closely(place, partner, needed);
      finding.key = least_key(std::min(candidate.score, closer), 1);
      if (finding.key > threshold) return;
    }
    const auto [outcome, effect] = fit({first.factor, second.factor}, threshold);
    finding.key = std::max(finding.key, outcome.log_p), finding.tie = outcome.log_p;
    finding.n = outcome.n, finding.log_p = outcome.log_p;
    finding.statistic = outcome.stronger().statistic, finding.df = outcome.stronger().df;
    if (finding.key <= threshold)
      finding.details[0] = effect->estimate, finding.details[1] = effect->error;
  }

  void complete(const Sample&, scan::Finding&) const override {}

 private:
  struct Entry {
    const Factor* factor;
    std::size_t place;
  };

  using Pair = std::pair<const Factor*, const Factor*>;
  struct Fitted {
    Outcome outcome;
    std::optional<Effect> effect;  // Only if the p-value passed the threshold.
  };

  // A search meets the pairs of its pilot again, so the first fits are remembered.
  Fitted fit(Pair pair, double threshold) const {
    constexpr std::size_t kMostRemembered = 1 << 12;
    {
      const std::scoped_lock lock(mutex_);
      const auto known = fitted_.find(pair);
      if (known != fitted_.end() &&
          (known->second.effect || known->second.outcome.log_p > threshold))
        return known->second;
    }
    auto refit = borrow();
    Fitted found{refit->test(*pair.first, *pair.second), {}};
    if (!(found.outcome.log_p > threshold)) found.effect = refit->effect();
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(refit));
    if (fitted_.size() < kMostRemembered) fitted_[pair] = found;
    return found;
  }

  std::unique_ptr<Refit> borrow() const {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Refit>(target_);
    auto refit = std::move(idle_.back());
    idle_.pop_back();
    return refit;
  }

  const Target& target_;
  // These two change only while the scan is set up.
  mutable std::unordered_map<const void*, Entry> entries_;
  mutable std::optional<Screen> screen_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Refit>> idle_;
  mutable std::map<Pair, Fitted> fitted_;
};

}  // namespace

std::shared_ptr<scan::Tester> make_tester(const Study& study) {
  return std::make_shared<PairTester>(study);
}

}  // namespace condep::epistasis
