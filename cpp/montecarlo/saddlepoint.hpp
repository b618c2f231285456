#pragma once
#include <optional>

#include "montecarlo/tilted_cells.hpp"

namespace condep::inline montecarlo {

// K(s) = log E exp(s G / 2), at the nodes of a TiltNodes.
class GeneratingFunction {
 public:
  struct Value {
    double log_mgf = 0;
    double correction = 0;  // The part of it that is the last term of Laplace's expansion.
  };

  virtual ~GeneratingFunction() = default;
  // Makes the four nodes from `first` on known. False if it cannot.
  virtual bool prepare(std::size_t first) = 0;
  [[nodiscard]] virtual Value at(std::size_t node) const = 0;
};

struct Saddle {
  double log_p;         // Of G or more. On a lattice, about half of the step at G counts.
  double log_chernoff;  // It holds also where the nodes end before the saddlepoint.
  double tilt;
  double doubt;      // The size of Laplace's correction there.
  double tilted_df;  // The df of a χ² that has G's variance at that tilt.
  bool is_found;     // Whether the tilt moves the mean to G, so that log_p means anything.
};

// The nodes for a G of about so many df. They last until this thread asks again.
[[nodiscard]] const TiltNodes& nodes_for(double df);

// `df` need only be rough: it says where to look first.
[[nodiscard]] std::optional<Saddle> find_saddle(GeneratingFunction& function,
                                                const TiltNodes& nodes, double statistic,
                                                double df);

}  // namespace condep::inline montecarlo
