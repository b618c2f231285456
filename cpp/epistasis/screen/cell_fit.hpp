// Likelihood ratios of a binary target, with the covariates' effects held as they are.
//
// Rows of one cell with nearly the same logit are merged, so a fit takes a tenth of a refit's time.
// Unlike the cells' sums, it sees how far a rare cell's own rows can go.
#pragma once
#include "epistasis/screen/row_sums.hpp"

namespace condep::epistasis {

class CellFit {
 public:
  explicit CellFit(const Target& target);

  // Returns those of the product and of the omnibus test. Both factors must have planes.
  [[nodiscard]] std::array<double, 2> ratios(const Factor& first, const Factor& second) const;

 private:
  struct Band {
    double odds;
    RowValues rows;  // 1, the target, and the logit less the band's.
  };

  std::vector<Band> bands_;
};

}  // namespace condep::epistasis
