// A history as the two-locus statistics see it: an equilibrium, and then mixtures and epochs. Only
// populations that can hold an ancestor of the sample are followed.
#pragma once

#include <variant>
#include <vector>

#include "core/history/history.h"
#include "core/linkage/epoch.h"
#include "core/linkage/mixture.h"

namespace demefit::linkage {

// A history, and the largest rho at which it is wanted.
struct Task {
  History history;
  double rho = 0;
};

class Course {
 public:
  // The methods and steps suit `guide`, which has the same kinds of stage. Throws TooLarge.
  Course(const Task& task, const Task& guide, double memory_limit);

  // Whether the result is the same at every level.
  bool exact() const;

  // Writes the statistics for each of `count` values of rho in turn, with each step cut into
  // 2^level. Throws InvalidHistory if that would take hours.
  void run(int level, const double* rho, std::size_t count, Simd simd, double* statistics);

 private:
  void start(const double* rho);

  double root_size_;
  std::vector<std::variant<Mixture, Epoch>> legs_;
  AlignedVector state_;
  AlignedVector mixed_;
  AlignedVector memory_;
};

}  // namespace demefit::linkage
