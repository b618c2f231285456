#pragma once
#include <cstdint>
#include <optional>

#include "interaction/fit/fit.hpp"
#include "montecarlo/distribution.hpp"
#include "runtime/lanes.hpp"

namespace condep::interaction {

// About the number of tables in the fibre.
[[nodiscard]] double estimated_size(const FittedCube& cube);

// The fibre of a cube is the set of tables with its two-way margins. They share its fit, so their
// G needs no other, and without interaction each has a probability in proportion to 1 / Π N!.
//
// A table is one slab, of columns by layers, for each row. A row's own margins say which slabs it
// can have, and the slabs must add up to the third margin, which so fixes that of the last row.
// This reuses its memory from one cube to the next.
class Fibre {
 public:
  // The G of each table, with probabilities up to a factor and in no order. Nothing if that takes
  // over about `most_steps`, of which a table takes one.
  [[nodiscard]] std::optional<std::vector<Atom>> list(const FittedCube& cube, double most_steps);

  // Writes log E exp(s G / 2) at each tilt s, the first of which must be 0. Tables whose first rows
  // add up alike are summed together, so this reaches far more of them in as many steps.
  bool log_mgf(const FittedCube& cube, const LaneFloats& tilts, double most_steps, double* values);

 private:
  // One slab, or the sum of several. `counts` packs them, with a field of bits for each cell.
  struct Slab {
    std::uint64_t counts;
    Atom atom;
  };
  struct Field {
    Count left;  // What the last row has if all the others have their least.
    Count most;
    unsigned shift;
    std::uint64_t mask;
  };

  bool list_slabs(const FittedCube& cube, double most_steps);
  [[nodiscard]] double open_row(std::size_t row);
  bool fill(std::size_t place, Atom sum);
  bool pack();
  [[nodiscard]] Atom term(std::size_t cell, Count count) const;
  [[nodiscard]] std::optional<Atom> last_slab(std::uint64_t room) const;
  [[nodiscard]] std::span<const Slab> slabs_of(std::size_t i) const {
    return std::span(slabs_).subspan(starts_[i], starts_[i + 1] - starts_[i]);
  }
  [[nodiscard]] bool fits(std::uint64_t room) const { return (room & guards_) == guards_; }
  bool extend(std::size_t i, Slab sum, std::vector<Atom>& tables);
  void weigh(std::span<const Slab> slabs, const LaneFloats& tilts, double* log_factors);

  const FittedCube* cube_ = nullptr;
  std::size_t width_ = 0, first_cell_ = 0;  // Of a slab, and of the open row.
  double steps_left_ = 0;
  std::uint64_t room_ = 0, guards_ = 0;  // A field's top bit is lost if too much is taken from it.
  std::vector<double> log_fitted_;
  std::vector<std::pair<double, std::size_t>> rows_;  // By their estimated numbers of slabs.
  std::vector<std::size_t> starts_;
  std::vector<Count> margin_, in_column_, in_layer_, open_, counts_, least_;
  std::vector<Field> fields_;
  std::vector<Slab> slabs_, ends_;
  std::vector<std::uint64_t> rooms_, next_rooms_;
  std::vector<std::uint32_t> places_;
  std::vector<LaneFloats> weights_, sums_, next_sums_;
};

}  // namespace condep::interaction
