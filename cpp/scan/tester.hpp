#pragma once
#include <memory>

#include "nulls/pvalue.hpp"
#include "scan/scores.hpp"

namespace condep {

// One row of a scan's table. Rows are ordered by key, tie and id, the smallest first.
struct Finding {
  std::uint64_t id = 0;
  double key = 0, tie = 0;
  double leeway = 0;  // How far the key may still rise. It is positive after a rough look.
  Count n = 0;
  double statistic = 0, df = 0, log_p = 0;
  Route route = Route::untestable;
  std::uint32_t weakest = 0;  // Among the tested columns.
  double weakest_cmi = 0, information = 0, distance = 0;
};

enum class ScanMethod { automatic, chi2, resampling };

struct TestOptions {
  Score score;
  ScanMethod method;
  std::uint64_t n_resamples, seed;
};

// Runs one test of a scan, with the code and the seed of a single test. Threads may share it.
class Tester {
 public:
  explicit Tester(const TestOptions& options) : options_(options) {}
  virtual ~Tester() = default;

  [[nodiscard]] const TestOptions& options() const { return options_; }
  [[nodiscard]] bool ranks_by_pvalue() const {
    return options_.score == Score::independence || options_.score == Score::interaction;
  }
  // A fixed number of resamples is drawn for every test.
  [[nodiscard]] bool allows_screen() const {
    return !ranks_by_pvalue() || options_.method != ScanMethod::resampling;
  }
  // The least key that a test can have with this score and df from the screen.
  [[nodiscard]] double least_key(double score, double df) const;

  // Sets the key and the tie. The key is at least least_key(G, screen_df), so that the screen can
  // never rule out a test that would have been kept. It may stop once that exceeds the threshold.
  virtual void rank(const Sample& sample, double screen_df, double threshold,
                    Finding& finding) const = 0;
  // Settles the key of a finding that has leeway, within that leeway.
  virtual void refine(const Sample&, Finding&) const {}
  // Sets what only the rows that are kept need.
  virtual void complete(const Sample& sample, Finding& finding) const = 0;

 protected:
  TestOptions options_;
};

// The given columns of a sample are strata. An interaction's third tested column is its target.
[[nodiscard]] std::unique_ptr<Tester> make_tester(const TestOptions& options);

}  // namespace condep
