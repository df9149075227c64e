// One neutral population alone. Drift is diagonal, so each moment decays at its own rate, and new
// mutations add an integral over time.
#include <algorithm>
#include <array>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>

#include "core/moments/steppers.h"

namespace demefit::moments {
namespace {

// gain[k] is the integral over the epoch of exp(-pairs(k) * the drift still to come).
struct MutationIntegrals {
  template <int W>
  DEMEFIT_INLINE static void run(const SizeCurve& size, const double& duration,
                                 std::vector<double>& gain) {
    using Gauss = boost::math::quadrature::gauss<double, kLanes>;
    // Past this drift, mutations add under exp(-45) of what the epoch's last moments do, even
    // though a larger population had more of them.
    const double faded = 45 + std::max(0.0, size.log_ratio());
    const int top = static_cast<int>(gain.size()) - 1;
    std::vector<Pack<W>> sums(gain.size(), 0.0);
    // Panels double the drift, from where the fastest moment starts to feel it.
    const double least = 1 / std::max(1.0, Basis::pairs(top));
    for (double from = 0; from < 1;) {
      const double drift = duration * size.drift(from);
      if (drift > faded) break;
      const double width = std::min(std::clamp(drift, least, 2.0) * size.at(from) / duration,
                                    0.5 / size.steepness(from));
      const double to = std::min(1.0, from + width);
      double exponents[kLanes];
      double weights[kLanes];
      for (int i = 0; i < kLanes; ++i) {
        const double node = Gauss::abscissa()[i / 2] * (i % 2 == 0 ? 1 : -1);
        exponents[i] = -duration * size.drift(from + (to - from) * (1 + node) / 2);
        weights[i] = Gauss::weights()[i / 2] * (to - from) * duration / 2;
      }
      const Pack<W> base = Pack<W>::load(exponents).exp();
      Pack<W> ratio = 1.0;
      Pack<W> term = Pack<W>::load(weights);
      for (int k = 2; k <= top && Basis::pairs(k) * drift < faded; ++k) {
        ratio = ratio * base;
        term = term * ratio;
        sums[k] = sums[k] + term;
      }
      from = to;
    }
    for (int k = 2; k <= top; ++k) gain[k] = sums[k].sum();
  }
};

// Each moment of degree k on the axis is multiplied by decay[k], and gains gain[k] at the origin of
// the other axes. Both tables are by degree and then by lane.
void fill_lane(const GroupEpoch& group, int lane, double* decay, double* gain) {
  constexpr double kGone = 200;
  const SizeCurve& size = group.population(0, lane).size;
  const double duration = group.duration(lane);
  const double drift = duration * size.drift(1);
  std::vector<double> integrals;
  if (size.changes() && duration > 0) {
    integrals.resize(group.plan.degree + 1);
    run_kernel<MutationIntegrals>(group.simd, size, duration, integrals);
  }
  for (int k = 0; k <= group.plan.degree; ++k, decay += group.width, gain += group.width) {
    const double exponent = k > 1 ? Basis::pairs(k) * drift : 0;
    // Whichever of the kept and the lost share is the smaller must be found directly.
    double lost = 1;
    if (exponent < 1) {
      lost = -std::expm1(-exponent);
      *decay = 1 - lost;
    } else if (exponent < kGone) {
      *decay = std::exp(-exponent);
      lost = 1 - *decay;
    }
    *gain = duration;
    if (k > 1) *gain = integrals.empty() ? lost * size.end() / Basis::pairs(k) : integrals[k];
    *gain *= group.basis.mutation(k);
  }
}

template <std::ptrdiff_t Width>
void decay_and_gain(const GroupEpoch& group, const double* decay, const double* gain,
                    double* state) {
  const int axis = group.plan.axes[0];
  const int last = group.set.axes() - 1;
  group.set.for_each_row([&](const int* k, IndexSet::Row row) {
    double elsewhere = 1;
    for (int i = 0; i < last && elsewhere != 0; ++i) {
      if (i != axis) elsewhere *= group.basis.at_origin(k[i]);
    }
    double* moments = state + row.start * Width;
    if (axis == last) {
      for (int t = 0; t < row.length * Width; ++t)
        moments[t] = decay[t] * moments[t] + elsewhere * gain[t];
      return;
    }
    std::array<double, Width> factor;
    std::copy_n(decay + k[axis] * Width, Width, factor.begin());
    for (int t = 0; t < row.length; ++t) {
      for (int lane = 0; lane < Width; ++lane) moments[t * Width + lane] *= factor[lane];
    }
    for (int t = 0; t < std::min(row.length, 2) && elsewhere != 0; ++t) {
      for (int lane = 0; lane < Width; ++lane) {
        moments[t * Width + lane] +=
            elsewhere * group.basis.at_origin(t) * gain[k[axis] * Width + lane];
      }
    }
  });
}

}  // namespace

void evolve_closed_form(const GroupEpoch& group, std::vector<double>& state) {
  const std::size_t size = (group.plan.degree + std::size_t{1}) * group.width;
  std::vector<double> tables(2 * size);
  double* decay = tables.data();
  double* gain = decay + size;
  for (int lane = 0; lane < group.width; ++lane) fill_lane(group, lane, decay + lane, gain + lane);
  (group.width == 1 ? decay_and_gain<1> : decay_and_gain<kLanes>)(group, decay, gain, state.data());
}

}  // namespace demefit::moments
