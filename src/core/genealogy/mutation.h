// Reversible Markov chains on the state of a site.
//
// Each is uniformized: events fall at a rate that is the same in every state, and some change
// nothing. Time is in units of one event at the whole locus. A Message has a row for each state and
// a column for each pattern, and holds the chance of some data given the state.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "core/genealogy/characters.h"

namespace demefit {
enum class Simd;
}  // namespace demefit

namespace demefit::genealogy {

// No chance of a change is smaller, so that a product of three stays above 0.
constexpr double kLeastChance = 1e-80;

// Hasegawa, Kishino and Yano (1985): a base changes to another in proportion to that one's
// frequency, and kappa times as fast if both are purines or both pyrimidines.
class Hky {
 public:
  using Column = Eigen::Array4d;
  using Message = Eigen::Array4Xd;

  explicit Hky(const Characters& characters);

  static double log_prior(const std::vector<double>& shape);
  void set_shape(const std::vector<double>& shape);

  [[nodiscard]] const Column& stationary() const { return frequencies_; }
  [[nodiscard]] double events_per_mutation() const { return events_per_mutation_; }
  [[nodiscard]] double site_rate(Eigen::Index /*pattern*/) const { return site_rate_; }

  // Carries a message along a branch, in either direction.
  void propagate(double length, const Message& in, Message& out) const;
  // The distribution of a state after one more event.
  void step(const Column& before, Column& after) const { after = jumps_ * before.matrix(); }

 private:
  // The rate from each base (column) to each other (row), with a mean of one mutation.
  [[nodiscard]] Eigen::Matrix4d rates(double kappa) const;

  Column frequencies_;
  double site_rate_, events_per_mutation_ = 1;
  Eigen::Matrix4d jumps_;
  // How fast a site forgets its base within the purines, within the pyrimidines, and altogether.
  Eigen::Array3d decay_;
};

// Ohta and Kimura (1973): each mutation adds or removes one repeat. The walk is wrapped on a circle
// so long that the way round it is negligible.
class Stepwise {
 public:
  using Column = Eigen::ArrayXd;
  using Message = Eigen::ArrayXXd;

  explicit Stepwise(const Characters& characters);

  static double log_prior(const std::vector<double>& shape);
  void set_shape(const std::vector<double>& shape);

  [[nodiscard]] const Column& stationary() const { return stationary_; }
  static double events_per_mutation() { return 1; }
  [[nodiscard]] double site_rate(Eigen::Index pattern) const { return shares_[pattern]; }

  void propagate(double length, const Message& in, Message& out);
  static void step(const Column& before, Column& after);

 private:
  struct Spread;

  // Sets distances_.
  void weigh_distances(double mutations);

  Simd simd_;
  std::size_t range_;
  Column stationary_, shares_;
  // In proportion to the chance of a move by 0, 1, 2 and more repeats in one direction.
  std::vector<double> distances_;
  // The same around the circle, twice over, so that any rotation of it is a segment.
  std::vector<double> kernel_;
  std::vector<std::size_t> sources_;
};

}  // namespace demefit::genealogy
