// Linear maps between spectra. Cells are stored with the first population varying fastest, and a
// stack is several spectra of one shape, one after another.
#pragma once

#include <cstddef>
#include <vector>

namespace demefit::spectra {

// The sample size plus one, for each population.
using Shape = std::vector<std::size_t>;

std::size_t cell_count(const Shape& shape);

// Writes each cell's number of derived copies, over all populations.
void derived_totals(const Shape& shape, int* totals);

// Folds a stack as dadi does: cells at exactly half of all copies share their pair's sum.
void fold(const Shape& shape, std::size_t stacked, const double* cells, double* folded);

// Subsamples a stack to the shape `to`. An extent of 1 sums over that population.
void project(const Shape& from, const Shape& to, std::size_t stacked, const double* cells,
             double* projected);

}  // namespace demefit::spectra
