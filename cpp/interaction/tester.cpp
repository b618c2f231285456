#include "independence/envelope.hpp"
#include "interaction/asymptotics.hpp"
#include "interaction/fit/merged.hpp"
#include "interaction/methods.hpp"
#include "interaction/occupied.hpp"
#include "interaction/screen/screen.hpp"

namespace condep::interaction {
namespace {

using scan::Candidate, scan::Finding;

// What the two rankings share.
class PairTester : public scan::Tester {
 protected:
  PairTester(Method method, bool ranks_by_pvalue, const Effort& effort)
      : Tester({{"interaction_information", "interaction_distance"},
                true,
                method != Method::chi2 && ranks_by_pvalue,
                method != Method::chi2 && !ranks_by_pvalue},
               effort),
        method_(method) {}

  Model fit(const OccupiedTable& table) const { return table.fit(method_ == Method::automatic); }

  static void record(const Model& model, const PValue& found, Finding& finding) {
    finding.statistic = model.statistic, finding.df = model.df;
    finding.n_informative = model.n_informative;
    finding.record(found);
  }

  static Measures measure(const OccupiedTable& table, Finding& finding) {
    const Measures measures = table.measures();
    finding.n = table.n(), finding.details = {measures.information, measures.distance};
    return measures;
  }

  Method method_;
};

class ByMeasure final : public PairTester {
 public:
  ByMeasure(Method method, bool is_distance, const Effort& effort)
      : PairTester(method, false, effort), is_distance_(is_distance) {}

  scan::Screen screen(const scan::SetColumns& columns, unsigned workers) const override {
    return measure_screen(columns, is_distance_, workers);
  }

  void rank(const Sample& sample, const Candidate&, double, Finding& finding) const override {
    const Measures measures = measure(OccupiedTable(sample), finding);
    finding.tie = -measures.information * static_cast<double>(finding.n);
    finding.key = is_distance_ ? measures.distance : finding.tie;
  }

  void complete(const Sample& sample, Finding& finding) const override {
    const Model model = fit(OccupiedTable(sample));
    record(model, pvalue(model, method_, effort_), finding);
  }

 private:
  bool is_distance_;
};

class ByPValue final : public PairTester {
 public:
  ByPValue(Method method, const Effort& effort) : PairTester(method, true, effort) {}

  // A fixed number of resamples is drawn for every test, and the screen knows no merged table.
  scan::Screen screen(const scan::SetColumns& columns, unsigned workers) const override {
    if (method_ == Method::bootstrap) return {};
    scan::Screen made = statistic_screen(columns, workers);
    for (std::size_t place = 0; method_ == Method::automatic && place < made.covers.size(); ++place)
      if (may_merge_levels(columns.placed[place])) made.covers[place] = false;
    return made;
  }

  double least_key(double score, double df) const override {
    return less_slack(chi2_log_tail(score, df));
  }

  void rank(const Sample& sample, const Candidate& candidate, double threshold,
            Finding& finding) const override {
    const Model model = fit(OccupiedTable(sample));
    finding.tie = -model.statistic;
    Effort effort = effort_;
    double log_floor = -kInfinity;
    if (method_ == Method::automatic || method_ == Method::conditional) {
      finding.key = least_key(model.statistic, candidate.df);
      if (finding.key > threshold && !model.merged) return;
      // The screen has no fit, and so knows much less of a sparse table than this does.
      finding.key = std::max(finding.key, less_slack(envelope_log_tail(model)));
      if (model.merged)
        finding.key = std::min(finding.key, less_slack(envelope_log_tail(*model.merged)));
      if (finding.key > threshold) return;
      effort.log_threshold = std::min(threshold, 0.0);
      // With each stratum the p-value costs more, and lies further above the envelope.
      const double factor =
          std::min(static_cast<double>(model.strata.size()), independence::kFarOffFactor);
      if (finding.key > std::log(effort.largest_pvalue))
        log_floor = std::min(finding.key + std::log(factor), 0.0);
    }
    record(model, pvalue(model, method_, effort, log_floor), finding);
    finding.key = std::max(finding.key, finding.log_p);
  }

  void complete(const Sample& sample, Finding& finding) const override {
    measure(OccupiedTable(sample), finding);
  }

 private:
  double less_slack(double log_tail) const {
    return method_ == Method::chi2 ? log_tail : independence::less_slack(log_tail, effort_);
  }
};

}  // namespace

std::shared_ptr<scan::Tester> make_tester(Method method, Ranking ranking, const Effort& effort) {
  if (ranking == Ranking::pvalue) return std::make_shared<ByPValue>(method, effort);
  return std::make_shared<ByMeasure>(method, ranking == Ranking::distance, effort);
}

}  // namespace condep::interaction
