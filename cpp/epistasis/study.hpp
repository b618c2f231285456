#pragma once
#include <memory>

#include "epistasis/factor.hpp"

namespace condep::epistasis {

// What the tests of all pairs of some columns share. No test changes it, so threads may share it.
struct Study {
  std::unique_ptr<const Target> target;
  std::vector<std::unique_ptr<Factor>> factors;
};

}  // namespace condep::epistasis
