// Two neutral populations of constant size. The exponential of their generator is a contour
// integral, which a sum over eight complex nodes, one in each lane, gives to rounding.
#include <algorithm>

#include "core/moments/resolvents.h"
#include "core/moments/steppers.h"
#include "core/runtime/interrupt.h"

namespace demefit::moments {
namespace {

// On the negative real axis, exp(x) is the sum of Re(weight / (node - x)) within 6e-16. The nodes
// are the poles of the Caratheodory-Fejer approximation of degree 16, one of each conjugate pair.
// tools/make_contour.py makes this table.
constexpr double kNodeReal[kLanes] = {6.416177699099483,  5.948152268951234,  4.993174737718069,
                                      3.509103608415018,  1.4193758971858133, -1.413928462488652,
                                      -5.264971343442207, -10.843917078695654};
constexpr double kNodeImaginary[kLanes] = {
    1.1941223933701346, 3.58745736201831,   5.996881713603921, 8.436198985884344,
    10.92536348449668,  13.497725698892689, 16.22022147316785, 19.27744616718121};
constexpr double kWeightReal[kLanes] = {
    129.0017560584553,  -226.79550357724213,  125.03678492358316,     -30.119170536936615,
    2.9586014230109314, -0.08204627405990061, -0.0004230348496585503, 1.0180363105538726e-06};
constexpr double kWeightImaginary[kLanes] = {
    449.18881524475944,  -203.89443408953625, 22.380782194055627,    11.502810556414314,
    -3.5373176660741343, 0.31486932342104096, -0.008778593858317255, 4.844003654114376e-05};

// std::complex takes no vector type, and its products check for infinities.
template <int W>
struct Complex {
  Pack<W> re;
  Pack<W> im;

  DEMEFIT_INLINE Complex operator+(const Complex& b) const { return {re + b.re, im + b.im}; }
  DEMEFIT_INLINE Complex operator-(const Complex& b) const { return {re - b.re, im - b.im}; }
  DEMEFIT_INLINE Complex operator*(const Complex& b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  DEMEFIT_INLINE Complex operator+(const Pack<W>& b) const { return {re + b, im}; }
  DEMEFIT_INLINE Complex operator*(const Pack<W>& b) const { return {re * b, im * b}; }
  DEMEFIT_INLINE Complex operator*(double b) const { return {re * b, im * b}; }
  DEMEFIT_INLINE friend Complex inverse(const Complex& a) {
    const Pack<W> scale = 1.0 / (a.re * a.re + a.im * a.im);
    return {a.re * scale, (0.0 - a.im) * scale};
  }
};

struct Contour {
  template <int W>
  DEMEFIT_INLINE static void run(const GroupEpoch& group, std::vector<double>& state) {
    const Fibres& fibres = *group.plan.fibres;
    const Complex<W> node{Pack<W>::load(kNodeReal), Pack<W>::load(kNodeImaginary)};
    const Complex<W> weight{Pack<W>::load(kWeightReal), Pack<W>::load(kWeightImaginary)};
    PairResolvent<W, Complex<W>> resolvent(group.basis, fibres.max_degree, group.rate(0, 1),
                                           group.rate(1, 0));
    double* moments = state.data();
    const double* mutation = fibres.mutation.data();
    for (const TimeStep& step : group.plan.steps) {
      const double time = (step.from - step.to) * group.duration();
      const Pack<W> drift[2] = {time / group.population(0).size.end(),
                                time / group.population(1).size.end()};
      for (const Fibre& fibre : fibres.list) {
        const int degree = std::min(step.degree, fibre.degree);
        const int* positions = fibres.positions.data() + fibre.start;
        const Complex<W> source = inverse(node) * (time * fibre.mutation);
        const auto right = [&](int p) DEMEFIT_LAMBDA {
          return source * mutation[p] + Pack<W>(moments[positions[p]]);
        };
        const auto sink = [&](int p, const Complex<W>& u)
                              DEMEFIT_LAMBDA { moments[positions[p]] = (weight * u).re.sum(); };
        resolvent.prepare(node, time, drift, degree);
        resolvent.solve(right, sink);
        fibres.clear_above(degree, fibre, state);
        if (fibres.order.count(degree) > kLongSweep) check_interrupt();
      }
    }
  }
};

}  // namespace

void evolve_by_contour(const GroupEpoch& group, std::vector<double>& state) {
  run_kernel<Contour>(group.simd, group, state);
}

}  // namespace demefit::moments
