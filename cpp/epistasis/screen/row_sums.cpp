#include "epistasis/screen/row_sums.hpp"

namespace condep::epistasis {

FourByCodes RowValues::sum(const Factor& first, const Factor& second) const {
  FourByCodes found;
  vectorised([&]() CONDEP_KERNEL {
    constexpr std::size_t kCopies = 4;  // So that neighbours in one cell need not wait.
    const auto* a = static_cast<const std::uint8_t*>(first.classes().codes);
    const auto* b = static_cast<const std::uint8_t*>(second.classes().codes);
    const std::uint32_t* row = rows.data();
    const Four* own = values.data();
    const std::size_t n = rows.size();
    Four sums[kCopies][kCodes * kCodes] = {};
    const auto add = [](Four& total, const Four& more) CONDEP_KERNEL {
      double added[4];
      for (std::size_t k = 0; k < 4; ++k) added[k] = total.at[k] + more.at[k];
      for (std::size_t k = 0; k < 4; ++k) total.at[k] = added[k];
    };
    const auto cell = [=](std::size_t i) CONDEP_KERNEL { return a[row[i]] * kCodes + b[row[i]]; };
    std::size_t i = 0;
    for (; i + kCopies <= n; i += kCopies)
      for (std::size_t copy = 0; copy < kCopies; ++copy)
        add(sums[copy][cell(i + copy)], own[i + copy]);
    for (; i < n; ++i) add(sums[0][cell(i)], own[i]);
    for (std::size_t c = 0; c < kCodes * kCodes; ++c) {
      for (std::size_t copy = 1; copy < kCopies; ++copy) add(sums[0][c], sums[copy][c]);
      found[c / kCodes][c % kCodes] = sums[0][c];
    }
  });
  return found;
}

}  // namespace condep::epistasis
