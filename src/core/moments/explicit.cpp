// Any group, by Krogstad's exponential Runge-Kutta scheme of order 4, which takes the generator's
// diagonal exactly.
#include <algorithm>
#include <array>

#include "core/moments/generator.h"
#include "core/moments/steppers.h"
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

class Krogstad {
 public:
  explicit Krogstad(const GroupEpoch& group)
      : group_(group),
        stencil_(group.plan.stencil),
        fibres_(group.plan.fibres),
        generator_(group),
        size_(room(fibres_.max_degree)),
        work_(size_ * kVectors),
        shell_(stencil_.shell_size[fibres_.max_degree] + 2 * kLanes) {
    std::ptrdiff_t start = 0;
    for (const Fibre& fibre : fibres_.list) {
      starts_.push_back(start);
      start += room(fibre.degree);
    }
    moments_.resize(start);
    for_each_moment(fibres_.max_degree, [&](int p, std::ptrdiff_t place) {
      vector(kMutation)[place] = fibres_.mutation[p];
    });
  }

  // Calls visit(position in the state, moment).
  template <class Visit>
  void exchange(const Visit& visit) {
    for (std::size_t f = 0; f < starts_.size(); ++f) {
      const int* positions = fibres_.positions.data() + fibres_.list[f].start;
      double* moments = moments_.data() + starts_[f];
      for_each_moment(fibres_.list[f].degree,
                      [&](int p, std::ptrdiff_t place) { visit(positions[p], moments[place]); });
    }
  }

  template <int W>
  DEMEFIT_INLINE static void run(Krogstad& self) {
    int active = self.fibres_.max_degree;
    for (const Step& step : self.group_.plan.steps) {
      const int degree = std::min(step.degree, self.fibres_.max_degree);
      self.prepare<W>(step, degree);
      for (std::size_t f = 0; f < self.starts_.size(); ++f) {
        const Fibre& fibre = self.fibres_.list[f];
        double* moments = self.moments_.data() + self.starts_[f];
        self.clear(moments, degree + 1, std::min(active, fibre.degree));
        self.advance<W>(step, std::min(degree, fibre.degree), fibre.mutation, moments);
      }
      active = degree;
      check_interrupt();
    }
  }

 private:
  enum Vector { kEven, kOdd, kFirst, kMiddle, kMutation, kPhi, kVectors = kPhi + 4 };

  std::ptrdiff_t room(int degree) const {
    const int top = degree + (generator_.raises_degree() ? kBandReach : 0);
    return stencil_.shell_start[top + 1] + std::ptrdiff_t{2} * kLanes;
  }
  double* vector(int which) { return work_.data() + which * size_; }

  void clear(double* moments, int from, int to) const {
    if (from > to) return;
    std::fill(moments + stencil_.shell_start[from], moments + stencil_.shell_start[to + 1], 0.0);
  }

  // Calls visit(graded position, place among the padded shells).
  template <class Visit>
  void for_each_moment(int max_degree, const Visit& visit) const {
    int p = 0;
    for (int degree = 0; degree <= max_degree; ++degree) {
      for (int i = 0; i < stencil_.shell_size[degree]; ++i)
        visit(p++, stencil_.shell_start[degree] + i);
    }
  }

  // Stores the phi functions of half the step.
  template <int W>
  DEMEFIT_INLINE void prepare(const Step& step, int max_degree) {
    const double half = (step.from - step.to) * group_.epoch.duration / 2;
    generator_.freeze_diagonal((step.from + step.to) / 2);
    const std::ptrdiff_t size = size_;
    double* diagonal = shell_.data();
    for (int degree = 0; degree <= max_degree; ++degree) {
      generator_.diagonal<W>(degree, diagonal);
      double* phi = vector(kPhi) + stencil_.shell_start[degree];
      const int count = stencil_.shell_size[degree];
      for (int i = 0; i < count; i += kLanes) {
        const Phis<W> phis = Phis<W>::at(Pack<W>::load(diagonal + i) * half);
        phis.zero.store(phi + i);
        phis.one.store(phi + size + i);
        phis.two.store(phi + 2 * size + i);
        phis.three.store(phi + 3 * size + i);
      }
    }
  }

  template <int W>
  DEMEFIT_INLINE void advance(const Step& step, int degree, double mutation, double* moments) {
    if (generator_.raises_degree()) {
      clear(vector(kEven), degree + 1, degree + kBandReach);
      clear(vector(kOdd), degree + 1, degree + kBandReach);
    }
    const double time = (step.from - step.to) * group_.epoch.duration;
    const double middle = (step.from + step.to) / 2;
    const std::array<double, 4> times{step.from, middle, middle, step.to};
    const std::array<double*, 5> stages{moments, vector(kOdd), vector(kEven), vector(kOdd),
                                        moments};
    for (int stage = 0; stage < 4; ++stage) {
      if (stage != 2) generator_.set_time(times[stage]);
      for (int n = 0; n <= degree; ++n) {
        generator_.apply<W>(stages[stage], n, degree, shell_.data());
        finish_shell<W>(stage, n, time, mutation, moments, stages[stage + 1]);
      }
    }
  }

  // Turns the rest of the generator on one shell into that shell of the next stage.
  template <int W>
  DEMEFIT_INLINE void finish_shell(int stage, int degree, double time, double mutation,
                                   const double* moments, double* next) {
    using P = Pack<W>;
    const std::ptrdiff_t size = size_;
    const std::ptrdiff_t start = stencil_.shell_start[degree];
    const std::ptrdiff_t end = stencil_.shell_start[degree + 1];
    const double* shell = shell_.data();
    double* work = work_.data();
    for (std::ptrdiff_t p = start; p < end; p += kLanes) {
      const auto load = [&](int which) DEMEFIT_LAMBDA { return P::load(work + which * size + p); };
      const P rest = P::load(shell + (p - start)) * time;
      if (stage == 0) {
        const P first = rest + load(kMutation) * (mutation * time);
        rest.store(work + kFirst * size + p);
        (load(kPhi) * P::load(moments + p) + load(kPhi + 1) * first * 0.5).store(next + p);
        continue;
      }
      const P change = rest - load(kFirst);
      if (stage == 1) {
        change.store(work + kMiddle * size + p);
        (load(kOdd) + load(kPhi + 2) * change).store(next + p);
        continue;
      }
      const Phis<W> phis =
          Phis<W>{load(kPhi), load(kPhi + 1), load(kPhi + 2), load(kPhi + 3)}.at_twice();
      if (stage == 2) {
        const P first = load(kFirst) + load(kMutation) * (mutation * time);
        const P euler = phis.zero * P::load(moments + p) + phis.one * first;
        (euler + (phis.two * 2.0 - phis.three * 4.0) * (load(kMiddle) + change))
            .store(work + kMiddle * size + p);
        (euler + phis.two * change * 2.0).store(next + p);
      } else {
        (load(kMiddle) + (phis.three * 4.0 - phis.two) * change).store(next + p);
      }
    }
  }

  const GroupEpoch& group_;
  const Stencil& stencil_;
  const Fibres& fibres_;
  Generator generator_;
  std::ptrdiff_t size_;
  AlignedVector work_;
  AlignedVector shell_;
  AlignedVector moments_;
  std::vector<std::ptrdiff_t> starts_;
};

}  // namespace

void evolve_explicitly(const GroupEpoch& group, std::vector<double>& state) {
  Krogstad stepper(group);
  stepper.exchange([&](int position, double& moment) { moment = state[position]; });
  run_kernel<Krogstad>(group.simd, stepper);
  stepper.exchange([&](int position, double& moment) { state[position] = moment; });
}

}  // namespace demefit::moments
