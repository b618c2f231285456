#pragma once
#include <cstddef>
#include <cstdint>

#include "runtime/isa.hpp"

// A loop over lanes, which never depend on each other.
#if defined(__GNUC__) && !defined(__clang__)
#define CONDEP_EACH_LANE(lane) \
  _Pragma("GCC ivdep") CONDEP_LANE_LOOP for (std::size_t lane = 0; lane < kPartners; ++lane)
#else
#define CONDEP_EACH_LANE(lane) for (std::size_t lane = 0; lane < kPartners; ++lane)
#endif

namespace condep {

// A scan works on a block of this many sets at once. They differ only in their last column, the
// partner, and each has a vector lane. The columns that they share are the prefix.
inline constexpr std::size_t kPartners = 16;

// Cuts columns into blocks. Only the first may be short, since it has the fewest prefixes.
class Blocks {
 public:
  explicit Blocks(std::size_t n_columns)
      : n_blocks_((n_columns + kPartners - 1) / kPartners),
        n_unused_(n_blocks_ * kPartners - n_columns) {}

  [[nodiscard]] std::size_t size() const { return n_blocks_; }
  [[nodiscard]] std::size_t of(std::size_t column) const {
    return (column + n_unused_) / kPartners;
  }
  [[nodiscard]] std::size_t lane(std::size_t column) const {
    return (column + n_unused_) % kPartners;
  }
  [[nodiscard]] std::size_t first(std::size_t block) const {
    return block ? block * kPartners - n_unused_ : 0;
  }

 private:
  std::size_t n_blocks_, n_unused_;
};

template <class T>
struct alignas(64) PerPartner {
  T lanes[kPartners];

  CONDEP_INLINE T& operator[](std::size_t lane) { return lanes[lane]; }
  CONDEP_INLINE const T& operator[](std::size_t lane) const { return lanes[lane]; }
};

using LaneWords = PerPartner<std::uint32_t>;
using LaneFloats = PerPartner<float>;

}  // namespace condep
