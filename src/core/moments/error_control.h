// Finds the effort at which a history's spectrum meets the tolerance. vignette("engine") gives the
// source of each constant, under "Constants".
#pragma once

#include <optional>
#include <vector>

#include "core/moments/effort.h"
#include "core/moments/lineages.h"
#include "core/moments/plan.h"
#include "core/runtime/simd.h"

namespace demefit::moments {

struct Settings {
  double tolerance;     // Relative, in each cell that holds at least 1e-7 of the total.
  double memory_limit;  // In bytes.
  Simd simd;
};

struct Solution {
  Plan plan;
  Effort effort;
};

class ErrorControl {
 public:
  ErrorControl(const History& history, const Marginals& marginals, const Settings& settings);

  Solution at(const Effort& effort);

  // The effort of the one pass that is enough, where every method is exact in time.
  std::optional<Effort> exact_effort() const;

  // Raises the effort until two passes in a row agree, and writes the finer one's spectrum. Where
  // every method is exact in time, one pass is enough. Throws InvalidHistory or TooLarge.
  Solution converge(double* spectrum);

  // About how long one pass takes at the first effort that converge() could settle on.
  double seconds();

 private:
  // How often the degree and the steps have been raised.
  struct Rounds {
    double degree;
    int steps;
  };

  Effort effort_at(Family family, Rounds rounds) const;
  bool has_dear_degrees() const { return has_explicit_ && !selected_; }
  double rounds_to_skip(double gap);
  double allowed_gap(double fall) const;
  bool has_many_axes() const { return history_.sample_of_axis.size() > 1 || has_explicit_; }
  bool powers_pay();
  double run(const Solution& solution, double* spectrum) const;
  void run_both(const Solution& first, double* coarse, const Solution& second, double* fine) const;
  std::optional<Solution> converge_in(Family family, double* spectrum);

  const History& history_;
  const Marginals& marginals_;
  const Settings& settings_;
  LineageBounds ancestors_;
  bool selected_;
  bool purifying_;
  bool forgets_ = false;
  bool mixes_ = false;
  bool has_explicit_ = false;
  bool has_implicit_ = false;  // Or a contour that needs a check.
};

}  // namespace demefit::moments
