#include "core/genealogy/surface.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>

#include "core/runtime/interrupt.h"
#include "core/runtime/parallel.h"

namespace demefit::genealogy {
namespace {

using Vector = Eigen::Array<float, kLanes, 1>;

// Keeps the constraint finite where one sample has all the weight.
constexpr double kLeastRateVariance = 1e-3;

struct LocusWeights {
  LocusWeights() = default;
  LocusWeights(const Pool& pool, const Features& eta) : weights(pool.blocks) {
    log_sum = weigh(pool.samples, pool.blocks, eta, weights.data());
    Vector first = Vector::Zero();
    Vector second = Vector::Zero();
    for (std::size_t b = 0; b < pool.blocks; ++b) {
      const Vector weight(weights[b].data());
      const Vector log_rate(pool.log_rates[b].data());
      const double sum = weight.sum();
      concentration += sum * sum;
      first += weight * log_rate;
      second += weight * log_rate.square();
    }
    rate_mean = first.sum();
    rate_variance = std::max(0.0, second.sum() - rate_mean * rate_mean);
  }

  std::vector<Lanes> weights;
  double log_sum = 0, concentration = 0, rate_mean = 0, rate_variance = 0;
};

// The derivatives of the objective in each locus's summaries.
struct Slopes {
  float concentration = 0, rate_mean = 0, rate_variance = 0;
};

// The gradient of a weighted mean in the coefficients is its covariance with the features.
Features locus_gradient(const Pool& pool, LocusWeights& locus, const Slopes& slopes) {
  for (std::size_t b = 0; b < pool.blocks; ++b) {
    Eigen::Map<Vector> weight(locus.weights[b].data());
    const Vector deviation = Vector(pool.log_rates[b].data()) - static_cast<float>(locus.rate_mean);
    const float excess = weight.sum() - static_cast<float>(locus.concentration);
    weight *= 1 + 2 * slopes.concentration * excess + slopes.rate_mean * deviation +
              slopes.rate_variance * (deviation.square() - static_cast<float>(locus.rate_variance));
  }
  return weighted_terms(pool.samples, pool.blocks, locus.weights.data());
}

// Small pools are weighed faster than threads can wake.
void for_each_pool(const std::vector<Pool>& pools, const std::function<void(std::size_t)>& task) {
  constexpr std::size_t kBlocksWorthThreads = 8192;
  std::size_t blocks = 0;
  for (const Pool& pool : pools) blocks += pool.blocks;
  if (blocks >= kBlocksWorthThreads) return parallel_for(pools.size(), task);
  for (std::size_t i = 0; i < pools.size(); ++i) task(i);
}

}  // namespace

void pool_rounds(const std::vector<Round>& rounds, Block* samples) {
  const auto states = static_cast<Eigen::Index>(rounds.size());
  Eigen::ArrayXd counts(states);
  for (Eigen::Index r = 0; r < states; ++r)
    counts[r] = static_cast<double>(rounds[r].blocks * kLanes);
  const auto total = static_cast<std::size_t>(counts.sum());

  Eigen::MatrixXd density(total, states);
  for (Eigen::Index r = 0; r < states; ++r) {
    check_interrupt();
    Mixture mixture(*rounds[r].anchors, rounds[r].z);
    double* column = density.col(r).data();
    for (std::size_t i = 0; i < total; ++i) {
      column[i] = mixture.evaluate(samples[i / kLanes].get(i % kLanes));
    }
  }
  const Eigen::VectorXd shift = density.rowwise().maxCoeff();
  density = (density.colwise() - shift).array().max(-100).exp();

  // Each round's count over the integral of its density.
  Eigen::VectorXd scale = counts;
  Eigen::VectorXd pooled = density * scale;
  constexpr int kMostIterations = 200;
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    Eigen::VectorXd next = counts / (density.transpose() * pooled.cwiseInverse()).array();
    next *= counts[0] / next[0];
    const double change = (next.array() / scale.array() - 1).abs().maxCoeff();
    scale = next;
    pooled = density * scale;
    if (change < 1e-3) break;
  }
  const Eigen::VectorXf offsets = (-shift.array() - pooled.array().log()).cast<float>();
  for (std::size_t i = 0; i < total; ++i)
    samples[i / kLanes].offset[i % kLanes] = offsets.data()[i];
}

double rate_constraint(double mean, double variance) {
  variance += kLeastRateVariance;
  return -0.5 * (mean * mean / variance + std::log(variance));
}

SurfacePoint evaluate_surface(const std::vector<Pool>& pools, const Parameters& point,
                              const SurfaceSettings& settings) {
  const Features eta = coefficients(point);
  std::vector<LocusWeights> loci(pools.size());
  for_each_pool(pools, [&](std::size_t i) { loci[i] = LocusWeights(pools[i], eta); });

  SurfacePoint result;
  double rate_mean = 0;
  double rate_variance = 0;
  for (const LocusWeights& locus : loci) {
    result.log_likelihood += locus.log_sum;
    result.variance += locus.concentration;
    result.locus_log_likelihoods.push_back(locus.log_sum);
    result.locus_variances.push_back(locus.concentration);
    rate_mean += locus.rate_mean;
    rate_variance += locus.rate_variance;
  }
  Slopes slopes;
  slopes.concentration = static_cast<float>(-0.5 * settings.caution / std::sqrt(result.variance));
  if (settings.vary_rates) {
    result.log_likelihood += rate_constraint(rate_mean, rate_variance);
    const double precision = 1 / (rate_variance + kLeastRateVariance);
    slopes.rate_mean = static_cast<float>(-rate_mean * precision);
    slopes.rate_variance =
        static_cast<float>(0.5 * precision * (rate_mean * rate_mean * precision - 1));
  }
  if (!settings.gradient) return result;

  std::vector<Features> gradients(pools.size());
  for_each_pool(pools,
                [&](std::size_t i) { gradients[i] = locus_gradient(pools[i], loci[i], slopes); });
  Features sum{};
  for (const Features& gradient : gradients) {
    for (std::size_t j = 0; j < kFeatures; ++j) sum[j] += gradient[j];
  }
  result.gradient = log_gradient(point, sum);
  return result;
}

}  // namespace demefit::genealogy
