#include "core/genealogy/model.h"

#include <cmath>
#include <numeric>

namespace demefit::genealogy {
namespace {

// The first six features count the events behind each parameter, and multiply its logarithm. The
// other six are the matching exposures.
constexpr std::size_t kExposure = kParameters;

// Stands for log(0), but gives 0 when no event multiplies it.
constexpr double kLogZero = -1e6;

}  // namespace

Rates::Rates(const Parameters& parameters, const Scalars& scalars)
    : split(parameters[kSplitTime] * scalars.event_rate()) {
  for (std::size_t p = 0; p < 3; ++p) {
    coalescence[p] = 2 / (parameters[p] * scalars.inheritance * scalars.event_rate());
  }
  for (std::size_t p = 0; p < 2; ++p) migration[p] = parameters[kM12 + p] / scalars.event_rate();
}

double Tally::coalescence_hazard(const Rates& rates) const {
  return std::inner_product(pair_time.begin(), pair_time.end(), rates.coalescence.begin(), 0.0);
}

double Tally::length() const { return lineage_time[0] + lineage_time[1] + lineage_time[2]; }

Features Tally::features(double split, const Scalars& scalars) const {
  Features x{};
  x[kSplitTime] = recent_mutations;
  for (std::size_t p = 0; p < 2; ++p) {
    x[p] = coalescences[p];
    x[kM12 + p] = migrations[p];
    x[kSplitTime] += coalescences[p] + migrations[p];
    x[kExposure + p] = pair_time[p] / (split * scalars.inheritance);
    x[kExposure + kM12 + p] = lineage_time[p] / split;
    x[kExposure + kSplitTime] += lineage_time[p] / split * scalars.event_rate();
  }
  x[kThetaA] = coalescences[2];
  x[kExposure + kThetaA] = pair_time[2] / (scalars.inheritance * scalars.event_rate());
  return x;
}

Features coefficients(const Parameters& parameters) {
  const double t = parameters[kSplitTime];
  Features eta{};
  for (std::size_t p = kTheta1; p <= kThetaA; ++p) {
    eta[p] = -std::log(parameters[p]);
    eta[kExposure + p] = -2 * (p == kThetaA ? 1 : t) / parameters[p];
  }
  for (std::size_t p = kM12; p <= kM21; ++p) {
    eta[p] = parameters[p] > 0 ? std::log(parameters[p]) : kLogZero;
    eta[kExposure + p] = -t * parameters[p];
  }
  eta[kSplitTime] = std::log(t);
  eta[kExposure + kSplitTime] = -t;
  return eta;
}

Parameters log_gradient(const Parameters& parameters, const Features& gradient) {
  const Features eta = coefficients(parameters);
  Parameters result{};
  for (std::size_t p = 0; p < kParameters; ++p) {
    const double exposure = gradient[kExposure + p] * eta[kExposure + p];
    result[p] += (p <= kThetaA ? -1 : 1) * (gradient[p] + exposure);
    if (p != kThetaA && p != kSplitTime) result[kSplitTime] += exposure;
  }
  return result;
}

double rate_step_log_ratio(int mutations, double length, double log_rate, double step) {
  return mutations * step - std::expm1(step) * length -
         step * (log_rate + step / 2) / kLogRateVariance;
}

double log_density(const Features& features, const Parameters& parameters) {
  const Features eta = coefficients(parameters);
  return std::inner_product(eta.begin(), eta.end(), features.begin(), 0.0);
}

double events_behind(const Features& features, std::size_t parameter) {
  return features[parameter];
}

}  // namespace demefit::genealogy
