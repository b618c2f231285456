#include "independence/envelope.hpp"

#include <algorithm>

#include "numerics/special.hpp"

namespace condep::independence {

double less_slack(double log_tail, const Effort& effort) {
  const double least = log_tail - kScreenSlack;
  return least > std::log(effort.largest_pvalue) ? log_tail : least;
}

Envelope::Envelope(const Margins& margins) {
  std::vector<double> cells;
  for (std::size_t s = 0; s < margins.n_strata(); ++s) {
    const Stratum stratum = margins[s];
    const auto size = static_cast<double>(stratum.size());
    cells.resize(static_cast<std::size_t>(stratum.n_cells()));
    cells[0] = size;
    for (std::size_t j = 0, n_before = 1; j < stratum.n_variables(); ++j) {
      const auto margin = stratum.margin(j);
      for (std::size_t level = margin.size(); level-- > 0;) {
        const double share = static_cast<double>(margin[level]) / size;
        for (std::size_t cell = 0; cell < n_before; ++cell)
          cells[level * n_before + cell] = cells[cell] * share;
      }
      n_before *= margin.size();
    }
    double own_df = 0, own_shift = 0, own_smooth = 0;
    const auto add = [&](double mean, double times) {
      add_to_envelope(mean, times, own_df, own_shift);
      own_smooth += times * mean * mean / (mean * mean + 1);
    };
    for (const double mean : cells) add(mean, 1);
    for (const Count count : stratum.all_margins()) add(static_cast<double>(count), -1);
    add(size, static_cast<double>(stratum.n_variables() - 1));
    df += std::max(own_df, 0.0), shift += std::max(own_shift, 0.0);
    smooth_df += std::max(own_smooth, 0.0);
  }
}

double Envelope::log_tail(double statistic) const {
  return chi2_log_tail(statistic - std::max(shift - std::max(1 - df, 0.0), 0.0), std::max(df, 1.0));
}

}  // namespace condep::independence
