// The spectra that one pass gives, and their cells.
#pragma once

#include <cstddef>
#include <vector>

namespace demefit::moments {

// The copies that one spectrum takes of each sample, with 0 for the samples that it leaves out.
using Marginal = std::vector<int>;

// Their cells lie one spectrum after another. A joint spectrum is a set of one.
using Marginals = std::vector<Marginal>;

std::size_t cell_count(const Marginal& marginal);
std::size_t cell_count(const Marginals& marginals);

// Smaller cells are lost to cancellation, so none is given less than this share of the total.
constexpr double kCellFloor = 1e-14;

double sum_cells(const double* cells, std::size_t count);

// Raises each cell to that share of the cells' total, and returns the total as it was.
double floor_cells(double* cells, std::size_t count);

}  // namespace demefit::moments
