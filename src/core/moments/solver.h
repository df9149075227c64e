// Expected spectra to a tolerance, for one set of values or many.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/history/program.h"
#include "core/moments/effort.h"
#include "core/moments/error_control.h"

namespace demefit::moments {

// Sets of values, one after another.
struct Points {
  const double* values;
  std::size_t size;  // Of each set.
  std::size_t count;
};

// The values whose plan the points share, so that differences between their spectra are smooth.
// A point that is far from the guide is solved alone.
struct Guide {
  const double* values;
  std::optional<Effort> effort;  // If not given, the one that meets the tolerance at the guide.
};

struct Outcome {
  std::string problem;  // Why the spectrum is NaN, if it is.
  Effort effort;
  bool guided = false;
};

// Writes the spectra of each point. Throws TooLarge if no point fits in memory.
std::vector<Outcome> solve(const Program& program, const Marginals& marginals, const Points& points,
                           const std::optional<Guide>& guide, const Settings& settings,
                           double* spectra);

// About how many seconds one pass takes, or infinity if the values cannot be solved.
double estimate_seconds(const Program& program, const Marginals& marginals, const double* values,
                        const Settings& settings);

}  // namespace demefit::moments
