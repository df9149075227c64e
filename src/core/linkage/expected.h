// Expected two-locus statistics to a tolerance, for one set of values or many.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/history/program.h"
#include "core/runtime/simd.h"

namespace demefit::linkage {

// Past this many halvings of the steps, rounding gains more than truncation loses.
constexpr int kFinestLevel = 12;

struct Point {
  const double* values;  // Of the program.
  const double* rho;
  double* statistics;  // Written for each value of rho in turn, at theta = 1.
};

struct Settings {
  std::size_t rho_count;
  double tolerance;
  double memory_limit;
  Simd simd;
};

// Steps that points share, so that differences between their statistics are smooth: those that suit
// `values` at up to `rho`, each cut into 2^level. A point that needs finer ones gets its own.
struct Plan {
  const double* values;
  double rho;
  int level;
};

struct Outcome {
  std::string problem;  // Why the statistics are NaN, if they are.
  Plan plan{};
};

// With `share` and no `plan`, the first point makes one. Throws TooLarge.
std::vector<Outcome> expect(const Program& program, const std::vector<Point>& points, bool share,
                            std::optional<Plan> plan, const Settings& settings);

}  // namespace demefit::linkage
