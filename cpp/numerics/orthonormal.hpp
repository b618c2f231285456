#pragma once
#include <span>
#include <vector>

namespace condep::inline numerics {

// Makes independent columns orthonormal in their order, and returns the norm of what the earlier
// ones left of each.
std::vector<double> orthonormalise(std::span<double> columns, std::size_t n_rows);

}  // namespace condep::inline numerics
