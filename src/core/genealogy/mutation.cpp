#include "core/genealogy/mutation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/genealogy/model.h"

namespace demefit::genealogy {
namespace {

// With the bases in the order A, C, G, T.
bool same_class(Eigen::Index from, Eigen::Index to) { return (from + to) % 2 == 0; }

// The way round is then at least three times as far as the two most distant alleles lie apart.
Eigen::Index circumference(const Characters& characters) {
  const int range = *std::max_element(characters.states.begin(), characters.states.end());
  return std::max(32, 4 * range + 16);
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
    : stationary_(Column::Ones(circumference(characters))), kernel_(2 * stationary_.size()) {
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

// A displacement d has the chance exp(-x) I_d(x). The ratios I_d / I_(d - 1) of these Bessel
// functions obey a recurrence that is stable downward, from where the chance is below 1e-20.
void Stepwise::fill_kernel(double mutations) {
  const Eigen::Index size = stationary_.size();
  const auto reach = static_cast<std::size_t>(12 + 10 * std::sqrt(mutations));
  ratios_.resize(reach + 1);
  double ratio = 0;
  for (std::size_t d = reach; d > 0; --d) {
    ratios_[d] = ratio = mutations / (2 * static_cast<double>(d) + mutations * ratio);
  }
  kernel_.setConstant(kLeastChance);
  double chance = kernel_[0] = 1;
  double total = 1;
  Eigen::Index place = 0;
  for (std::size_t d = 1; d <= reach && chance > kLeastChance; ++d) {
    chance *= ratios_[d];
    total += 2 * chance;
    place = place + 1 == size ? 0 : place + 1;
    kernel_[place] += chance;
    kernel_[place == 0 ? 0 : size - place] += chance;
  }
  kernel_.head(size) *= 1 / total;
  kernel_.tail(size) = kernel_.head(size);
}

void Stepwise::propagate(double length, const Message& in, Message& out) {
  // Messages sum to 1, and most of the circle adds less than rounding does.
  constexpr double kNegligible = 1e-18;
  const Eigen::Index size = in.rows();
  out.setZero();
  for (Eigen::Index pattern = 0; pattern < in.cols(); ++pattern) {
    fill_kernel(length * shares_[pattern]);
    for (Eigen::Index state = 0; state < size; ++state) {
      const double chance = in(state, pattern);
      if (chance > kNegligible) out.col(pattern) += chance * kernel_.segment(size - state, size);
    }
  }
}

void Stepwise::step(const Column& before, Column& after) {
  const Eigen::Index last = before.size() - 1;
  after.segment(1, last - 1) = 0.5 * (before.head(last - 1) + before.tail(last - 1));
  after[0] = 0.5 * (before[last] + before[1]);
  after[last] = 0.5 * (before[last - 1] + before[0]);
}

}  // namespace demefit::genealogy
