// Weights whose logarithms are linear in some Features, many at a time: those of the anchors for
// one genealogy, or those of the genealogies for one point.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <vector>

#include "core/genealogy/model.h"

namespace demefit {
enum class Simd;
}  // namespace demefit

namespace demefit::genealogy {

// Anchors and samples are stored in blocks of this many, a field at a time, for vector arithmetic.
// Single precision leaves errors far below the Monte Carlo error.
constexpr std::size_t kInBlock = 16;
using Lanes = std::array<float, kInBlock>;

// The offset of a lane that holds nothing.
constexpr float kEmptyLane = std::numeric_limits<float>::lowest() / 4;

struct Block {
  void set(std::size_t lane, const Features& values);
  [[nodiscard]] Features get(std::size_t lane) const;

  // The logarithm of a lane's weight is its offset, plus its terms times a vector of Features.
  std::array<Lanes, kFeatures> terms;
  Lanes offset;
};

// Of a value in each lane, under the weights.
struct Moments {
  double mean = 0, variance = 0;
};

// The derivatives of some objective in what Weights gives. That in the logarithm of the sum is 1.
struct Slopes {
  double concentration = 0, mean = 0, variance = 0;
};

class Weights {
 public:
  Weights();

  // Weighs the lanes of `count` blocks, and returns the logarithm of their sum.
  double weigh(const Block* blocks, std::size_t count, const Features& vector);

  [[nodiscard]] float share(std::size_t lane) const {
    return scale_ * weights_[lane / kInBlock][lane % kInBlock];
  }
  // The sum of the squares of the blocks' shares.
  [[nodiscard]] double concentration() const;
  [[nodiscard]] Moments moments(const Lanes* values) const;
  // The objective's gradient in the vector, for the same blocks.
  [[nodiscard]] Features gradient(const Block* blocks, const Lanes* values,
                                  const Slopes& slopes) const;

 private:
  Simd simd_;
  std::vector<Lanes> weights_;
  float scale_ = 0;
};

}  // namespace demefit::genealogy
