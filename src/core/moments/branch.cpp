#include "core/moments/branch.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/runtime/interrupt.h"

namespace demefit::moments {
namespace {

// Layer j holds the moments of b_j(Y) times the old basis, and follows from the two before it.
class Layers {
 public:
  Layers(std::vector<double> state, const IndexSet& set, const std::vector<double>& weights,
         const Basis& basis)
      : set_(set), weights_(weights), basis_(basis), now_(std::move(state)), other_(now_.size()) {}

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
      double* out = other_.data() + row.start;
      for (int t = 0; t < length; ++t) out[t] *= keep;
      for (int i = 0; i < last; ++i) {
        if (weights_[i] != 0) add_across_rows(k, i, weights_[i] * scale, length, out);
      }
      if (weights_[last] != 0) add_along_row(row, weights_[last] * scale, length, out);
    });
    std::swap(now_, other_);
    ++layer_;
  }

 private:
  void add_across_rows(int* k, int axis, double weight, int length, double* out) const {
    for (const int shift : {-1, 1}) {
      const double factor = weight * (shift > 0 ? basis_.up(k[axis]) : basis_.down(k[axis]));
      k[axis] += shift;
      const IndexSet::Row row = set_.find(k);
      k[axis] -= shift;
      const double* in = now_.data() + row.start;
      for (int t = 0; t < std::min(length, row.length); ++t) out[t] += factor * in[t];
    }
  }

  void add_along_row(IndexSet::Row row, double weight, int length, double* out) const {
    const double* in = now_.data() + row.start;
    for (int t = 0; t < length; ++t) {
      const double above = t + 1 < row.length ? basis_.up(t) * in[t + 1] : 0;
      out[t] += weight * (t > 0 ? above + basis_.down(t) * in[t - 1] : above);
    }
  }

  const IndexSet& set_;
  const std::vector<double>& weights_;
  const Basis& basis_;
  std::vector<double> now_;
  std::vector<double> other_;
  int layer_ = 0;
};

}  // namespace

std::vector<double> branch(const std::vector<double>& state, const IndexSet& from,
                           const IndexSet& to, const std::vector<double>& weights,
                           const Basis& basis) {
  constexpr std::size_t kLongLayer = 10000;
  std::vector<double> out(to.size());
  Layers layers(state, from, weights, basis);
  const auto copy = [&](const int* k, std::ptrdiff_t start, int length) {
    const IndexSet::Row old = from.find(k + 1);
    std::copy_n(layers.moments().data() + old.start, std::min(length, old.length), &out[start]);
  };
  to.for_each_row([&](const int* k, IndexSet::Row row) {
    if (k[0] > layers.layer()) {
      if (from.size() > kLongLayer) check_interrupt();
      layers.next(to.bounds().total - k[0]);
    }
    copy(k, row.start, row.length);
  });
  return out;
}

}  // namespace demefit::moments
