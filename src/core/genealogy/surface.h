// The joint likelihood at any point, from the genealogies that rounds of tempering sampled.
#pragma once

#include <cstddef>
#include <vector>

#include "core/genealogy/mixture.h"

namespace demefit::genealogy {

// One round of tempering at one locus.
struct Round {
  const Anchors* anchors;
  std::vector<double> z;
  std::size_t blocks;
};

// Sets the offsets of the samples of all rounds, which lie end to end, so that the likelihood is
// the sum of their weights. This is Shirts and Chodera's MBAR, with a state for each round.
void pool_rounds(const std::vector<Round>& rounds, Block* samples);

// One locus's pooled samples, owned elsewhere.
struct Pool {
  const Block* samples;
  const Lanes* log_rates;
  std::size_t blocks;
};

// Each locus samples its log mutation rate from its own prior. Holding their sum at 0 multiplies
// the likelihood by that sum's density at 0, which is taken to be normal.
double rate_constraint(double mean, double variance);

struct Surface {
  // By point, up to a constant.
  std::vector<double> log_likelihoods;
  // The Monte Carlo variances of the above, from the spread of weight over blocks.
  std::vector<double> variances;
  // By point, then locus.
  std::vector<double> locus_log_likelihoods, locus_variances;
  // Of log_likelihood - caution * sqrt(variance) at the last point, in the logarithms of the
  // parameters.
  Parameters gradient{};
};

struct SurfaceSettings {
  bool vary_rates = false;
  bool gradient = false;
  double caution = 0;
};

Surface evaluate_surface(const std::vector<Pool>& pools, const std::vector<Parameters>& points,
                         const SurfaceSettings& settings);

}  // namespace demefit::genealogy
