#pragma once
#include <functional>
#include <optional>

#include "pooled/table.hpp"

namespace condep::pooled {

// The chance of a pooled table whose excess counts are extreme, summed over all tables with the
// strata's margins. Nothing if those may be too many.
[[nodiscard]] std::optional<double> listed_tail(
    const Pair& pair, double most_tables,
    const std::function<bool(std::span<const double>)>& is_extreme);

}  // namespace condep::pooled
