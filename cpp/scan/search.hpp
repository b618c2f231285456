#pragma once
#include "scan/family.hpp"

namespace condep::scan {

struct SearchOptions {
  std::uint64_t share = 0, n_shares = 1;  // Runs every n-th task.
  std::size_t top = 1;
  double threshold = 0;  // Findings with a larger key are known not to be needed.
  unsigned workers = 1;
  // Called now and then on the calling thread, with the share of the time that has passed, times
  // an even share of all tests, rounded up.
  std::function<void(std::uint64_t)> report;
};

// The `top` findings with the smallest keys, in order.
//
// A test's key is at least every bound that could rule it out, and depends on that test alone. So
// the answer is the same however the tasks are shared, and in whatever order they run.
[[nodiscard]] std::vector<Finding> search(const Family& family, const Tester& tester,
                                          const SearchOptions& options);

}  // namespace condep::scan
