#pragma once
#include <algorithm>
#include <limits>

#include "scan/tester.hpp"

namespace condep {

// A test that the screen could not rule out.
struct Candidate {
  static constexpr float kUnscreened = std::numeric_limits<float>::infinity();
  static constexpr std::uint32_t kMaxDf = 16383;  // Fewer degrees of freedom are always safe.

  std::uint64_t id;
  float score = kUnscreened;
  std::uint32_t df = 1;
  float promise = kUnscreened;  // Candidates are tested in descending order of this.
};

// Says whether a score could reach the threshold. It remembers for each df where its answers
// turned, so that it seldom has to work out a tail. Use one for each thread.
class Gate {
 public:
  explicit Gate(const Tester& tester) : tester_(tester) {}

  // The threshold may only fall.
  void set_threshold(double threshold) {
    if (threshold == threshold_) return;
    threshold_ = threshold;
    for (Known& known : known_) known.enough = Candidate::kUnscreened;
  }

  [[nodiscard]] bool admits(float score, std::uint32_t df) {
    if (df >= known_.size()) known_.resize(df + 1);
    Known& known = known_[df];
    if (score <= known.too_low) return false;
    if (score >= known.enough) return true;
    const bool is_enough = tester_.least_key(score, df) <= threshold_;
    (is_enough ? known.enough : known.too_low) = score;
    return is_enough;
  }

 private:
  struct Known {
    float too_low = -Candidate::kUnscreened, enough = Candidate::kUnscreened;
  };
  const Tester& tester_;
  double threshold_ = Candidate::kUnscreened;
  std::vector<Known> known_;
};

}  // namespace condep
