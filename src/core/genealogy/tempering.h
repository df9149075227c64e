// Simulated tempering of one locus over anchor points, which samples genealogies from a Mixture.
#pragma once

#include <cstdint>
#include <vector>

#include "core/genealogy/genealogy.h"
#include "core/genealogy/mixture.h"

namespace demefit::genealogy {

struct TemperingSettings {
  Anchors anchors;
  // For each anchor, some that are near it. Empty if a locus can jump between most of them.
  std::vector<std::vector<int>> neighbours;
  // Whether the locus's mutation rate is sampled too, from its own prior.
  bool vary_rate = false;
  // The guesses z improve over some stages of warm-up, and are then held for the batches.
  int stages = 0, stage_steps = 0;
  int batches = 1, batch_steps = 0;
  // A sample is kept at every `thin` steps of the batches; none if it is 0.
  int thin = 0;
  // Points at which the batches estimate the likelihood, though the locus never goes there. Each
  // batch reports on the first `watched` of them.
  std::vector<Parameters> probes;
  std::size_t watched = 0;
};

struct Walker {
  SavedGenealogy genealogy;
  std::vector<double> z;
  // Its batches are this many times as long as the settings say.
  double effort = 1;
};

struct TemperingResult {
  Walker walker;
  // By anchor or watched probe, then power 0, 1 or 2, then batch: the mean of an anchor's share of
  // D, or of a probe's density over D, times that power of the log mutation rate.
  std::vector<double> moments;
  // The same by probe and power, summed over the batches.
  std::vector<double> probed;
  // Genealogies in order of sampling, with their features as terms.
  std::vector<Block> samples;
  std::vector<Lanes> log_rates;
};

// Some anchor must allow the migrations that the walker's genealogy has.
TemperingResult temper(const Walker& start, const TemperingSettings& settings, std::uint64_t seed);

}  // namespace demefit::genealogy
