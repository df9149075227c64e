#include "core/calls/rare_sites.h"

#include <Eigen/QR>
#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <cstddef>
#include <utility>

namespace demefit::calls {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// The least sum of squares of `target` less a mixture of `columns` with no weight below 0, by the
// active set method of Lawson and Hanson.
double mixture_misfit(MatrixXd columns, const VectorXd& target) {
  for (Index i = 0; i < columns.cols(); ++i) columns.col(i).normalize();
  std::vector<Index> used;
  VectorXd weights;
  VectorXd residual = target;
  for (Index step = 0; step < 3 * columns.cols() && weights.size() < target.size(); ++step) {
    Index best = 0;
    if ((columns.transpose() * residual).maxCoeff(&best) < 1e-6) break;
    used.push_back(best);
    weights.conservativeResizeLike(VectorXd::Zero(weights.size() + 1));
    while (!used.empty()) {
      MatrixXd chosen(target.size(), weights.size());
      for (Index i = 0; i < chosen.cols(); ++i) chosen.col(i) = columns.col(used[i]);
      const VectorXd wanted = chosen.colPivHouseholderQr().solve(target);
      if (wanted.minCoeff() > 0) {
        weights = wanted;
        residual = target - chosen * weights;
        break;
      }
      // Goes towards those weights until one reaches 0, and drops it.
      Index spent = 0;
      const Eigen::ArrayXd room = weights.array() / (weights - wanted).array().max(1e-300);
      weights += (wanted.array() > 0).select(2, room).minCoeff(&spent) * (wanted - weights);
      used.erase(used.begin() + spent);
      for (Index i = spent + 1; i < weights.size(); ++i) weights[i - 1] = weights[i];
      weights.conservativeResize(weights.size() - 1);
    }
  }
  return residual.squaredNorm();
}

}  // namespace

std::vector<Bin> count_bins(int most) {
  std::vector<Bin> bins;
  for (int first = 1; first <= most; first = bins.back().last + 1) {
    bins.push_back({first, std::min(first + std::max(first / 5, 1) - 1, most)});
  }
  return bins;
}

RareSites::RareSites(std::vector<Bin> bins, const std::vector<double>& sites,
                     const Sampling& sampling, double dispersion, double slack)
    : bins_(std::move(bins)),
      doubled_(sampling.doubled),
      distinct_(std::max(sampling.copies / (1 + doubled_), bins_.back().last + 1.0)),
      sites_(bins_.size()),
      showing_(MatrixXd::Zero(sites_.size(), bins_.back().last)),
      powers_(sites_.size(), 17) {
  const double highest = *std::max_element(sites.begin(), sites.begin() + sites_.size());
  // The chances of the present count and of the two before it, for 0, 1, ... carriers.
  const Index most = showing_.cols();
  VectorXd now = VectorXd::Unit(most + 1, 0);
  VectorXd before = VectorXd::Zero(most + 1);
  VectorXd earlier = before;
  for (Index bin = 0; bin < sites_.size(); ++bin) {
    for (int count = bins_[bin].first; count <= bins_[bin].last; ++count) {
      earlier.swap(before);
      before.swap(now);
      // Other numbers of carriers are over 10 standard deviations away.
      const double reach = 3 * std::sqrt(count) + 2;
      const auto low = static_cast<Index>(std::max(count / (1 + doubled_) - reach, 0.0));
      const auto size = std::min<Index>(count - low, static_cast<Index>(2 * reach));
      now[0] = 0;
      now.segment(low + 1, size) =
          (1 - doubled_) * before.segment(low, size) + doubled_ * earlier.segment(low, size);
      const auto at = static_cast<std::size_t>(count - 1);
      const double seen = at < sampling.seen.size() ? sampling.seen[at] : 1;
      showing_.row(bin).segment(low, size) += seen * now.segment(low + 1, size);
    }
    const double error = std::hypot(std::sqrt(dispersion * (sites[bin] + 1)),
                                    slack * std::max(sites[bin], 0.3 * highest));
    sites_[bin] = sites[bin] / error;
    showing_.row(bin) /= error;
  }
  const Eigen::ArrayXd carriers = Eigen::ArrayXd::LinSpaced(most, 1, static_cast<double>(most));
  const Eigen::ArrayXd tenth = (distinct_ / (carriers * (distinct_ - carriers))).pow(0.1);
  VectorXd shape = VectorXd::Ones(most);
  for (Index i = 0; i < powers_.cols(); ++i) {
    powers_.col(i) = showing_ * shape;
    shape.array() *= tenth;
  }
}

// A mutation that arose while there were b + 1 lineages has a frequency x with a density in
// proportion to (1 - x)^(b - 1), and a history only weighs the values of b. Among n copies, the
// sites with j + 1 carriers are then (n - j) / (n - j + b - 1) times those with j. Folding adds the
// sites with n - j, which matter only where b is small.
double RareSites::history_misfit() const {
  constexpr Index steep = 14;
  constexpr Index folded = 5;
  MatrixXd shapes(showing_.cols(), steep + folded);
  const double growth = std::max(std::pow(4 * distinct_, 1.0 / (steep - 2)), 1.5);
  for (Index column = 0; column < steep; ++column) {
    const double b = column == steep - 1 ? 1e12 : std::pow(growth, column);
    double sites = 1;
    double mirrored =
        std::exp(std::lgamma(b + 1) + std::lgamma(distinct_) - std::lgamma(distinct_ + b - 1));
    for (Index row = 0; row < shapes.rows(); ++row) {
      const auto j = static_cast<double>(row + 1);
      shapes(row, column) = sites;
      if (column < folded) shapes(row, steep + column) = sites + mirrored;
      sites *= (distinct_ - j) / (distinct_ - j + b - 1);
      mirrored *= (j + b) / (j + 1);
    }
  }
  return mixture_misfit(showing_ * shapes, sites_);
}

double RareSites::power_misfit(const Filter& filter) const {
  VectorXd shares(sites_.size());
  for (Index bin = 0; bin < shares.size(); ++bin) {
    const auto [first, last] = bins_[bin];
    const bool whole = bin > 0 && shares[bin - 1] > 0.9995;
    const double share = whole ? 1 : passed(filter, first);
    shares[bin] = whole || last == first ? share : (share + passed(filter, last)) / 2;
  }
  const MatrixXd shapes = (shares.array() + 1e-3).matrix().asDiagonal() * powers_;
  const Eigen::ArrayXd explained = (sites_.transpose() * shapes).array().square() /
                                   shapes.colwise().squaredNorm().array().max(1e-300);
  return sites_.squaredNorm() - explained.maxCoeff();
}

// In a neutral spectrum, a site with `count` copies left has lost a negative binomial number. That
// is more variable if copies are lost in pairs.
double RareSites::passed(const Filter& filter, int count) const {
  if (count >= filter.edge) return 1;
  using Fast = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const double mean = count * filter.lost / (1 - filter.lost);
  const double clumping = (1 + 3 * doubled_) / (1 + doubled_) / (1 - filter.lost);
  const double lacking = filter.edge - count;
  return boost::math::ibeta(lacking, mean / (clumping - 1), 1 - 1 / clumping, Fast());
}

}  // namespace demefit::calls
