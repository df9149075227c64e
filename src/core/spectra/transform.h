// Linear maps between spectra. Cells are stored with the first population varying fastest, and a
// stack is several spectra of one shape, one after another.
#pragma once

#include <cstddef>
#include <vector>

namespace demefit::spectra {

// The sample size plus one, for each population.
using Shape = std::vector<std::size_t>;

std::size_t cell_count(const Shape& shape);

// to[i] += scale * from[i], written out in fours so that R's default -O2 vectorises it.
inline void add_scaled(double scale, const double* __restrict from, std::size_t count,
                       double* __restrict to) {
  std::size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    to[i] += scale * from[i];
    to[i + 1] += scale * from[i + 1];
    to[i + 2] += scale * from[i + 2];
    to[i + 3] += scale * from[i + 3];
  }
  for (; i < count; ++i) to[i] += scale * from[i];
}

// Writes each cell's number of derived copies, over all populations.
void derived_totals(const Shape& shape, int* totals);

// Stores a spectrum with its axes in the opposite order, as NumPy and other tools have them.
void reverse_axes(const Shape& shape, const double* cells, double* reversed);

// Folds a stack as dadi does: cells at exactly half of all copies share their pair's sum.
void fold(const Shape& shape, std::size_t stacked, const double* cells, double* folded);

// Subsamples a stack to the shape `to`. An extent of 1 sums over that population.
void project(const Shape& from, const Shape& to, std::size_t stacked, const double* cells,
             double* projected);

}  // namespace demefit::spectra
