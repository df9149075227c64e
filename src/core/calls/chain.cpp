#include "core/calls/chain.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "core/runtime/interrupt.h"
#include "core/spectra/add_rows.h"

namespace demefit::calls {
namespace {

std::size_t padded(std::size_t count) { return (count + kLanes - 1) / kLanes * kLanes; }

// Adds `matrix` times `source` to `target`. Both have rows of `width` values, which is 1 or else a
// whole number of packs.
struct AddProduct {
  template <int W, std::size_t Packs>
  DEMEFIT_INLINE static void add_columns(const Matrix& matrix, const double* source,
                                         std::size_t width, double* target) {
    for (const Band& row : matrix) {
      std::array<Pack<W>, Packs> sums;
      DEMEFIT_UNROLL for (std::size_t i = 0; i < Packs; ++i) sums[i] =
          Pack<W>::load(target + i * kLanes);
      const double* values = source + row.first * width;
      for (const double weight : row.weights) {
        DEMEFIT_UNROLL for (std::size_t i = 0; i < Packs; ++i) {
          sums[i] = sums[i] + weight * Pack<W>::load(values + i * kLanes);
        }
        values += width;
      }
      DEMEFIT_UNROLL for (std::size_t i = 0; i < Packs; ++i) sums[i].store(target + i * kLanes);
      target += width;
    }
  }

  template <int W>
  DEMEFIT_INLINE static void run(const Matrix* matrix, const double* source, std::size_t width,
                                 double* target) {
    for (std::size_t j = 0; width == 1 && j < matrix->size(); ++j) {
      const Band& row = (*matrix)[j];
      double sum = 0;
      spectra::AddRows::run<W>(source + row.first, 1, 1, row.weights.data(), row.weights.size(),
                               &sum);
      target[j] += sum;
    }
    // As many packs at once as hide the latency of the additions, and fit in the registers.
    constexpr std::size_t most = W / 2;
    constexpr std::size_t lanes = kLanes;
    std::size_t at = 0;
    for (; at + most * lanes <= width; at += most * lanes) {
      add_columns<W, most>(*matrix, source + at, width, target + at);
    }
    for (; at + 2 * lanes <= width; at += 2 * lanes) {
      add_columns<W, 2>(*matrix, source + at, width, target + at);
    }
    if (at + lanes <= width) add_columns<W, 1>(*matrix, source + at, width, target + at);
  }
};

// Makes the slowest axis of each of `arrays` the fastest. It has `rows`, and the next has `extent`.
Slices turn(const Slices& source, std::size_t arrays, std::size_t rows, std::size_t extent) {
  const std::size_t rest = source.length / extent;
  Slices turned(arrays * extent, rest * rows);
  const std::size_t width = turned.width;
  for (std::size_t row = 0; row < arrays * rows; ++row) {
    for (std::size_t j = 0; j < rest; ++j) {
      const double* from = &source.values[row * source.width + j];
      double* to = &turned.values[row / rows * extent * width + j * rows + row % rows];
      for (std::size_t i = 0; i < extent; ++i) to[i * width] = from[i * rest];
    }
  }
  return turned;
}

}  // namespace

Chain::Chain(const std::vector<const std::vector<Part>*>& parts, const Loss& loss, double factor,
             spectra::Shape from, spectra::Shape to)
    : from_(std::move(from)), to_(std::move(to)), stages_(parts.size()) {
  std::map<Tally, std::size_t> tallies{{Tally{}, 0}};
  for (std::size_t axis = parts.size(); axis-- > 0;) {
    Stage& stage = stages_[axis];
    const std::vector<Part>& own = *parts[axis];
    std::map<Tally, std::size_t> reached;
    // After the first axis no tally matters, so its parts are summed beforehand.
    const bool summed = axis == 0;
    stage.matrices.resize(summed ? tallies.size() : 0);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!summed) stage.matrices.push_back(own[i].matrix);
      for (const auto& [before, index] : tallies) {
        const Tally after = loss.sum(before, own[i].tally);
        if (!loss.holds(after)) continue;
        if (summed) {
          add_matrix(stage.matrices[index], own[i].matrix, factor);
        } else {
          stage.links.push_back({index, reached.emplace(after, reached.size()).first->second, i});
        }
      }
      stage.rows = std::max(stage.rows, own[i].matrix.size());
    }
    for (std::size_t i = 0; summed && i < tallies.size(); ++i) stage.links.push_back({i, 0, i});
    stage.tallies = summed ? 1 : reached.size();
    tallies = std::move(reached);
  }
}

Slices::Slices(std::size_t count, std::size_t length)
    : length(length), width(length == 1 ? 1 : padded(length)), values(count * width) {}

Slices::Slices(const double* cells, const spectra::Shape& shape)
    : Slices(shape.back(), spectra::cell_count(shape) / shape.back()) {
  for (std::size_t i = 0; i < shape.back(); ++i) {
    std::copy_n(cells + i * length, length, &values[i * width]);
  }
}

// A matrix acts on the slowest axis, which then becomes the fastest. So it always adds whole
// slices, and after the last one the axes are in their order again.
void Chain::add_to(const Slices& cells, double* sum) const {
  const Simd simd = widest_simd();
  Slices turned(0, 1);
  const Slices* source = &cells;
  for (std::size_t axis = stages_.size(); axis-- > 0;) {
    const Stage& stage = stages_[axis];
    if (stage.tallies * stage.rows == 0) return;
    const std::size_t width = source->width;
    Slices product(stage.tallies * stage.rows, source->length);
    for (const Link& link : stage.links) {
      if (width > 256) check_interrupt();
      run_kernel<AddProduct>(simd, &stage.matrices[link.matrix],
                             &source->values[link.from * from_[axis] * width], width,
                             &product.values[link.to * stage.rows * width]);
    }
    if (axis == 0) return scatter(product, sum);
    turned = turn(product, stage.tallies, stage.rows, from_[axis - 1]);
    source = &turned;
  }
}

// The result fills only the corner of the spectrum that the matrices' rows reach.
void Chain::scatter(const Slices& corner, double* sum) const {
  for (std::size_t place = 0; place < corner.length; ++place) {
    std::size_t cell = 0;
    std::size_t stride = to_[0];
    std::size_t rest = place;
    for (std::size_t axis = 1; axis < stages_.size(); ++axis) {
      cell += rest % stages_[axis].rows * stride;
      rest /= stages_[axis].rows;
      stride *= to_[axis];
    }
    const double* values = &corner.values[place];
    for (std::size_t i = 0; i < stages_[0].rows; ++i) sum[cell + i] += values[i * corner.width];
  }
}

}  // namespace demefit::calls
