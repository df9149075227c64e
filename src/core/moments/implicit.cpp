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

// Order 8 is possible, but it would multiply rounding errors by 1,800 where this does by 40
// (tools/measure_engine.R).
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

// Lane j takes j + 1 substeps.
constexpr double kSubsteps[kLanes] = {1, 2, 3, 4, 5, 6, 7, 8};

// A substep's time over each population's size at its end.
struct Drifts {
  double of[2][kLanes] = {};
};

std::array<Drifts, kLanes> drifts_of(const GroupEpoch& group, const TimeStep& step) {
  std::array<Drifts, kLanes> substeps;
  for (int lane = 0; lane < kLanes; ++lane) {
    const double width = (step.from - step.to) / kSubsteps[lane];
    for (int s = 0; s <= lane; ++s) {
      for (int i = 0; i < static_cast<int>(group.plan.axes.size()); ++i) {
        const double size = group.population(i).size.at(step.to + (lane - s) * width);
        substeps[s].of[i][lane] = width * group.duration() / size;
      }
    }
  }
  return substeps;
}

template <int W, class Resolvent>
DEMEFIT_INLINE void extrapolate(const GroupEpoch& group, Resolvent& resolvent, bool changing,
                                std::vector<double>& state) {
  const Fibres& fibres = *group.plan.fibres;
  const Pack<W> weights = Pack<W>::load(kWeights.data());
  const Pack<W> counts = Pack<W>::load(kSubsteps);
  std::vector<Pack<W>> storage(fibres.order.count(fibres.max_degree));
  Pack<W>* lanes = storage.data();
  const double* mutation = fibres.mutation.data();
  for (const TimeStep& step : group.plan.steps) {
    const std::array<Drifts, kLanes> substeps = drifts_of(group, step);
    const Pack<W> time = (step.from - step.to) * group.duration() / counts;
    for (const Fibre& fibre : fibres.list) {
      const int degree = std::min(step.degree, fibre.degree);
      const int count = fibres.order.count(degree);
      const int* positions = fibres.positions.data() + fibre.start;
      const Pack<W> source = time * fibre.mutation;
      for (int p = 0; p < count; ++p) lanes[p] = state[positions[p]];
      for (int s = 0; s < kLanes; ++s) {
        const Pack<W> drift[2] = {Pack<W>::load(substeps[s].of[0]),
                                  Pack<W>::load(substeps[s].of[1])};
        if (s == 0 || changing) resolvent.prepare(1.0, time, drift, degree);
        // A lane that has finished keeps its result.
        const Pack<W> left = counts - (s + 0.5);
        resolvent.solve([&](int p) DEMEFIT_LAMBDA { return lanes[p] + source * mutation[p]; },
                        [&](int p, const Pack<W>& u)
                            DEMEFIT_LAMBDA { lanes[p] = Pack<W>::choose(left, lanes[p], u); });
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
      extrapolate<W>(group, resolvent, group.population(0).size.changes(), state);
    } else {
      PairResolvent<W, Pack<W>> resolvent(group.basis, group.plan.degree, group.rate(0, 1),
                                          group.rate(1, 0));
      extrapolate<W>(group, resolvent, true, state);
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
    resolvent.prepare(0.0, 1.0, &drift, degree);
    resolvent.solve([&](int k) DEMEFIT_LAMBDA { return Pack<W>(basis.mutation(k)); },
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
