// Any group, by Krogstad's exponential Runge-Kutta scheme of order 4, which takes the generator's
// diagonal exactly.
#include <algorithm>
#include <array>

#include "core/moments/row_generator.h"
#include "core/moments/settling.h"
#include "core/moments/sparse_generator.h"
#include "core/runtime/interrupt.h"

namespace demefit::moments {
namespace {

// phi_0(z) = e^z, and phi_{k+1}(z) = (phi_k(z) - 1 / k!) / z.
template <int W>
struct Phis {
  Pack<W> zero;
  Pack<W> one;
  Pack<W> two;
  Pack<W> three;

  // For z of at most 0.
  DEMEFIT_INLINE static Phis at(const Pack<W>& z) {
    const Pack<W> far = z + 0.5;
    const Pack<W> small = Pack<W>::choose(far, 0.0, z);
    const Pack<W> inverse = 1.0 / Pack<W>::choose(far, z, 1.0);
    const Pack<W> three = small.template exp_series<3, 14>();
    const Pack<W> two = small * three + 0.5;
    Phis out;
    out.zero = z.exp();
    out.one = Pack<W>::choose(far, (out.zero - 1.0) * inverse, small * two + 1.0);
    out.two = Pack<W>::choose(far, (out.one - 1.0) * inverse, two);
    out.three = Pack<W>::choose(far, (out.two - 0.5) * inverse, three);
    return out;
  }

  DEMEFIT_INLINE Phis at_twice() const {
    const Pack<W> both = zero + 1.0;
    return {zero * zero, both * one * 0.5, (both * two + one) * 0.25,
            (both * three + two + one * 0.5) * 0.125};
  }
};

template <class Generator>
class Krogstad {
 public:
  Krogstad(const GroupEpoch& group, std::vector<double>& state)
      : group_(group),
        generator_(group),
        moments_(group, generator_, state),
        work_(kVectors, generator_.count(group.plan.degree + generator_.reach())),
        frozen_(static_cast<std::size_t>(group.axes()) * group.width),
        drifts_{frozen_, frozen_, frozen_} {
    run_kernel<Krogstad>(group.simd, *this);
    moments_.store(state);
  }

  template <int W>
  DEMEFIT_INLINE static void run(Krogstad& self) {
    constexpr std::size_t kManySteps = 128;
    const std::vector<TimeStep>& steps = self.group_.plan.steps;
    const bool may_settle = !self.group_.plan.changing && steps.size() >= kManySteps &&
                            steps.front().degree == steps.back().degree;
    Settling settling(!self.group_.basis.legendre(), self.group_.plan.depth);
    for (const TimeStep& step : steps) {
      const int degree = std::min(step.degree, self.group_.plan.degree);
      self.prepare<W>(step, degree);
      for (std::size_t f = 0; f < self.moments_.size(); ++f) {
        const Fibre& fibre = self.generator_.fibres()[f];
        self.advance<W>(step.from - step.to, fibre, std::min(degree, fibre.degree),
                        self.moments_[f]);
      }
      if (may_settle && settling.finish(self.moments_.all(), step.to)) return;
      check_interrupt();
    }
  }

 private:
  enum Vector { kEven, kOdd, kFirst, kMiddle, kPhi, kVectors = kPhi + 4 };

  // Turns the rest of the generator at one stage into the next stage's moments.
  template <int W>
  struct StageUpdate {
    int stage;
    double time;
    const double* moments;
    double* next;
    double* work;
    std::ptrdiff_t stride;

    DEMEFIT_INLINE void operator()(std::ptrdiff_t p, const Pack<W>& slope) const {
      using P = Pack<W>;
      const auto at = [&](int which) DEMEFIT_LAMBDA { return work + which * stride + p; };
      const auto load = [&](int which) DEMEFIT_LAMBDA { return P::load(at(which)); };
      const P rest = slope * time;
      if (stage == 0) {
        rest.store(at(kFirst));
        (load(kPhi) * P::load(moments + p) + load(kPhi + 1) * rest * 0.5).store(next + p);
        return;
      }
      const P change = rest - load(kFirst);
      if (stage == 1) {
        change.store(at(kMiddle));
        (load(kOdd) + load(kPhi + 2) * change).store(next + p);
        return;
      }
      const Phis<W> phis =
          Phis<W>{load(kPhi), load(kPhi + 1), load(kPhi + 2), load(kPhi + 3)}.at_twice();
      if (stage == 2) {
        const P euler = phis.zero * P::load(moments + p) + phis.one * load(kFirst);
        (euler + (phis.two * 2.0 - phis.three * 4.0) * (load(kMiddle) + change)).store(at(kMiddle));
        (euler + phis.two * change * 2.0).store(next + p);
      } else {
        (load(kMiddle) + (phis.three * 4.0 - phis.two) * change).store(next + p);
      }
    }
  };

  // The diagonal takes drift at its strength in the middle of the step.
  void find_drifts(const TimeStep& step) {
    const std::array<double, 3> times{step.from, (step.from + step.to) / 2, step.to};
    for (int i = 0, place = 0; i < group_.axes(); ++i) {
      for (int lane = 0; lane < group_.width; ++lane, ++place) {
        for (int t = 0; t < 3; ++t) {
          drifts_[t][place] = group_.duration(lane) / group_.population(i, lane).size.at(times[t]);
        }
        frozen_[place] = (1 + kDamping * group_.basis.coalescing()) * drifts_[1][place];
      }
    }
    generator_.set_diagonal(frozen_.data());
    if (!group_.plan.changing) generator_.set_drift(drifts_[0].data(), frozen_.data());
  }

  // Stores the phi functions of half the step.
  template <int W>
  DEMEFIT_INLINE void prepare(const TimeStep& step, int degree) {
    const double half = (step.from - step.to) / 2;
    find_drifts(step);
    const std::ptrdiff_t stride = work_.stride();
    const std::ptrdiff_t count = generator_.count(degree);
    double* phi = work_[kPhi];
    generator_.template diagonal<W>(degree, phi);
    Pack<W>(0.0).store(phi + count);
    for (std::ptrdiff_t p = 0; p < count; p += kLanes) {
      const Phis<W> phis = Phis<W>::at(Pack<W>::load(phi + p) * half);
      phis.zero.store(phi + p);
      phis.one.store(phi + stride + p);
      phis.two.store(phi + 2 * stride + p);
      phis.three.store(phi + 3 * stride + p);
    }
  }

  template <int W>
  DEMEFIT_INLINE void advance(double time, const Fibre& fibre, int degree, double* moments) {
    moments_.clear_reach(work_[kEven], degree);
    moments_.clear_reach(work_[kOdd], degree);
    const std::array<double*, 5> stages{moments, work_[kOdd], work_[kEven], work_[kOdd], moments};
    for (int stage = 0; stage < 4; ++stage) {
      if (stage != 2 && group_.plan.changing) {
        generator_.set_drift(drifts_[(stage + 1) / 2].data(), frozen_.data());
      }
      const StageUpdate<W> update{stage,    time,          moments, stages[stage + 1],
                                  work_[0], work_.stride()};
      generator_.template apply<W>(stages[stage], fibre, degree, update);
      Pack<W>(0.0).store(update.next + generator_.count(degree));
    }
  }

  const GroupEpoch& group_;
  Generator generator_;
  FibreMoments<Generator> moments_;
  Vectors work_;
  std::vector<double> frozen_;
  std::array<std::vector<double>, 3> drifts_;  // At the step's start, middle and end.
};

}  // namespace

void evolve_explicitly(const GroupEpoch& group, std::vector<double>& state) {
  if (group.plan.is_sparse(group.width)) {
    const Krogstad<SparseGenerator> stepper(group, state);
  } else {
    const Krogstad<RowGenerator> stepper(group, state);
  }
}

}  // namespace demefit::moments
