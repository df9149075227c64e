#include "core/genealogy/surface.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>

#include "core/runtime/interrupt.h"
#include "core/runtime/parallel.h"

namespace demefit::genealogy {
namespace {

// Keeps the constraint finite where one sample has all the weight.
constexpr double kLeastRateVariance = 1e-3;

// Small pools are weighed faster than threads can wake.
void for_each_pool(const std::vector<Pool>& pools, std::size_t points,
                   const std::function<void(std::size_t)>& task) {
  constexpr std::size_t kBlocksWorthThreads = 16384;
  std::size_t blocks = 0;
  for (const Pool& pool : pools) blocks += points * pool.blocks;
  if (blocks >= kBlocksWorthThreads) return parallel_for(pools.size(), task);
  for (std::size_t i = 0; i < pools.size(); ++i) task(i);
}

Slopes rate_constraint_slopes(const Moments& sum) {
  const double precision = 1 / (sum.variance + kLeastRateVariance);
  return {0, -sum.mean * precision, 0.5 * precision * (sum.mean * sum.mean * precision - 1)};
}

Features summed_gradient(const std::vector<Pool>& pools, const std::vector<Weights>& weights,
                         const Slopes& slopes) {
  std::vector<Features> gradients(pools.size());
  for_each_pool(pools, 1, [&](std::size_t i) {
    gradients[i] = weights[i].gradient(pools[i].samples, pools[i].log_rates, slopes);
  });
  Features sum{};
  for (const Features& gradient : gradients) {
    for (std::size_t j = 0; j < kFeatures; ++j) sum[j] += gradient[j];
  }
  return sum;
}

}  // namespace

void pool_rounds(const std::vector<Round>& rounds, Block* samples) {
  const auto states = static_cast<Eigen::Index>(rounds.size());
  Eigen::ArrayXd counts(states);
  for (Eigen::Index r = 0; r < states; ++r)
    counts[r] = static_cast<double>(rounds[r].blocks * kInBlock);
  const auto total = static_cast<std::size_t>(counts.sum());

  Eigen::MatrixXd density(total, states);
  for (Eigen::Index r = 0; r < states; ++r) {
    check_interrupt();
    Mixture mixture(*rounds[r].anchors, rounds[r].z);
    double* column = density.col(r).data();
    for (std::size_t i = 0; i < total; ++i) {
      column[i] = mixture.evaluate(samples[i / kInBlock].get(i % kInBlock));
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
    samples[i / kInBlock].offset[i % kInBlock] = offsets.data()[i];
}

double rate_constraint(double mean, double variance) {
  variance += kLeastRateVariance;
  return -0.5 * (mean * mean / variance + std::log(variance));
}

Surface evaluate_surface(const std::vector<Pool>& pools, const std::vector<Parameters>& points,
                         const SurfaceSettings& settings) {
  const std::size_t count = points.size();
  std::vector<Features> etas(count);
  std::transform(points.begin(), points.end(), etas.begin(), coefficients);
  const std::vector<double> by_point(count);
  const std::vector<double> by_locus(count * pools.size());
  Surface result{by_point, by_point, by_locus, by_locus};
  std::vector<Weights> weights(pools.size(), Weights());
  std::vector<Moments> rates(by_locus.size());
  // A locus's samples stay in the cache for all the points.
  for_each_pool(pools, count, [&](std::size_t i) {
    check_interrupt();
    const Pool& pool = pools[i];
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t cell = i * count + k;
      result.locus_log_likelihoods[cell] = weights[i].weigh(pool.samples, pool.blocks, etas[k]);
      result.locus_variances[cell] = weights[i].concentration();
      if (settings.vary_rates) rates[cell] = weights[i].moments(pool.log_rates);
    }
  });

  Slopes slopes;
  for (std::size_t k = 0; k < count; ++k) {
    Moments sum;
    for (std::size_t cell = k; cell < rates.size(); cell += count) {
      result.log_likelihoods[k] += result.locus_log_likelihoods[cell];
      result.variances[k] += result.locus_variances[cell];
      sum = {sum.mean + rates[cell].mean, sum.variance + rates[cell].variance};
    }
    if (!settings.vary_rates) continue;
    result.log_likelihoods[k] += rate_constraint(sum.mean, sum.variance);
    slopes = rate_constraint_slopes(sum);
  }
  if (!settings.gradient) return result;
  slopes.concentration = -0.5 * settings.caution / std::sqrt(result.variances.back());
  result.gradient = log_gradient(points.back(), summed_gradient(pools, weights, slopes));
  return result;
}

}  // namespace demefit::genealogy
