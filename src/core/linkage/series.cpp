#include "core/linkage/series.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/runtime/interrupt.h"

namespace demefit::linkage {
namespace {

// The epoch is cut into `parts`. In each, the eigenvalues of the generator times the time have real
// parts from -`reach` to 0.
struct Shape {
  double parts;
  double reach;
  double degree;
};

Shape shape_of(const Rates& rates, double rho) {
  // Four copies migrate, each to and fro, and the fastest mode of drift has rate 6.
  const double moves = 4 * rates.migration * rates.duration;
  const double reach = 1.05 * (2 * moves + (rho + 6 * rates.drift) * rates.duration) + 0.1;
  // Migration in a circle gives complex eigenvalues, at which terms grow by exp(moves / 4). And a
  // second part damps the rounding that the first leaves in whatever decays fast.
  const double parts = std::max(std::ceil(moves / 8), reach > 30 ? 2.0 : 1.0);
  // Coefficient k is about exp(-k^2 / reach), and is to fall to 1e-16.
  const double each = reach / parts;
  return {parts, each, std::ceil(8 + std::sqrt(each) * (6 + std::sqrt(moves / parts / 4)))};
}

// Those of exp(reach (x - 1) / 2), which are Bessel functions I_k(reach / 2), scaled to sum to 1.
// Their recurrence is stable downwards.
std::vector<double> coefficients(const Shape& shape) {
  const auto degree = static_cast<int>(shape.degree);
  std::vector<double> values(degree + 2);
  values[degree] = 1;
  for (int k = degree; k > 0; --k) values[k - 1] = values[k + 1] + 4 * k / shape.reach * values[k];
  values.pop_back();
  values[0] /= 2;
  double sum = 0;
  for (const double value : values) sum += value;
  for (double& value : values) value /= sum;
  return values;
}

struct Series {
  template <int W>
  DEMEFIT_INLINE static void run(const Generator& generator, const double* rho,
                                 AlignedVector& state, AlignedVector& memory) {
    const Shape shape = shape_of(generator.rates, *std::max_element(rho, rho + kLanes));
    const std::vector<double> weights = coefficients(shape);
    const std::size_t length = state.size();
    const int size = generator.size();
    memory.resize(std::max(memory.size(), 3 * length + generator.others.entries.size()));
    Packs<W> sum{state.data()};
    Packs<W> last{memory.data()};
    Packs<W> before{memory.data() + length};
    const Packs<W> diagonal{memory.data() + 2 * length};
    double* values = memory.data() + 3 * length;

    // The polynomials' argument is X = 1 + 2 t A / reach. These are the entries of 2 X.
    const double time = 4 * generator.rates.duration / shape.parts / shape.reach;
    const Generator::Times times = generator.times(time, 0);
    generator.write_others(times, values);
    for (int i = 0; i < size; ++i) {
      diagonal.set(i, 2.0 + generator.own(i, times, Pack<W>::load(rho)));
    }
    for (int part = 0; part < shape.parts; ++part) {
      for (int i = 0; i < size; ++i) {
        last.set(i, sum[i]);
        before.set(i, 0.0);
        sum.set(i, sum[i] * weights[0]);
      }
      for (std::size_t k = 1; k < weights.size(); ++k) {
        const double scale = k == 1 ? 0.5 : 1;
        for (int i = 0; i < size; ++i) {
          const Pack<W> own = diagonal[i] * last[i] + time * generator.source[i];
          const Pack<W> next = generator.add_others(own, i, values, last) * scale - before[i];
          before.set(i, next);
          sum.set(i, sum[i] + next * weights[k]);
        }
        std::swap(last.data, before.data);
        if (size > kManyStatistics && k % 16 == 0) check_interrupt();
      }
    }
  }
};

}  // namespace

double series_length(const Rates& rates, double rho) {
  const Shape shape = shape_of(rates, rho);
  return shape.parts * shape.degree;
}

void advance_by_series(const Generator& generator, const double* rho, Simd simd,
                       AlignedVector& state, AlignedVector& memory) {
  run_kernel<Series>(simd, generator, rho, state, memory);
}

}  // namespace demefit::linkage
