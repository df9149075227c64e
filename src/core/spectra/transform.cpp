#include "core/spectra/transform.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/runtime/interrupt.h"
#include "core/spectra/hypergeometric.h"

namespace demefit::spectra {
namespace {

// Work between looks at the interrupt flag, in cells.
constexpr std::size_t chunk_cells = std::size_t{1} << 15;

// Maps an inner x from x outer array to an inner x to x outer one, which starts at zero.
void project_axis(std::size_t inner, std::size_t from, std::size_t to, std::size_t outer,
                  const double* cells, double* projected) {
  const std::size_t chunk = std::max<std::size_t>(1, chunk_cells / (inner * from));
  std::vector<Draw> draws(outer > 1 ? from : 1);
  for (std::size_t begin = 0; begin < outer; begin += chunk) {
    for (std::size_t derived = 0; derived < from; ++derived) {
      if (derived % 256 == 0) check_interrupt();
      Draw& draw = draws[outer > 1 ? derived : 0];
      if (begin == 0) draw = hypergeometric(from - 1, derived, to - 1);
      for (std::size_t slab = begin; slab < std::min(outer, begin + chunk); ++slab) {
        const double* source = cells + inner * (derived + from * slab);
        double* target = projected + inner * (draw.first + to * slab);
        if (inner == 1) {
          if (*source != 0) add_scaled(*source, draw.weights.data(), draw.weights.size(), target);
          continue;
        }
        for (const double weight : draw.weights) {
          add_scaled(weight, source, inner, target);
          target += inner;
        }
      }
    }
  }
}

}  // namespace

std::size_t cell_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies<>());
}

void derived_totals(const Shape& shape, int* totals) {
  totals[0] = 0;
  std::size_t filled = 1;
  for (const std::size_t extent : shape) {
    for (std::size_t cell = filled; cell < filled * extent; ++cell) {
      totals[cell] = totals[cell - filled] + 1;
    }
    filled *= extent;
  }
}

void reverse_axes(const Shape& shape, const double* cells, double* reversed) {
  Shape strides(shape.size(), 1);
  std::partial_sum(shape.begin(), shape.end() - 1, strides.begin() + 1, std::multiplies<>());
  Shape index(shape.size());
  const std::size_t last = shape.size() - 1;
  std::size_t source = 0;
  for (std::size_t row = 0; row < strides[last]; ++row) {
    for (std::size_t i = 0; i < shape[last]; ++i) *reversed++ = cells[source + i * strides[last]];
    for (std::size_t axis = last; axis-- > 0;) {
      source += strides[axis];
      if (++index[axis] < shape[axis]) break;
      source -= shape[axis] * strides[axis];
      index[axis] = 0;
    }
  }
}

void fold(const Shape& shape, std::size_t stacked, const double* cells, double* folded) {
  const std::size_t count = cell_count(shape);
  std::vector<int> totals(count);
  derived_totals(shape, totals.data());
  const int copies = totals.back();
  for (std::size_t spectrum = 0; spectrum < stacked; ++spectrum, cells += count, folded += count) {
    for (std::size_t cell = 0; cell < count; ++cell) {
      const double pair = cells[cell] + cells[count - 1 - cell];
      const int excess = 2 * totals[cell] - copies;
      folded[cell] = excess < 0 ? pair : (excess == 0 ? pair / 2 : 0.0);
    }
  }
}

void project(const Shape& from, const Shape& to, std::size_t stacked, const double* cells,
             double* projected) {
  std::vector<double> current;
  std::size_t inner = cell_count(from);
  std::size_t outer = stacked;
  // The last axis goes first: while the array is largest, the runs of adjacent cells are longest.
  for (std::size_t axis = from.size(); axis-- > 0; outer *= to[axis]) {
    inner /= from[axis];
    if (from[axis] == to[axis]) continue;
    std::vector<double> next(inner * to[axis] * outer);
    project_axis(inner, from[axis], to[axis], outer, cells, next.data());
    current.swap(next);
    cells = current.data();
  }
  std::copy_n(cells, outer, projected);
}

}  // namespace demefit::spectra
