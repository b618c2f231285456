#include "independence/asymptotic.hpp"
#include "independence/envelope.hpp"
#include "independence/methods.hpp"
#include "independence/sampling/sequential.hpp"
#include "independence/screen/screen.hpp"

namespace condep::independence {
namespace {

using scan::Candidate, scan::Finding;

class Tester final : public scan::Tester {
 public:
  Tester(Method method, const Effort& effort)
      : scan::Tester({.detail_names = {}, .ranking_resamples = method != Method::chi2}, effort),
        method_(method) {}

  // A fixed number of resamples is drawn for every test.
  scan::Screen screen(const scan::SetColumns& columns, unsigned workers) const override {
    if (method_ == Method::permutation) return {};
    return make_screen(columns, method_ == Method::automatic, workers);
  }

  double least_key(double score, double df) const override {
    const double log_tail = chi2_log_tail(score, df);
    return method_ == Method::chi2 ? log_tail : less_slack(log_tail, effort_);
  }

  void rank(const Sample& sample, const Candidate& candidate, double threshold,
            Finding& finding) const override {
    const Table table = count_table(sample);
    finding.n = table.n, finding.statistic = table.statistic, finding.df = table.df;
    finding.n_informative = table.n_informative;
    finding.tie = -table.statistic;
    if (method_ == Method::automatic) {
      finding.key = least_key(table.statistic - candidate.shift, candidate.df);
      if (finding.key <= threshold && is_surely_weaker(table, threshold)) finding.key = kInfinity;
      if (finding.key > threshold) return;
    }
    Effort effort = effort_;
    if (effort.largest_pvalue < 1) effort.log_threshold = std::min(threshold, 0.0);
    PValue found = pvalue(table, table.statistic, method_, effort);
    // Keeping the draws would slow every test, and only these can have them all equal.
    if (found.fraction == 1 && table.df > 0) {
      const auto some = std::min(found.n_resamples, Effort::kUsualResamples);
      found.draws = permute(table.margins, 0, some, some, effort_.seed, 1).draws;
    }
    finding.record(found);
    finding.key = std::max(finding.key, finding.log_p);
  }

 private:
  // On a sparse table, a few permutations that reach G rule out a small p-value far sooner than
  // the p-value itself could be found.
  bool is_surely_weaker(const Table& table, double threshold) const {
    const double log_share = threshold + kScreenSlack;
    if (log_share > std::log(0.05) || effort_.largest_pvalue < kLeastNearDecision ||
        table.df == 0 || williams_chi2(table.margins, table.statistic).error < 0.1)
      return false;
    // Chernoff's bound on the chance of so many extremes, if the p-value were that small.
    const auto log_chance = [&](double n, double k) {
      const double excess = std::log(k / n) - log_share;
      return k > 0 && excess > 0 ? k * (1 - excess) - n * std::exp(log_share) : 0;
    };
    Sequence sequence(table.margins, table.statistic, child_seed(effort_.seed, UINT64_MAX - 1), 1);
    const auto rules_out = [&] {
      return log_chance(static_cast<double>(sequence.size()),
                        static_cast<double>(sequence.n_extreme())) < kLogNever;
    };
    sequence.extend(50, 4096, [&] { return rules_out() || sequence.looks_hopeless(); });
    return rules_out();
  }

  Method method_;
};

}  // namespace

std::shared_ptr<scan::Tester> make_tester(Method method, const Effort& effort) {
  return std::make_shared<Tester>(method, effort);
}

}  // namespace condep::independence
