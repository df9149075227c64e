// One Markov chain over the parameters and the genealogies of all loci, under uniform priors.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/genealogy/genealogy.h"

namespace demefit::genealogy {

// A log weight by bin of the sum of some migration rates, which drives a chain to where it would
// seldom go. It has one more height than edges, or neither.
struct Tilt {
  std::array<bool, 2> rates{};
  std::vector<double> edges, heights;
};

struct ChainSettings {
  // Parameters with the same group share one value. Those with a negative one are fixed.
  std::array<int, kParameters> group{};
  Parameters upper{};
  // Whether the mutation rates vary, keeping their geometric mean.
  bool vary_rates = false;
  Tilt tilt;
  // Earlier draws. The difference of two is a proposal with the posterior's scale and shape.
  std::vector<Parameters> archive;
  int draws = 0, thin = 1;
};

struct ChainState {
  Parameters parameters{};
  std::vector<SavedGenealogy> genealogies;
};

struct ChainDraws {
  ChainState state;
  std::vector<Parameters> parameters;
  // Summed over loci.
  std::vector<Features> features;
  // The mean of each locus's log mutation rate.
  std::vector<double> log_rates;
};

ChainDraws run_chain(const ChainState& start, const ChainSettings& settings, std::uint64_t seed);

}  // namespace demefit::genealogy
