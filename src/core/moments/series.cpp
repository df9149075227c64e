// Any neutral group, by a Chebyshev series for the exponential of its generator. Its cost grows as
// the square root of the fastest rate. Sizes that change are held constant in each half of a step,
// at values that give order 4.
#include <algorithm>
#include <utility>

#include "core/moments/ellipse.h"
#include "core/moments/row_generator.h"
#include "core/moments/sparse_generator.h"
#include "core/runtime/interrupt.h"

namespace demefit::moments {
namespace {

template <class Generator>
class Series {
 public:
  Series(const GroupEpoch& group, std::vector<double>& state)
      : group_(group),
        mixing_(group.epochs, group.width, group.plan.axes, group.set.bounds().axis),
        generator_(group),
        moments_(group, generator_, state),
        work_(2, generator_.count(group.plan.degree + generator_.reach())),
        drift_(static_cast<std::size_t>(group.axes()) * group.width),
        none_(drift_.size()) {
    run_kernel<Series>(group.simd, *this);
    moments_.store(state);
  }

  template <int W>
  DEMEFIT_INLINE static void run(Series& self) {
    for (const TimeStep& step : self.group_.plan.steps) {
      const int parts = self.group_.plan.changing ? 2 : 1;
      const double time = (step.from - step.to) / parts;
      for (int half = 0; half < parts; ++half) {
        const std::vector<SeriesTerm> terms =
            exponential_series(self.prepare(step, half).times(time), self.group_.plan.depth);
        for (std::size_t f = 0; f < self.moments_.size(); ++f) {
          const Fibre& fibre = self.generator_.fibres()[f];
          self.advance<W>(terms, time, fibre, std::min(step.degree, fibre.degree),
                          self.moments_[f]);
        }
      }
    }
  }

 private:
  // The plan's ellipse serves points near its own, whose results then differ smoothly. It is
  // stretched for any other.
  Ellipse prepare(const TimeStep& step, int half) {
    double most[kMaxAxes] = {};
    double* drift = drift_.data();
    for (int i = 0; i < group_.axes(); ++i) {
      for (int lane = 0; lane < group_.width; ++lane, ++drift) {
        const SizeCurve& size = group_.population(i, lane).size;
        *drift = group_.duration(lane) * half_step_drifts(size, step.from, step.to)[half];
        most[i] = std::max(most[i], *drift);
      }
    }
    generator_.set_drift(drift_.data(), none_.data());
    const Ellipse& planned = step.ellipses[half];
    return planned.times(std::max(1.0, mixing_.length(most, step.degree) / planned.length));
  }

  template <int W>
  DEMEFIT_INLINE void advance(const std::vector<SeriesTerm>& terms, double time, const Fibre& fibre,
                              int degree, double* sum) {
    using P = Pack<W>;
    constexpr std::ptrdiff_t kBetweenInterrupts = 1 << 17;
    const std::ptrdiff_t count = generator_.count(degree);
    double* now = work_[0];
    double* other = work_[1];
    for (double* vector : {now, other}) {
      std::copy_n(sum, count + kLanes, vector);
      moments_.clear_reach(vector, degree);
    }
    // The last change is still at hand, so the sum takes two at a time and is read half as often.
    bool adds = terms.size() % 2 == 0;
    double weight = 0;
    for (const SeriesTerm& term : terms) {
      const double step = term.step * time;
      const double momentum = term.momentum;
      const double last_weight = std::exchange(weight, term.weight);
      adds = !adds;
      generator_.template apply<W>(
          now, fibre, degree, [=](std::ptrdiff_t p, const P& slope) DEMEFIT_LAMBDA {
            const P here = P::load(now + p);
            const P last = here - P::load(other + p);
            const P change = slope * step + last * momentum;
            (here + change).store(other + p);
            if (adds) (P::load(sum + p) + (last * last_weight + change * weight)).store(sum + p);
          });
      P(0.0).store(other + count);
      std::swap(now, other);
      if ((work_done_ += count) > kBetweenInterrupts) {
        work_done_ = 0;
        check_interrupt();
      }
    }
    P(0.0).store(sum + count);
  }

  const GroupEpoch& group_;
  Mixing mixing_;
  Generator generator_;
  FibreMoments<Generator> moments_;
  Vectors work_;
  std::vector<double> drift_;
  std::vector<double> none_;
  std::ptrdiff_t work_done_ = 0;
};

}  // namespace

void evolve_by_series(const GroupEpoch& group, std::vector<double>& state) {
  if (group.plan.is_sparse(group.width)) {
    const Series<SparseGenerator> series(group, state);
  } else {
    const Series<RowGenerator> series(group, state);
  }
}

}  // namespace demefit::moments
