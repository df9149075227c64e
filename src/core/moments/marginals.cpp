#include "core/moments/marginals.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace demefit::moments {

std::size_t cell_count(const Marginal& marginal) {
  std::size_t cells = 1;
  for (const int copies : marginal) cells *= copies + std::size_t{1};
  return cells;
}

std::size_t cell_count(const Marginals& marginals) {
  std::size_t cells = 0;
  for (const Marginal& marginal : marginals) cells += cell_count(marginal);
  return cells;
}

double sum_cells(const double* cells, std::size_t count) {
  // Four sums side by side, since each addition must wait for the last.
  double sums[4] = {};
  std::size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    for (std::size_t lane = 0; lane < 4; ++lane) sums[lane] += cells[i + lane];
  }
  return std::accumulate(cells + i, cells + count, (sums[0] + sums[1]) + (sums[2] + sums[3]));
}

double floor_cells(double* cells, std::size_t count) {
  const double total = sum_cells(cells, count);
  const double floor = kCellFloor * std::abs(total);
  std::transform(cells, cells + count, cells, [&](double cell) { return std::max(cell, floor); });
  return total;
}

}  // namespace demefit::moments
