// What the two forms of a group's generator share, and the working copy of the moments that they
// act on. Time is in fractions of the epoch, so each rate is multiplied by its duration.
//
// A generator is split into a diagonal part, which a stepper takes exactly, and the rest, which
// includes new mutations. RowGenerator and SparseGenerator both have:
//   fibres(), positions()     which moments of the state they take, in order of degree
//   moments(degree)           how many a fibre has up to that degree
//   slot(moment), count(degree)  where one is in the working copy, and how long that is
//   reach()                   how many shells above its own a moment reads
//   set_drift(now, frozen)    the drift of each axis and lane, and the part that the diagonal takes
//   set_diagonal(frozen), diagonal(degree, out)
//   apply(moments, fibre, degree, sink)
// The last calls sink(p, pack) with the rest's result at p = 0, kLanes, ..., and may overhang.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <vector>

#include "core/moments/steppers.h"
#include "core/runtime/simd.h"

namespace demefit::moments {

// In the Legendre basis only drift goes into the diagonal. It acts locally in frequency, so the
// error of a step stays in proportion to each cell; with migration's diagonal too, the smallest
// cells' errors are hundreds of times larger.
//
// Powers take their whole diagonal, and long steps. Krogstad's scheme is then stable only if the
// rest's eigenvalues are above -0.68 times the diagonal's size (tools/measure_engine.R). Adding
// this share of the diagonal to one part and taking it from the other moves -1 to -0.6.
constexpr double kDamping = 0.25;

// What selection and immigration on one axis do to b_k, but for the term in the donor's frequency.
struct AxisTerms {
  Band band;        // In the rest.
  double diagonal;  // In the diagonal.
  double leaving;   // The coefficient of the derivative of b_{k-1}.

  // With drift: the coefficient of b_k in the rest and in the diagonal, and for powers of b_{k-1}.
  double own(int k, double now, double frozen) const {
    return band[kBandReach] + Basis::pairs(k) * (frozen - now);
  }
  double taken(int k, double frozen) const { return diagonal - Basis::pairs(k) * frozen; }
  double merging(int k, double now) const { return band[kBandReach - 1] + Basis::pairs(k) * now; }
};

class AxisForces {
 public:
  AxisForces(const GroupEpoch& group, int axis, int lane)
      : basis_(group.basis),
        gamma_(group.duration(lane) * group.population(axis, lane).gamma),
        dominance_(group.population(axis, lane).dominance) {
    for (int j = 0; j < group.axes(); ++j) inflow_ += group.rate(axis, j, lane);
    inflow_ *= group.duration(lane);
  }

  AxisTerms at(int k) const {
    Band band = gamma_ == 0 ? Band{} : basis_.selection(k, dominance_);
    for (double& entry : band) entry *= gamma_;
    const double own = band[kBandReach] - inflow_ * k;
    const double diagonal = basis_.legendre() ? 0 : (1 + kDamping) * own;
    band[kBandReach] = own - diagonal;
    return {band, diagonal, k > 0 && basis_.legendre() ? -inflow_ : 0};
  }

 private:
  const Basis& basis_;
  double gamma_;
  double dominance_;
  double inflow_ = 0;
};

// Vectors of moments, with room on both sides for the packs that overhang them.
class Vectors {
 public:
  Vectors(std::ptrdiff_t count, std::ptrdiff_t size)
      : stride_(room(size)), all_(kLanes + count * stride_) {}
  static std::ptrdiff_t room(std::ptrdiff_t size) { return (size / kLanes + 3) * kLanes; }
  std::ptrdiff_t stride() const { return stride_; }
  double* operator[](std::ptrdiff_t which) { return all_.data() + kLanes + which * stride_; }

 private:
  std::ptrdiff_t stride_;
  AlignedVector all_;
};

// The state's moments, fibre by fibre, in a generator's order. The steps' degrees never fall, so
// those above the first step's are left at 0.
template <class Generator>
class FibreMoments {
 public:
  FibreMoments(const GroupEpoch& group, const Generator& generator,
               const std::vector<double>& state)
      : generator_(generator), width_(group.width) {
    std::ptrdiff_t start = kLanes;
    for (const Fibre& fibre : generator.fibres()) {
      starts_.push_back(start);
      start += Vectors::room(generator.count(fibre.degree + generator.reach()));
    }
    moments_.resize(start);
    for_each_moment(group.plan.steps[0].degree, [&](std::ptrdiff_t outer, std::ptrdiff_t inner) {
      copy(&state[outer], &moments_[inner]);
    });
  }

  std::size_t size() const { return starts_.size(); }
  double* operator[](std::size_t fibre) { return moments_.data() + starts_[fibre]; }

  AlignedVector& all() { return moments_; }

  void store(std::vector<double>& state) const {
    for_each_moment(
        std::numeric_limits<int>::max(),
        [&](std::ptrdiff_t outer, std::ptrdiff_t inner) { copy(&moments_[inner], &state[outer]); });
  }

  // Clears a work vector from `degree` up to what the generator reads.
  void clear_reach(double* moments, int degree) const {
    std::fill(moments + generator_.count(degree),
              moments + generator_.count(degree + generator_.reach()), 0.0);
  }

 private:
  void copy(const double* from, double* to) const {
    if (width_ == 1) {
      *to = *from;
    } else {
      std::copy_n(from, kLanes, to);
    }
  }

  template <class Visit>
  void for_each_moment(int degree, const Visit& visit) const {
    for (std::size_t f = 0; f < starts_.size(); ++f) {
      const Fibre& fibre = generator_.fibres()[f];
      const int* position = generator_.positions() + fibre.start;
      const int count = generator_.moments(std::min(degree, fibre.degree));
      for (int p = 0; p < count; ++p) visit(position[p] * width_, starts_[f] + generator_.slot(p));
    }
  }

  const Generator& generator_;
  std::ptrdiff_t width_;
  AlignedVector moments_;
  std::vector<std::ptrdiff_t> starts_;
};

}  // namespace demefit::moments
