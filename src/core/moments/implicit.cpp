// Groups whose resolvent is cheap. Lane j crosses each step in j + 1 implicit Euler substeps, and
// the eight results are extrapolated to substeps of no length. That has order 6 and damps stiff
// moments at any step size.
#include <algorithm>
#include <array>

#include "core/moments/resolvents.h"
#include "core/moments/steppers.h"
#include "core/runtime/interrupt.h"

namespace demefit::moments {
namespace {

// Order 8 is possible, but it would multiply rounding errors by 1,800 where this does by 40.
constexpr int kOrder = 6;

// The smallest weights that take polynomials of degree below kOrder from their values at 1, 1/2,
// ..., 1/8 to their value at 0. They come from the orthogonal polynomials on those nodes.
constexpr std::array<double, kLanes> extrapolation_weights() {
  std::array<double, kLanes> weights{};
  // The last entry is the value at 0.
  std::array<double, kLanes + 1> now{1, 1, 1, 1, 1, 1, 1, 1, 1};
  std::array<double, kLanes + 1> before{};
  double norm_before = 1;
  for (int degree = 0; degree < kOrder; ++degree) {
    double norm = 0;
    double moment = 0;
    for (int j = 0; j < kLanes; ++j) {
      norm += now[j] * now[j];
      moment += now[j] * now[j] / (j + 1);
    }
    for (int j = 0; j < kLanes; ++j) weights[j] += now[j] * now[kLanes] / norm;
    for (int j = 0; j <= kLanes; ++j) {
      const double node = j < kLanes ? 1.0 / (j + 1) : 0;
      const double next = (node - moment / norm) * now[j] - norm / norm_before * before[j];
      before[j] = now[j];
      now[j] = next;
    }
    norm_before = norm;
  }
  return weights;
}
constexpr std::array<double, kLanes> kWeights = extrapolation_weights();

// A lane that has finished takes substeps of no length.
struct Substep {
  double time[kLanes] = {};
  double drift[2][kLanes] = {};
};

std::array<Substep, kLanes> substeps_of(const GroupEpoch& group, const Step& step) {
  std::array<Substep, kLanes> substeps;
  for (int lane = 0; lane < kLanes; ++lane) {
    const double width = (step.from - step.to) / (lane + 1);
    const double time = width * group.epoch.duration;
    for (int s = 0; s <= lane; ++s) {
      substeps[s].time[lane] = time;
      for (int i = 0; i < static_cast<int>(group.plan.axes.size()); ++i) {
        substeps[s].drift[i][lane] =
            time / group.population(i).size.at(step.to + (lane - s) * width);
      }
    }
  }
  return substeps;
}

template <int W, class Resolvent>
DEMEFIT_INLINE void extrapolate(const GroupEpoch& group, Resolvent& resolvent,
                                std::vector<double>& state) {
  const Fibres& fibres = group.plan.fibres;
  const Pack<W> weights = Pack<W>::load(kWeights.data());
  std::vector<Pack<W>> storage(fibres.order.count(fibres.max_degree));
  Pack<W>* lanes = storage.data();
  const double* mutation = fibres.mutation.data();
  for (const Step& step : group.plan.steps) {
    const std::array<Substep, kLanes> substeps = substeps_of(group, step);
    for (const Fibre& fibre : fibres.list) {
      const int degree = std::min(step.degree, fibre.degree);
      const int count = fibres.order.count(degree);
      const int* positions = fibres.positions.data() + fibre.start;
      for (int p = 0; p < count; ++p) lanes[p] = state[positions[p]];
      for (const Substep& substep : substeps) {
        const Pack<W> time = Pack<W>::load(substep.time);
        const Pack<W> drift[2] = {Pack<W>::load(substep.drift[0]), Pack<W>::load(substep.drift[1])};
        const Pack<W> source = time * fibre.mutation;
        resolvent.solve(
            1.0, time, drift, degree,
            [&](int p) DEMEFIT_LAMBDA { return lanes[p] + source * mutation[p]; },
            [&](int p, const Pack<W>& u) DEMEFIT_LAMBDA { lanes[p] = u; });
      }
      // The weights are large and sum to 1, so they act on the lanes' small differences.
      for (int p = 0; p < count; ++p) {
        const double finest = lanes[p][kLanes - 1];
        state[positions[p]] = finest + ((lanes[p] - finest) * weights).sum();
      }
      fibres.clear_above(degree, fibre, state);
      if (count > kLongSweep) check_interrupt();
    }
  }
}

struct Extrapolation {
  template <int W>
  DEMEFIT_INLINE static void run(const GroupEpoch& group, std::vector<double>& state) {
    if (group.plan.axes.size() == 1) {
      BandResolvent<W> resolvent(group.basis, group.plan.degree, group.population(0), false);
      extrapolate<W>(group, resolvent, state);
    } else {
      PairResolvent<W, Pack<W>> resolvent(group.basis, group.plan.degree, group.rate(0, 1),
                                          group.rate(1, 0));
      extrapolate<W>(group, resolvent, state);
    }
  }
};

struct SelectedEquilibrium {
  template <int W>
  DEMEFIT_INLINE static void run(const Population& population, const Basis& basis,
                                 std::vector<double>& moments) {
    const int degree = static_cast<int>(moments.size()) - 1;
    BandResolvent<W> resolvent(basis, degree, population, true);
    const Pack<W> drift = 1 / population.size.end();
    resolvent.solve(
        0.0, 1.0, &drift, degree, [&](int k) DEMEFIT_LAMBDA { return Pack<W>(basis.mutation(k)); },
        [&](int k, const Pack<W>& u) DEMEFIT_LAMBDA { moments[k] = u[0]; });
  }
};

}  // namespace

void evolve_implicitly(const GroupEpoch& group, std::vector<double>& state) {
  run_kernel<Extrapolation>(group.simd, group, state);
}

std::vector<double> equilibrium(const Population& population, int degree, const Basis& basis,
                                Simd simd) {
  std::vector<double> moments(degree + 1);
  if (population.gamma != 0) {
    run_kernel<SelectedEquilibrium>(simd, population, basis, moments);
    return moments;
  }
  for (int k = 2; k <= degree; ++k) {
    moments[k] = population.size.end() * basis.mutation(k) / Basis::pairs(k);
  }
  return moments;
}

}  // namespace demefit::moments
