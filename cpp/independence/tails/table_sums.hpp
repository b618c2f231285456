#pragma once
#include <array>

#include "montecarlo/tilted_cells.hpp"
#include "tables/margins.hpp"

namespace condep::independence {

// Sums Π w(N) over all the tables of a small stratum, at several neighbouring nodes at once.
// It reuses its memory from one stratum to the next.
class TableSums {
 public:
  static constexpr std::size_t kWidth = 8;
  struct alignas(64) Lanes : std::array<double, kWidth> {};

  TableSums(const TiltNodes& nodes, std::size_t first_node) : nodes_(nodes), first_(first_node) {}

  // Writes log E exp(s G / 2) at each node, unless that takes over about `most_steps`.
  bool log_mgf(const Stratum& stratum, double most_steps, Lanes& values);

 private:
  using Counts = std::vector<Count>;
  // A way to share rows among the levels of the last variable.
  struct Share {
    Lanes weight;
    std::uint64_t counts;  // A field of bits for each level.
    std::size_t index;     // The same without the commonest level, as a place in a dense array.
  };

  bool split(std::size_t variable, std::size_t cell, std::size_t level, Count left);
  bool add_last(const Counts& cells);
  void list_shares(Count size);
  [[nodiscard]] double n_shares(Count size) const;

  const TiltNodes& nodes_;
  std::size_t first_;
  double steps_left_ = 0;
  Lanes total_{};
  std::vector<std::span<const Count>> margins_;
  std::vector<Counts> cells_, urns_;  // For each variable.
  Counts sorted_;
  std::vector<std::size_t> strides_;
  std::vector<std::uint32_t> places_;
  std::vector<Share> shares_, states_, next_;
};

}  // namespace condep::independence
