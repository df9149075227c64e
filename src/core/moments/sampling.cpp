#include "core/moments/sampling.h"

#include <algorithm>
#include <cstddef>
#include <memory>

#include "core/runtime/interrupt.h"

namespace demefit::moments {
namespace {

// Takes [degree][rest] to [rest][derived copies], so that each axis is the first in its turn.
struct AxisTransform {
  const Basis& basis;
  int copies;
  int degrees;
  std::ptrdiff_t rest;
  const double* in;
  double* out;
};

// The coefficient of b_k in the chance of j derived copies, for eight j from `first`. It is a
// difference of Hahn polynomials, whose recurrence runs faster than a table could be read. See
// vignette("engine"), under "From moments to a spectrum".
template <int W>
class HahnWeights {
 public:
  DEMEFIT_INLINE HahnWeights(int copies, int degrees) : copies_(copies), terms_(degrees) {
    for (int l = 0; l < degrees; ++l) {
      const double scale = 1 / ((l + 1.0) * (copies + 1.0 + l));
      terms_[l] = {(2 * l + 1) * scale, 1.0 * l * (copies - l) * scale};
    }
  }

  DEMEFIT_INLINE void fill(int first, int degrees, Pack<W>* weights) const {
    double centred[kLanes + 1];
    double inside[kLanes + 1];
    for (int i = 0; i <= kLanes; ++i) {
      const int j = first + i - 1;
      centred[i] = 2.0 * j - (copies_ - 1);
      inside[i] = j >= 0 && j < copies_ ? 1 : 0;
    }
    const Pack<W> u[2] = {Pack<W>::load(centred), Pack<W>::load(centred + 1)};
    Pack<W> now[2] = {Pack<W>::load(inside), Pack<W>::load(inside + 1)};
    Pack<W> before[2] = {0.0, 0.0};
    weights[1] = (now[0] - now[1]) * 0.5;
    weights[0] = weights[1] * weights[1] * 2.0;
    for (int l = 0; l + 2 < degrees; ++l) {
      DEMEFIT_UNROLL for (int side = 0; side < 2; ++side) {
        const Pack<W> next =
            (u[side] * terms_[l].now) * now[side] - before[side] * terms_[l].before;
        before[side] = now[side];
        now[side] = next;
      }
      weights[l + 2] = (now[0] - now[1]) * (l + 1.5);
    }
  }

 private:
  struct Term {
    double now;
    double before;
  };
  int copies_;
  std::vector<Term> terms_;
};

// The coefficient of x^k in choose(n, j) x^j (1 - x)^(n - j).
template <int W>
DEMEFIT_INLINE void fill_power_weights(int copies, int first, int degrees, Pack<W>* weights) {
  double lanes[kLanes] = {};
  double choose = 1;
  for (int k = 0; k < degrees; ++k) {
    for (int j = first; j < first + kLanes && j <= k; ++j) {
      lanes[j - first] = j == k ? choose : -lanes[j - first] * (copies - k + 1) / (k - j);
    }
    weights[k] = Pack<W>::load(lanes);
    choose *= (copies - k) / (k + 1.0);
  }
}

struct Transform {
  template <int W>
  DEMEFIT_INLINE static void run(const AxisTransform& axis) {
    constexpr int kRows = W / 2;
    constexpr std::ptrdiff_t kBetweenInterrupts = 1 << 20;
    const HahnWeights<W> hahn(axis.copies, axis.degrees);
    std::vector<Pack<W>> weights(axis.degrees + 2, 0.0);
    // Even Legendre degrees are symmetric in j and odd ones antisymmetric, so half the j give all.
    const int last = axis.basis.legendre() ? axis.copies / 2 : axis.copies;
    std::ptrdiff_t work = 0;
    for (int first = 0; first <= last; first += kLanes) {
      if (axis.basis.legendre()) {
        hahn.fill(first, axis.degrees, weights.data());
      } else {
        fill_power_weights(axis.copies, first, axis.degrees, weights.data());
      }
      const int lanes = std::min(kLanes, last + 1 - first);
      std::ptrdiff_t row = 0;
      for (; row + kRows <= axis.rest; row += kRows)
        apply<W, kRows>(axis, weights, first, lanes, row);
      for (; row < axis.rest; ++row) apply<W, 1>(axis, weights, first, lanes, row);
      work += axis.rest * axis.degrees;
      if (work > kBetweenInterrupts) {
        work = 0;
        check_interrupt();
      }
    }
  }

  template <int W, int Rows>
  DEMEFIT_INLINE static void apply(const AxisTransform& axis, const std::vector<Pack<W>>& weights,
                                   int first, int lanes, std::ptrdiff_t row) {
    Pack<W> even[Rows];
    Pack<W> odd[Rows];
    const double* in = axis.in + row;
    DEMEFIT_UNROLL for (int r = 0; r < Rows; ++r) {
      even[r] = weights[0] * in[r];
      odd[r] = 0.0;
    }
    for (int k = 1; k < axis.degrees; k += 2) {
      const double* odd_in = in + k * axis.rest;
      // Past the last degree the weight is 0, so any row will do.
      const double* even_in = k + 1 < axis.degrees ? odd_in + axis.rest : in;
      DEMEFIT_UNROLL for (int r = 0; r < Rows; ++r) {
        odd[r] = odd[r] + weights[k] * odd_in[r];
        even[r] = even[r] + weights[k + 1] * even_in[r];
      }
    }
    DEMEFIT_UNROLL for (int r = 0; r < Rows; ++r) {
      double low[kLanes];
      double high[kLanes];
      (even[r] + odd[r]).store(low);
      (even[r] - odd[r]).store(high);
      double* out = axis.out + (row + r) * (axis.copies + 1);
      if (axis.basis.legendre()) {
        for (int i = 0; i < lanes; ++i) {
          out[axis.copies - first - i] = high[i];
          out[first + i] = low[i];
        }
      } else {
        std::copy_n(low, lanes, out + first);
      }
    }
  }
};

// Copies the moments below `degrees`, which are by sample, to an array with the lanes varying
// fastest, and then the first sample. Those that the set lacks are left as they are.
void gather_box(const std::vector<double>& state, int width, const IndexSet& set,
                const std::vector<int>& sample_of_axis, const int* degrees, double* box) {
  const int last = set.axes() - 1;
  std::ptrdiff_t strides[kMaxAxes + 1] = {width};
  for (int i = 0; i <= last; ++i) strides[i + 1] = strides[i] * degrees[i];
  int k[kMaxAxes] = {};
  for (int axis = 0; axis >= 0;) {
    const IndexSet::Row row = set.find(k);
    for (int t = 0; t < std::min(row.length, degrees[sample_of_axis[last]]); ++t) {
      double* to = box + t * strides[sample_of_axis[last]];
      for (int lane = 0; lane < width; ++lane) to[lane] = state[(row.start + t) * width + lane];
    }
    for (axis = last - 1; axis >= 0; --axis) {
      const int sample = sample_of_axis[axis];
      box += strides[sample];
      if (++k[axis] < degrees[sample]) break;
      box -= strides[sample + 1];
      k[axis] = 0;
    }
  }
}

}  // namespace

void sample_spectrum(const std::vector<double>& state, int width, const IndexSet& set,
                     const std::vector<int>& sample_of_axis, const Marginal& marginal,
                     const Basis& basis, Simd simd, double* spectrum) {
  int degrees[kMaxAxes] = {};
  std::ptrdiff_t size = width;
  int transforms = 0;
  for (int i = 0; i < set.axes(); ++i) {
    const int sample = sample_of_axis[i];
    degrees[sample] = std::min({set.bounds().axis[i], set.bounds().total, marginal[sample]}) + 1;
    size *= degrees[sample];
    if (marginal[sample] > 0) ++transforms;
  }

  // The transforms go to and fro between a spare array and the spectrum, where they must end.
  const std::unique_ptr<double[]> spare(
      new double[transforms == 1 ? size : width * cell_count(marginal)]);
  double* in = transforms % 2 == 1 ? spare.get() : spectrum;
  double* out = transforms % 2 == 1 ? spectrum : spare.get();
  std::fill_n(in, size, 0.0);
  gather_box(state, width, set, sample_of_axis, degrees, in);
  for (int i = set.axes() - 1; i >= 0; --i) {
    if (marginal[i] == 0) continue;
    const std::ptrdiff_t rest = size / degrees[i];
    run_kernel<Transform>(simd, AxisTransform{basis, marginal[i], degrees[i], rest, in, out});
    size = rest * (marginal[i] + 1);
    std::swap(in, out);
  }
}

}  // namespace demefit::moments
