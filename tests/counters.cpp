// Checks the scans' two counters against counting row by row, on each instruction set. It needs no
// Python, so .ci/counters can run it for another processor.
#include <cstdio>

#include "runtime/random.hpp"
#include "scan/panels.hpp"

using namespace condep;
using namespace condep::scan;

namespace {

struct Shape {
  std::size_t n_rows, n_columns;
  std::uint32_t most_levels, n_groups;
};

// Any level may be the commonest, and so may the missing values.
Column draw_column(std::vector<std::uint8_t>& codes, std::uint32_t n_levels, bool has_missing,
                   Random& random) {
  const std::uint32_t n_codes = n_levels + has_missing, usual = random.below(n_codes);
  const double share = random.uniform() * random.uniform();
  for (auto& code : codes)
    code = static_cast<std::uint8_t>(random.uniform() < share ? random.below(n_codes) : usual);
  return {codes.data(), codes.size(), n_levels, has_missing};
}

bool agrees(const LaneTables& tables, std::size_t lane, const Column& x, const Column& y) {
  const std::size_t n_groups = tables.groups.n_groups(), width = tables.axes[1].n_levels;
  std::vector<std::uint32_t> plain(tables.cells.size() * n_groups);
  for (std::size_t row = 0; row < x.n_rows; ++row) {
    const std::size_t group = tables.groups.group_of_row[row];
    if (x[row] < x.n_levels && y[row] < y.n_levels && group < n_groups)
      ++plain[(x[row] * width + y[row]) * n_groups + group];
  }
  for (std::size_t i = 0; i < plain.size(); ++i)
    if (tables.counts[tables.cells[i / n_groups] + i % n_groups][lane] != plain[i]) return false;
  return true;
}

// Returns how many tables were checked, or 0 if one is wrong.
std::size_t check(const Shape& shape, Random& random) {
  std::vector codes(shape.n_columns + 1, std::vector<std::uint8_t>(shape.n_rows));
  std::vector<Column> columns;
  for (std::size_t c = 0; c < shape.n_columns; ++c)
    columns.push_back(
        draw_column(codes[c], 1 + random.below(shape.most_levels), random.below(2), random));
  const Column target = draw_column(codes.back(), shape.n_groups, true, random);
  codes.back()[0] = 0;
  const BitPlanes planes(columns, RowGroups(shape.n_rows, {}, &target), 1);
  const BlockPlanes blocks(planes, 1);
  const Panels panels(planes, 1);
  LaneCounter by_block(blocks);
  PanelCounter by_panel(panels);
  std::size_t n_checked = 0;
  for (std::size_t left = 3'000'000 / (shape.n_rows + 2000); left > 0; --left) {
    const std::uint32_t x[] = {random.below(static_cast<std::uint32_t>(shape.n_columns))};
    for (int repeat = 0; repeat < 3; ++repeat) {
      const std::size_t y = random.below(static_cast<std::uint32_t>(shape.n_columns));
      const std::size_t block = planes.blocks().of(y), lane = planes.blocks().lane(y);
      for (const LaneTables* tables : {by_block.count(x, block), by_panel.count(x, block)}) {
        if (tables && !agrees(*tables, lane, columns[x[0]], columns[y])) return 0;
        n_checked += tables != nullptr;
      }
    }
  }
  return n_checked;
}

}  // namespace

int main() {
  constexpr Shape kShapes[] = {{1, 20, 2, 1},     {33, 256, 1, 2},    {64, 257, 3, 2},
                               {300, 600, 5, 7},  {700, 300, 2, 1},   {4000, 530, 3, 2},
                               {9000, 40, 12, 3}, {30'000, 40, 2, 1}, {400'000, 17, 2, 1}};
  for (const std::string& isa : supported_isas()) {
    select_isa(isa);
    Random random(0);
    std::size_t total = 0;
    for (const Shape& shape : kShapes) {
      const std::size_t n_checked = check(shape, random);
      if (n_checked == 0) {
        std::printf("%s: a table of %zu rows is wrong.\n", isa.c_str(), shape.n_rows);
        return 1;
      }
      total += n_checked;
    }
    std::printf("%s: %zu tables agree.\n", isa.c_str(), total);
  }
}
