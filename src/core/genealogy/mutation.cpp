#include "core/genealogy/mutation.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/genealogy/model.h"
#include "core/runtime/simd.h"

namespace demefit::genealogy {
namespace {

// With the bases in the order A, C, G, T.
bool same_class(Eigen::Index from, Eigen::Index to) { return (from + to) % 2 == 0; }

// States are summed this many at a time.
constexpr std::size_t kStride = std::size_t{2} * kLanes;

// The way round is then at least three times as far as the two most distant alleles lie apart.
Eigen::Index circumference(std::size_t range) {
  return static_cast<Eigen::Index>(kStride * std::max<std::size_t>(2, 1 + (range + 3) / 4));
}

}  // namespace

Hky::Hky(const Characters& characters)
    : frequencies_(characters.frequencies.data()),
      site_rate_(1 / std::accumulate(characters.weights.begin(), characters.weights.end(), 0.0)) {
  // A base's rate of change is a ratio of linear functions of kappa, so it is greatest at an end.
  for (const double kappa : {0.0, kMostKappa}) {
    events_per_mutation_ = std::max(events_per_mutation_, rates(kappa).colwise().sum().maxCoeff());
  }
  set_shape(characters.shape);
}

Eigen::Matrix4d Hky::rates(double kappa) const {
  Eigen::Matrix4d result;
  for (Eigen::Index from = 0; from < 4; ++from) {
    for (Eigen::Index to = 0; to < 4; ++to) {
      result(to, from) = frequencies_[to] * (same_class(from, to) ? kappa : 1);
    }
  }
  result.diagonal().setZero();
  return result / (result * frequencies_.matrix()).sum();
}

double Hky::log_prior(const std::vector<double>& shape) {
  return shape[0] <= std::log(kMostKappa) ? shape[0] : -HUGE_VAL;
}

void Hky::set_shape(const std::vector<double>& shape) {
  const double kappa = std::exp(shape[0]);
  jumps_ = rates(kappa) / events_per_mutation_;
  const double transversion = site_rate_ * jumps_(1, 0) / frequencies_[1];
  const Eigen::Array3d classes(frequencies_[0] + frequencies_[2], frequencies_[1] + frequencies_[3],
                               0);
  decay_ = transversion * (1 + classes * (kappa - 1));
  const Eigen::Array4d changes = jumps_.colwise().sum();
  jumps_.diagonal() = (1 - changes).max(0);
}

// A site keeps its base, or draws one from its class, or draws one from all four.
void Hky::propagate(double length, const Message& in, Message& out) const {
  const double any = -std::expm1(-decay_[2] * length);
  Eigen::Matrix4d chances = (any * frequencies_).matrix().transpose().replicate<4, 1>();
  for (Eigen::Index first = 0; first < 2; ++first) {
    const double lost = -std::expm1(-decay_[first] * length);
    const double within = (lost - any) / (frequencies_[first] + frequencies_[first + 2]);
    for (const Eigen::Index to : {first, first + 2}) {
      chances(to, to) += 1 - lost + within * frequencies_[to];
      chances((to + 2) % 4, to) += within * frequencies_[to];
    }
  }
  chances = chances.cwiseMax(kLeastChance);
  for (Eigen::Index pattern = 0; pattern < in.cols(); ++pattern) {
    out.col(pattern).matrix().noalias() = chances * in.col(pattern).matrix();
  }
}

Stepwise::Stepwise(const Characters& characters)
    : simd_(widest_simd()),
      range_(*std::max_element(characters.states.begin(), characters.states.end())),
      stationary_(Column::Ones(circumference(range_))),
      kernel_(2 * stationary_.size()),
      sources_(stationary_.size()) {
  stationary_ /= stationary_.sum();
  set_shape(characters.shape);
}

double Stepwise::log_prior(const std::vector<double>& shape) {
  return -0.5 * std::inner_product(shape.begin(), shape.end(), shape.begin(), 0.0) /
         kLogRateVariance;
}

void Stepwise::set_shape(const std::vector<double>& shape) {
  shares_ = Eigen::Map<const Column>(shape.data(), static_cast<Eigen::Index>(shape.size())).exp();
  shares_ /= shares_.sum();
}

// A move by d has the chance exp(-x) I_d(x). These Bessel functions obey a recurrence that is
// stable downward (Miller's). It starts where the chance is below 1e-16 and d spans the alleles, or
// sooner if (x / 2)^d is below kLeastChance, which also keeps the terms from overflowing.
void Stepwise::weigh_distances(double mutations) {
  constexpr int kLeastExponent = -266;
  const double half = std::max(mutations / 2, kLeastChance);
  std::size_t reach = std::max(range_, static_cast<std::size_t>(8 + 8 * std::sqrt(mutations)));
  if (half < 0.5) reach = std::min<std::size_t>(reach, 1 + kLeastExponent / std::ilogb(half));
  distances_.resize(reach + 1);
  const double inverse = 1 / half;
  double beyond = 0;
  double chance = distances_[reach] = 1e-280;
  for (std::size_t d = reach; d > 0; --d) {
    beyond = std::exchange(chance, beyond + static_cast<double>(d) * inverse * chance);
    distances_[d - 1] = chance;
  }
}

// Convolves one column with the distances. A kernel as in simd.h.
struct Stepwise::Spread {
  template <int W>
  DEMEFIT_INLINE static void run(Stepwise& model, const double* in, double* out) {
    // Messages sum to 1, and most of the circle adds less than rounding does.
    constexpr double kNegligible = 1e-18;
    const std::size_t size = model.sources_.size();
    const std::vector<double>& distances = model.distances_;
    double* kernel = model.kernel_.data();
    for (std::size_t i = 0; i < size; i += kLanes) Pack<W>(0).store(kernel + i);
    const double scale = 1 / distances[0];
    double total = kernel[0] = 1;
    for (std::size_t d = 1, place = 0; d < distances.size(); ++d) {
      const double chance = scale * distances[d];
      total += 2 * chance;
      place = place + 1 == size ? 0 : place + 1;
      kernel[place] += chance;
      kernel[place == 0 ? 0 : size - place] += chance;
    }
    std::size_t* sources = model.sources_.data();
    std::size_t count = 0;
    for (std::size_t state = 0; state < size; ++state) {
      sources[count] = state;
      count += static_cast<std::size_t>(in[state] > kNegligible);
    }
    for (std::size_t i = 0; i < size; i += kLanes)
      Pack<W>::load(kernel + i).store(kernel + size + i);
    for (std::size_t i = 0; i < size; i += kStride) {
      Pack<W> first = 0;
      Pack<W> second = 0;
      for (std::size_t k = 0; k < count; ++k) {
        const double* rotated = kernel + size + i - sources[k];
        first = first + in[sources[k]] * Pack<W>::load(rotated);
        second = second + in[sources[k]] * Pack<W>::load(rotated + kLanes);
      }
      (first * (1 / total) + kLeastChance).store(out + i);
      (second * (1 / total) + kLeastChance).store(out + i + kLanes);
    }
  }
};

void Stepwise::propagate(double length, const Message& in, Message& out) {
  for (Eigen::Index pattern = 0; pattern < in.cols(); ++pattern) {
    weigh_distances(length * shares_[pattern]);
    run_kernel<Spread>(simd_, *this, in.col(pattern).data(), out.col(pattern).data());
  }
}

void Stepwise::step(const Column& before, Column& after) {
  const Eigen::Index last = before.size() - 1;
  after.segment(1, last - 1) = 0.5 * (before.head(last - 1) + before.tail(last - 1));
  after[0] = 0.5 * (before[last] + before[1]);
  after[last] = 0.5 * (before[last - 1] + before[0]);
}

}  // namespace demefit::genealogy
