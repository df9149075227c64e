#include "core/spectra/transform.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "core/runtime/interrupt.h"
#include "core/runtime/parallel.h"
#include "core/runtime/simd.h"
#include "core/spectra/add_rows.h"
#include "core/spectra/hypergeometric.h"

namespace demefit::spectra {
namespace {

// Work between looks at the interrupt flag, in cells.
constexpr std::size_t chunk_cells = std::size_t{1} << 15;

// Maps an inner x from x outer array to an inner x to x outer one.
void project_axis(std::size_t inner, std::size_t from, std::size_t to, std::size_t outer,
                  const double* cells, double* projected) {
  const Simd simd = widest_simd();
  const std::size_t chunk = std::max<std::size_t>(1, chunk_cells / (inner * from));
  const bool reused = outer > chunk;
  std::vector<Draw> draws(reused ? to : 1);
  for (std::size_t begin = 0; begin < outer; begin += chunk) {
    for (std::size_t drawn = 0; drawn < to; ++drawn) {
      if (drawn % 64 == 0) check_interrupt();
      Draw& draw = draws[reused ? drawn : 0];
      if (begin == 0) draw = hypergeometric_sources(from - 1, drawn, to - 1);
      for (std::size_t slab = begin; slab < std::min(outer, begin + chunk); ++slab) {
        run_kernel<AddRows>(simd, cells + inner * (draw.first + from * slab), inner, inner,
                            draw.weights.data(), draw.weights.size(),
                            projected + inner * (drawn + to * slab));
      }
    }
  }
}

// The rule of folding. It visits each cell with its share, a run along the first axis at a time.
class FoldLine {
 public:
  explicit FoldLine(const Shape& shape) : run_(shape[0]), totals_(cell_count(shape) / run_) {
    derived_totals({shape.begin() + 1, shape.end()}, totals_.data());
  }

  template <class Visitor>
  void visit(const Visitor& visitor) const {
    const auto run = static_cast<std::ptrdiff_t>(run_);
    const std::ptrdiff_t copies = totals_.back() + run - 1;
    std::size_t cell = 0;
    for (const int total : totals_) {
      const std::size_t start = cell;
      const std::size_t tied = start + std::clamp<std::ptrdiff_t>((copies + 1) / 2 - total, 0, run);
      const std::size_t past = start + std::clamp<std::ptrdiff_t>(copies / 2 + 1 - total, 0, run);
      for (; cell < tied; ++cell) visitor(cell, 1.0);
      for (; cell < past; ++cell) visitor(cell, 0.5);
      for (; cell < start + run_; ++cell) visitor(cell, 0.0);
    }
  }

 private:
  std::size_t run_;
  std::vector<int> totals_;
};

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

void fold_shares(const Shape& shape, double* shares) {
  FoldLine(shape).visit([=](std::size_t i, double share) { shares[i] = share; });
}

void fold(const Shape& shape, std::size_t stacked, const double* cells, double* folded) {
  const FoldLine line(shape);
  const std::size_t count = cell_count(shape);
  for (std::size_t spectrum = 0; spectrum < stacked; ++spectrum, cells += count, folded += count) {
    line.visit([=](std::size_t i, double share) {
      folded[i] = share == 0 ? 0 : share * (cells[i] + cells[count - 1 - i]);
    });
  }
}

void fold_mask(const Shape& shape, const int* mask, int* folded) {
  const std::size_t last = cell_count(shape) - 1;
  FoldLine(shape).visit(
      [=](std::size_t i, double share) { folded[i] = share == 0 ? 1 : mask[i] | mask[last - i]; });
}

Survey survey(const Shape& shape, const double* cells, const int* mask) {
  double within = 0;
  double beyond = 0;
  bool unusable = false;
  FoldLine(shape).visit([&](std::size_t i, double share) {
    if (!(cells[i] >= 0 && cells[i] <= std::numeric_limits<double>::max())) {
      unusable = true;
    } else if (mask[i] == 0) {
      (share == 0 ? beyond : within) += cells[i];
    }
  });
  return {within + beyond, beyond, unusable};
}

void weighted_sums(std::size_t count, std::size_t stacked, const double* cells,
                   const double* weights, const std::vector<double*>& sums) {
  // A tile of every spectrum stays in the cache while each sum is taken from it.
  const std::size_t tiles = std::max<std::size_t>(1, count / 64);
  const Simd simd = widest_simd();
  parallel_for(tiles, [&](std::size_t tile) {
    const std::size_t begin = tile * 64;
    const std::size_t size = tile + 1 == tiles ? count - begin : 64;
    for (std::size_t k = 0; k < sums.size(); ++k) {
      if (k % 64 == 0) check_interrupt();
      run_kernel<AddRows>(simd, cells + begin, count, size, weights + k * stacked, stacked,
                          sums[k] + begin);
    }
  });
}

void project(const Shape& from, const Shape& to, std::size_t stacked, const double* cells,
             double* projected) {
  const std::size_t last = std::mismatch(from.begin(), from.end(), to.begin()).first - from.begin();
  if (last == from.size()) std::copy_n(cells, stacked * cell_count(from), projected);
  std::vector<double> current;
  std::size_t inner = cell_count(from);
  std::size_t outer = stacked;
  // The last axis goes first: while the array is largest, the runs of adjacent cells are longest.
  for (std::size_t axis = from.size(); axis-- > last; outer *= to[axis]) {
    inner /= from[axis];
    if (from[axis] == to[axis]) continue;
    std::vector<double> next(axis == last ? 0 : inner * to[axis] * outer);
    project_axis(inner, from[axis], to[axis], outer, cells, axis == last ? projected : next.data());
    current.swap(next);
    cells = current.data();
  }
}

}  // namespace demefit::spectra
