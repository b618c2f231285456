// Rounds of two steps. The screen gathers candidates until there are plenty. These are then tested
// in waves, the most promising first, so that the threshold soon falls and rules out the rest.
#include "scan/search.hpp"

#include <atomic>
#include <tuple>

#include "runtime/parallel.hpp"

namespace condep {
namespace {

constexpr std::size_t kFewestCandidates = 1 << 15, kMostCandidates = 1 << 20;

bool is_stronger(const Finding& a, const Finding& b) {
  return std::tie(a.key, a.tie, a.id) < std::tie(b.key, b.tie, b.id);
}

class Search {
 public:
  Search(const Family& family, const Tester& tester, const SearchOptions& options)
      : family_(family),
        tester_(tester),
        options_(options),
        threshold_(options.threshold),
        gate_(tester) {
    if (options.share < family.n_tasks())
      n_tasks_ = (family.n_tasks() - options.share - 1) / options.n_shares + 1;
    const double n_tests =
        static_cast<double>(family.n_tests()) / static_cast<double>(options.n_shares);
    const unsigned n_screens = useful_workers(options.workers, n_tests * (5 + rows() / 500));
    for (unsigned i = 0; i < n_screens; ++i)
      screens_.push_back({family.make_screen(), Gate(tester), {}});
  }

  std::vector<Finding> run() {
    while (next_task_ < n_tasks_) {
      gather();
      settle();
    }
    std::ranges::sort(kept_, is_stronger);
    const bool finds_pvalues = !tester_.ranks_by_pvalue() && is_slow();
    for_each(kept_, finds_pvalues,
             [&](Finding& finding, const Sample& sample) { tester_.complete(sample, finding); });
    return std::move(kept_);
  }

 private:
  struct alignas(64) Worker {
    Family::Screen screen;
    Gate gate;
    std::vector<Candidate> found;
  };

  double rows() const { return static_cast<double>(family_.n_rows()); }
  bool is_slow() const { return tester_.options().method != ScanMethod::chi2; }

  void advance(std::uint64_t n_tests, unsigned worker) {
    const std::uint64_t settled =
        n_settled_.fetch_add(n_tests, std::memory_order_relaxed) + n_tests;
    if (worker == 0 && options_.report) options_.report(settled);
  }

  void gather() {
    const std::size_t plenty = std::clamp(32 * std::min(options_.top, kMostCandidates),
                                          kFewestCandidates, kMostCandidates);
    std::atomic<std::size_t> n_found{0};
    const auto n_screens = static_cast<unsigned>(screens_.size());
    parallel_for(n_screens, n_screens, [&](std::size_t index, unsigned worker) {
      auto& [screen, gate, found] = screens_[index];
      gate.set_threshold(threshold_);
      while (n_found < plenty) {
        const std::uint64_t task = next_task_++;
        if (task >= n_tasks_) break;
        checkpoint();
        const std::size_t before = found.size();
        const std::uint64_t n_tests =
            screen(options_.share + task * options_.n_shares, gate, found);
        n_found += found.size() - before;
        advance(n_tests - (found.size() - before), worker);
      }
    });
    std::swap(candidates_, screens_[0].found);
    for (Worker& worker : screens_) {
      candidates_.insert(candidates_.end(), worker.found.begin(), worker.found.end());
      worker.found.clear();
    }
  }

  void settle() {
    const bool is_costly = tester_.ranks_by_pvalue() && is_slow();
    const std::size_t fewest =
        std::max<std::size_t>(options_.top / 4, is_costly ? 2 * options_.workers : 16);
    std::vector<Finding> wave;
    for (std::size_t n_tested = 0; !candidates_.empty(); n_tested += wave.size()) {
      const std::size_t size = std::min(
          candidates_.size(), std::max({options_.top - kept_.size(), fewest, n_tested / 2}));
      const auto best = candidates_.end() - static_cast<std::ptrdiff_t>(size);
      std::ranges::nth_element(candidates_, best, {}, &Candidate::promise);
      wave.assign(size, {});
      for (std::size_t i = 0; i < size; ++i) wave[i].id = best[static_cast<std::ptrdiff_t>(i)].id;
      for_each(
          wave, is_costly,
          [&](Finding& finding, const Sample& sample) {
            const Candidate& candidate = best[&finding - wave.data()];
            tester_.rank(sample, candidate.df, threshold_, finding);
          },
          1);
      candidates_.erase(best, candidates_.end());
      keep(wave);
      gate_.set_threshold(threshold_);
      advance(std::erase_if(candidates_,
                            [&](const Candidate& c) { return !gate_.admits(c.score, c.df); }),
              0);
    }
  }

  void keep(const std::vector<Finding>& wave) {
    for (const Finding& finding : wave)
      if (finding.key <= threshold_) kept_.push_back(finding);
    if (kept_.size() < options_.top) return;
    const auto last = kept_.begin() + static_cast<std::ptrdiff_t>(options_.top - 1);
    std::ranges::nth_element(kept_, last, is_stronger);
    threshold_ = last->key;
    kept_.resize(options_.top);
  }

  // Cheap tests go in batches, so that many threads do not contend for the counters.
  template <class Action>
  void for_each(std::vector<Finding>& findings, bool is_costly, const Action& action,
                std::uint64_t n_settled_by_each = 0) {
    const double cost = (is_costly ? 1e5 : 1e3) + rows() / 2;
    const unsigned workers =
        useful_workers(options_.workers, cost * static_cast<double>(findings.size()));
    const auto batch = static_cast<std::size_t>(1 + 3e4 / cost);
    parallel_for(
        (findings.size() + batch - 1) / batch, workers, [&](std::size_t task, unsigned worker) {
          std::vector<Column> columns;
          const std::size_t first = task * batch, last = std::min(first + batch, findings.size());
          for (std::size_t i = first; i < last; ++i)
            action(findings[i], family_.sample(findings[i].id, columns));
          advance(n_settled_by_each * (last - first), worker);
        });
  }

  const Family& family_;
  const Tester& tester_;
  const SearchOptions& options_;
  double threshold_;
  Gate gate_;
  std::uint64_t n_tasks_ = 0;
  std::vector<Worker> screens_;
  std::vector<Candidate> candidates_;
  std::vector<Finding> kept_;
  alignas(64) std::atomic<std::uint64_t> next_task_{0}, n_settled_{0};
};

}  // namespace

std::vector<Finding> search(const Family& family, const Tester& tester,
                            const SearchOptions& options) {
  return Search(family, tester, options).run();
}

}  // namespace condep
