#include "scan/screen.hpp"

#include "scan/panels.hpp"

namespace condep::scan {
namespace {

template <class Kind, class Partners>
Counter count_by(std::shared_ptr<const BitPlanes> planes, unsigned workers) {
  const auto partners = std::make_shared<const Partners>(*planes, workers);
  return [planes, partners, counter = Kind(*partners)](auto prefix, std::size_t block) mutable {
    return counter.count(prefix, block);
  };
}

}  // namespace

Counter make_counter(const SetColumns& columns, unsigned workers, Screen& screen) {
  if (!columns.weights.empty()) return {};
  RowGroups groups(columns.placed[0].n_rows, columns.given, columns.target);
  if (!BitPlanes::suit(columns.placed, groups)) return {};
  for (const Column& column : columns.placed) screen.covers.push_back(BitPlanes::holds(column));
  const auto planes = std::make_shared<const BitPlanes>(columns.placed, std::move(groups), workers);
  screen.goes_by_prefix = columns.set_size == 2 && Panels::suit(*planes);
  return screen.goes_by_prefix ? count_by<PanelCounter, Panels>(planes, workers)
                               : count_by<LaneCounter, BlockPlanes>(planes, workers);
}

}  // namespace condep::scan
