#include "core/moments/branch.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/runtime/interrupt.h"
#include "core/runtime/simd.h"

namespace demefit::moments {
namespace {

// Layer j holds the moments of b_j(Y) times the old basis, and follows from the two before it.
template <std::ptrdiff_t Width>
class Layers {
 public:
  Layers(std::vector<double> state, const IndexSet& set, const Stage* const* stages,
         const Basis& basis)
      : set_(set), basis_(basis), now_(std::move(state)), other_(now_.size()) {
    for (int axis = 0; axis < set.axes(); ++axis) {
      Source source{axis, {}};
      for (int lane = 0; lane < Width; ++lane) source.weight[lane] = stages[lane]->weights[axis];
      if (source.weight != Lanes{}) sources_.push_back(source);
    }
  }

  int layer() const { return layer_; }
  const std::vector<double>& moments() const { return now_; }

  // Only degrees up to `max_degree` are brought up to date.
  void next(int max_degree) {
    const int last = set_.axes() - 1;
    const double scale = 1 / basis_.up(layer_);
    const double keep = -basis_.down(layer_) * scale;
    set_.for_each_row([&](int* k, IndexSet::Row row) {
      const int length = std::min(row.length, max_degree + 1 - std::accumulate(k, k + last, 0));
      if (length <= 0) return;
      double* out = other_.data() + row.start * Width;
      for (int t = 0; t < length * Width; ++t) out[t] *= keep;
      for (const Source& source : sources_) {
        if (source.axis < last) {
          add_across_rows(k, source, scale, length, out);
        } else {
          add_along_row(row, source.weight, scale, length, out);
        }
      }
    });
    std::swap(now_, other_);
    ++layer_;
  }

 private:
  using Lanes = std::array<double, Width>;

  struct Source {
    int axis;
    Lanes weight;
  };

  static void add(const Lanes& weight, double factor, const double* __restrict in,
                  double* __restrict out) {
    for (int lane = 0; lane < Width; ++lane) out[lane] += weight[lane] * factor * in[lane];
  }

  void add_across_rows(int* k, const Source& source, double scale, int length, double* out) const {
    const int axis = source.axis;
    const Lanes weight = source.weight;
    for (const int shift : {-1, 1}) {
      const double factor = scale * (shift > 0 ? basis_.up(k[axis]) : basis_.down(k[axis]));
      if (factor == 0) continue;
      k[axis] += shift;
      const IndexSet::Row row = set_.find(k);
      k[axis] -= shift;
      const double* in = now_.data() + row.start * Width;
      for (int t = 0; t < std::min(length, row.length); ++t)
        add(weight, factor, in + t * Width, out + t * Width);
    }
  }

  void add_along_row(IndexSet::Row row, const Lanes weight, double scale, int length,
                     double* out) const {
    const double* in = now_.data() + row.start * Width;
    for (int t = 0; t < length; ++t, in += Width, out += Width) {
      const double* above = t + 1 < row.length ? in + Width : in;
      const double* below = t > 0 ? in - Width : in;
      const double up = t + 1 < row.length ? basis_.up(t) : 0;
      const double down = basis_.down(t);
      Lanes sum;
      for (int lane = 0; lane < Width; ++lane) sum[lane] = up * above[lane] + down * below[lane];
      add(weight, scale, sum.data(), out);
    }
  }

  const IndexSet& set_;
  const Basis& basis_;
  std::vector<Source> sources_;
  std::vector<double> now_;
  std::vector<double> other_;
  int layer_ = 0;
};

template <std::ptrdiff_t Width>
std::vector<double> add_axis(const std::vector<double>& state, const IndexSet& from,
                             const IndexSet& to, const Stage* const* stages, const Basis& basis) {
  constexpr std::size_t kLongLayer = 10000;
  std::vector<double> out(to.size() * Width);
  Layers<Width> layers(state, from, stages, basis);
  to.for_each_row([&](const int* k, IndexSet::Row row) {
    if (k[0] > layers.layer()) {
      if (from.size() > kLongLayer) check_interrupt();
      layers.next(to.bounds().total - k[0]);
    }
    const IndexSet::Row old = from.find(k + 1);
    std::copy_n(layers.moments().data() + old.start * Width,
                std::min(row.length, old.length) * Width, &out[row.start * Width]);
  });
  return out;
}

}  // namespace

std::vector<double> branch(const std::vector<double>& state, int width, const IndexSet& from,
                           const IndexSet& to, const Stage* const* stages, const Basis& basis) {
  return (width == 1 ? add_axis<1> : add_axis<kLanes>)(state, from, to, stages, basis);
}

}  // namespace demefit::moments
