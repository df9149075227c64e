// The isolation-with-migration model, in IMa's units, as an exponential family.
//
// A lineage mutates at rate 1, a pair in population p coalesces at rate 2 / theta_p, and going back
// in time a lineage leaves p at rate m_p, until the populations merge at t. With time below t
// measured in units of t, and above it as an offset, the log density of a genealogy and its data is
// features(G) . coefficients(parameters), plus terms free of the parameters.
#pragma once

#include <array>
#include <cstddef>

namespace demefit::genealogy {

enum Parameter : unsigned char { kTheta1, kTheta2, kThetaA, kM12, kM21, kSplitTime };
constexpr std::size_t kParameters = 6;
using Parameters = std::array<double, kParameters>;

constexpr std::size_t kFeatures = 12;
using Features = std::array<double, kFeatures>;

// When mutation rates vary, their logarithms have a normal prior with this variance.
constexpr double kLogRateVariance = 1;

// What sets one locus apart from the others.
struct Scalars {
  [[nodiscard]] double event_rate() const { return mutation_rate * events_per_mutation; }

  double inheritance = 1;
  double mutation_rate = 1;
  // Above 1 under HKY, where the moves count as mutations some events that change nothing.
  double events_per_mutation = 1;
};

// The model as one locus meets it, in units in which its own lineages mutate at rate 1.
struct Rates {
  Rates(const Parameters& parameters, const Scalars& scalars);

  std::array<double, 3> coalescence{};
  std::array<double, 2> migration{};
  double split;
};

// Counts and exposures of one genealogy, in its own units. Index 2 is the ancestral population.
struct Tally {
  // The integral of the total rate of coalescence.
  [[nodiscard]] double coalescence_hazard(const Rates& rates) const;
  [[nodiscard]] double length() const;
  [[nodiscard]] Features features(double split, const Scalars& scalars) const;

  std::array<double, 3> coalescences{};
  std::array<double, 3> pair_time{};
  std::array<double, 3> lineage_time{};
  std::array<double, 2> migrations{};
  double recent_mutations = 0;
};

Features coefficients(const Parameters& parameters);

// Turns a gradient in the coefficients into one in the logarithms of the parameters.
Parameters log_gradient(const Parameters& parameters, const Features& gradient);

// The log density of a locus's mutations when its rate is multiplied by exp(step), and its prior,
// less those before. `length` is its tree's, in its own units.
double rate_step_log_ratio(int mutations, double length, double log_rate, double step);

double log_density(const Features& features, const Parameters& parameters);

// About how many events inform a parameter; its conditional spread falls as the square root.
double events_behind(const Features& features, std::size_t parameter);

}  // namespace demefit::genealogy
