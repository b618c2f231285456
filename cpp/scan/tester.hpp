#pragma once
#include <array>

#include "montecarlo/pvalue.hpp"
#include "numerics/special.hpp"
#include "scan/screen.hpp"

namespace condep::scan {

// A test that the screen could not rule out, with what the screen said of it.
struct Candidate {
  static constexpr float kUnscreened = std::numeric_limits<float>::infinity();

  std::uint64_t id;
  float score = kUnscreened;
  float df = 1, shift = 0;
  float priority = kUnscreened;  // Candidates are tested in descending order of this.
};

// One row of a scan's table. Rows are ordered by key, tie and id, the smallest first.
struct Finding {
  std::uint64_t id = 0;
  double key = -kInfinity, tie = 0;
  Count n = 0, n_informative = 0;
  double statistic = 0, df = 0, log_p = 0;
  Route route = routes::kUntestable;
  std::uint64_t n_resamples = 0;
  double spread = kInfinity;        // Of the draws, where p is 1.
  std::array<double, 8> details{};  // The tester's own columns. Lengthen it if one needs more.

  void record(const PValue& pvalue) {
    log_p = pvalue.log_p, route = pvalue.route, n_resamples = pvalue.n_resamples;
    if (log_p > -1e-9 && !pvalue.draws.empty())
      spread = std::ranges::max(pvalue.draws) - std::ranges::min(pvalue.draws);
  }
};

// All that a scan knows of a statistic. It runs one test at a time, with the code and the seed of a
// single test. Threads share it.
class Tester {
 public:
  struct Traits {
    std::vector<const char*> detail_names;
    bool has_target = false;  // Its samples test a pair, and then the target.
    bool ranking_resamples = false, completion_resamples = false;  // Which of the two is slow.
  };

  Tester(Traits own, const Effort& effort) : traits(std::move(own)), effort_(effort) {
    effort_.workers = 1;
  }
  virtual ~Tester() = default;

  // The screen may view the columns' codes, but not the lists of them.
  [[nodiscard]] virtual Screen screen(const SetColumns&, unsigned /*workers*/) const { return {}; }
  // The least key that a test can have with this score and df from the screen.
  [[nodiscard]] virtual double least_key(double score, double /*df*/) const { return -score; }

  // Sets the key and the tie. The key is at least what the screen would say of the exact statistic,
  // so that no test that it rules out could have been kept. It may stop once that passes the
  // threshold.
  virtual void rank(const Sample& sample, const Candidate& candidate, double threshold,
                    Finding& finding) const = 0;
  // Sets what only the rows that are kept need.
  virtual void complete(const Sample&, Finding&) const {}

  const Traits traits;

 protected:
  Effort effort_;
};

}  // namespace condep::scan
