#pragma once
#include "scan/screen.hpp"

namespace condep::interaction {

// The mutual information of pairs of columns with a target, for one column with all at a time.
class JointInformation {
 public:
  // No value may be missing. The columns' codes must outlive it.
  JointInformation(std::span<const Column> columns, const Column& target, unsigned workers);

  [[nodiscard]] std::size_t n_columns() const { return columns_.size(); }
  // I(X, partner; target) in nats, for each column X. Threads must take turns.
  [[nodiscard]] std::vector<double> with(std::uint32_t partner, unsigned workers) const;

 private:
  // n I(column; target | given), which for the target itself is n H(target | given).
  [[nodiscard]] double information(const Column& column, const Column* given) const;

  std::vector<Column> columns_;
  Column target_;
  std::shared_ptr<std::vector<double>> entropies_;  // n H(target | X, partner), in whole blocks.
  scan::Screen screen_;
};

}  // namespace condep::interaction
