// The chance of each state of a sample, given how many of its ideal gene copies are derived.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <vector>

#include "core/calls/individual.h"
#include "core/spectra/hypergeometric.h"

namespace demefit::calls {

// A row of a matrix, without the zeros at either end.
using Band = spectra::Draw;

// Adds `weight` times `band` to `sum`, which grows to hold it.
void add_band(Band& sum, const Band& band, double weight);

// Drops the weights at either end that are no greater than `least`.
void trim(Band& band, double least);

class Table {
 public:
  // The state that a sample moves to when one more individual is seen, or `dropped`.
  using Transition = std::function<std::size_t(std::size_t state, const Seen& seen)>;
  static constexpr std::size_t dropped = std::numeric_limits<std::size_t>::max();

  // A sample of nobody, in state 0. Chances up to `negligible` are left out at each step.
  explicit Table(double negligible) : negligible_(negligible), rows_{{0, {1.0}}} {}

  void add_individual(const Individual& individual, const Transition& next);
  // The same, for states that count the called copies.
  void add_individual(const Individual& individual);

  // Adds `weight` times `other`, which has as many copies.
  void add_table(const Table& other, double weight);
  void scale(double factor);

  // The rows for a larger ideal sample, of which ours is a random part.
  [[nodiscard]] std::vector<Band> rows_among(std::size_t copies) const;

 private:
  double negligible_;
  std::size_t copies_ = 0;
  std::vector<Band> rows_;
};

}  // namespace demefit::calls
