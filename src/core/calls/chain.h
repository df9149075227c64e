// A sum of products of one matrix for each axis, applied without forming the products.
#pragma once

#include <cstddef>
#include <vector>

#include "core/calls/axis.h"
#include "core/runtime/simd.h"
#include "core/spectra/transform.h"

namespace demefit::calls {

// An array as its slices along the slowest axis, each of `length` values and padded to `width`.
struct Slices {
  Slices(std::size_t count, std::size_t length);
  Slices(const double* cells, const spectra::Shape& shape);

  std::size_t length;
  std::size_t width;
  AlignedVector values;
};

class Chain {
 public:
  // `factor` times the sum over every choice of one of each axis's `parts` whose tallies add up to
  // a `loss`.
  Chain(const std::vector<const std::vector<Part>*>& parts, const Loss& loss, double factor,
        spectra::Shape from, spectra::Shape to);

  // Adds the image of `cells` to `sum`.
  void add_to(const Slices& cells, double* sum) const;

 private:
  // A matrix that takes the partial sum of one tally to that of another.
  struct Link {
    std::size_t from;
    std::size_t to;
    std::size_t matrix;
  };
  struct Stage {
    std::vector<Matrix> matrices;
    std::vector<Link> links;
    std::size_t tallies = 0;  // after it
    std::size_t rows = 0;     // the most in any matrix
  };

  void scatter(const Slices& corner, double* sum) const;

  spectra::Shape from_;
  spectra::Shape to_;
  std::vector<Stage> stages_;  // by axis; the last axis is applied first
};

}  // namespace demefit::calls
