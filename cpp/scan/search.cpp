// Rounds of two steps. The screen gathers candidates until there are plenty. These are then tested
// in waves, the strongest first, so that the threshold soon falls and rules out the rest.
#include "scan/search.hpp"

#include <atomic>
#include <tuple>

#include "runtime/parallel.hpp"
#include "scan/forecast.hpp"

namespace condep::scan {
namespace {

constexpr std::size_t kFewestCandidates = 1 << 15, kMostCandidates = 1 << 20;
constexpr std::size_t kLikelyPerRow = 8;  // Candidates that are tested, for each row of the table.

bool is_stronger(const Finding& a, const Finding& b) {
  return std::tie(a.key, a.tie, a.id) < std::tie(b.key, b.tie, b.id);
}

// Millions of findings take seconds, so this looks for Ctrl-C as it goes.
void sort_findings(std::vector<Finding>& findings) {
  std::size_t n_compared = 0;
  std::ranges::sort(findings, [&](const Finding& a, const Finding& b) {
    if (++n_compared % (1 << 16) == 0) checkpoint();
    return is_stronger(a, b);
  });
}

class Search {
 public:
  Search(const Family& family, const Tester& tester, const SearchOptions& options)
      : family_(family),
        tester_(tester),
        options_(options),
        threshold_(options.threshold),
        critical_(tester),
        forecast_(1e-9 * cost(is_costly())) {
    if (options.share < family.n_tasks())
      n_tasks_ = (family.n_tasks() - options.share - 1) / options.n_shares + 1;
    const double n_tests =
        static_cast<double>(family.n_tests()) / static_cast<double>(options.n_shares);
    const unsigned n_workers = useful_workers(options.workers, n_tests * (5 + rows() / 500));
    for (unsigned i = 0; i < n_workers; ++i)
      workers_.push_back({family.make_gatherer(), CriticalValues(tester), {}});
  }

  std::vector<Finding> run() {
    while (next_task_ < n_tasks_) {
      gather();
      settle();
    }
    sort_findings(kept_);
    forecast_.enter(Forecast::kCompleting);
    for_each(kept_, tester_.traits.completion_resamples, n_completed_,
             [&](std::size_t i, const Sample& sample) { tester_.complete(sample, kept_[i]); });
    if (options_.report) options_.report(n_due());
    return std::move(kept_);
  }

 private:
  struct alignas(64) Worker {
    Family::Gatherer screen;
    CriticalValues critical;
    std::vector<Candidate> found;
  };

  double rows() const { return static_cast<double>(family_.n_rows()); }
  bool is_costly() const { return tester_.traits.ranking_resamples; }
  double cost(bool resamples) const { return (resamples ? 1e5 : 1e3) + rows() / 4; }
  std::uint64_t n_due() const { return (family_.n_tests() - 1) / options_.n_shares + 1; }

  // Each round tests about `top` candidates in vain, so costly tests get fewer and longer rounds.
  std::size_t plenty() const {
    if (is_costly()) return kMostCandidates;
    return std::clamp(32 * std::min(options_.top, kMostCandidates), kFewestCandidates,
                      kMostCandidates);
  }

  // Waves grow, so that there are few even where the threshold rules out little.
  std::size_t wave_size(std::size_t n_known, std::size_t n_tested) const {
    const std::size_t fewest = is_costly() ? 2 * options_.workers : 16;
    const std::size_t n_wanted = options_.top - std::min(n_known, options_.top);
    return std::max({n_wanted, options_.top / 4, fewest, n_tested / 2});
  }

  // Until the table is full, the threshold says nothing of how many candidates it will rule out.
  std::size_t n_likely(std::size_t n_candidates) const {
    return kept_.size() < options_.top && rules_out_ && options_.top < n_candidates / kLikelyPerRow
               ? kLikelyPerRow * options_.top
               : n_candidates;
  }

  void report(unsigned worker) {
    if (worker != 0 || !options_.report) return;
    const auto counts = [](std::uint64_t done, std::uint64_t due) {
      return Forecast::Counts{static_cast<double>(done), static_cast<double>(std::max(done, due))};
    };
    // A share's true size is known only once it has been screened.
    const double share =
        forecast_.share(counts(n_screened_, next_task_ < n_tasks_ ? n_due() : 0),
                        counts(n_tested_, n_before_wave_ + n_likely(n_waiting_)),
                        counts(n_completed_, std::min<std::uint64_t>(options_.top, n_due())));
    options_.report(static_cast<std::uint64_t>(share * static_cast<double>(n_due())));
  }

  void gather() {
    forecast_.enter(Forecast::kScreening);
    const auto n_workers = static_cast<unsigned>(workers_.size());
    parallel_for(n_workers, n_workers, [&](std::size_t index, unsigned worker) {
      auto& [screen, critical, found] = workers_[index];
      critical.set_threshold(threshold_);
      while (n_waiting_ < plenty()) {
        const std::uint64_t task = next_task_++;
        if (task >= n_tasks_) break;
        checkpoint();
        const std::size_t before = found.size();
        n_screened_ += screen(options_.share + task * options_.n_shares, critical, found);
        n_waiting_ += found.size() - before;
        if (!rules_out_ && found.size() > before && found.back().score != Candidate::kUnscreened)
          rules_out_ = true;
        report(worker);
      }
    });
    std::swap(candidates_, workers_[0].found);
    for (Worker& worker : workers_) {
      candidates_.insert(candidates_.end(), worker.found.begin(), worker.found.end());
      worker.found.clear();
    }
  }

  void settle() {
    forecast_.enter(Forecast::kTesting);
    std::vector<Finding> wave;
    for (std::size_t n_tested = 0; !candidates_.empty(); n_tested += wave.size()) {
      const std::size_t size = std::min(candidates_.size(), wave_size(kept_.size(), n_tested));
      const auto best = std::span(candidates_).last(size);
      std::ranges::nth_element(candidates_, candidates_.end() - std::ssize(best), {},
                               &Candidate::priority);
      wave.assign(size, {});
      for (std::size_t i = 0; i < size; ++i) wave[i].id = best[i].id;
      for_each(wave, is_costly(), n_tested_, [&](std::size_t i, const Sample& sample) {
        tester_.rank(sample, best[i], threshold_, wave[i]);
      });
      candidates_.resize(candidates_.size() - size);
      keep(wave);
      critical_.set_threshold(threshold_);
      std::erase_if(candidates_,
                    [&](const Candidate& c) { return !critical_.may_reach(c.score, c.df); });
      n_before_wave_ = n_tested_, n_waiting_ = candidates_.size();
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

  // Runs action(i, sample) for each finding, and counts them in `n_done`.
  template <class Action>
  void for_each(const std::vector<Finding>& findings, bool resamples,
                std::atomic<std::uint64_t>& n_done, const Action& action) {
    const double each = cost(resamples);
    const unsigned workers =
        useful_workers(options_.workers, each * static_cast<double>(findings.size()));
    const auto run = [&](std::size_t first, std::size_t last, unsigned worker) {
      std::vector<Column> columns;
      for (auto i = first; i < last; ++i) action(i, family_.sample(findings[i].id, columns));
      n_done += last - first;
      report(worker);
    };
    parallel_batches(findings.size(), batch_size(each), workers, run);
  }

  const Family& family_;
  const Tester& tester_;
  const SearchOptions& options_;
  double threshold_;
  CriticalValues critical_;
  Forecast forecast_;
  std::uint64_t n_tasks_ = 0, n_before_wave_ = 0;
  std::vector<Worker> workers_;
  std::vector<Candidate> candidates_;
  std::vector<Finding> kept_;
  alignas(64) std::atomic<std::uint64_t> next_task_{0}, n_screened_{0}, n_tested_{0},
      n_completed_{0};
  std::atomic<std::size_t> n_waiting_{0};  // The candidates, with those of the present wave.
  std::atomic<bool> rules_out_{false};     // Whether there is a screen.
};

}  // namespace

std::vector<Finding> search(const Family& family, const Tester& tester,
                            const SearchOptions& options) {
  return Search(family, tester, options).run();
}

}  // namespace condep::scan
