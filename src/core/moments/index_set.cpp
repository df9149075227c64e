#include "core/moments/index_set.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace demefit::moments {
namespace {

// Both arguments count multi-indices by their degree, and so does the result, up to `limit`.
std::vector<double> convolve(const std::vector<double>& a, const std::vector<double>& b,
                             int limit) {
  std::vector<double> out(std::min<std::size_t>(a.size() + b.size() - 1, limit + 1));
  for (std::size_t i = 0; i < std::min(a.size(), out.size()); ++i) {
    for (std::size_t j = 0; j < std::min(b.size(), out.size() - i); ++j) out[i + j] += a[i] * b[j];
  }
  return out;
}

}  // namespace

double simplex_size(int axes, int degree) {
  double size = 1;
  for (int i = 1; i <= axes; ++i) size *= (degree + 1.0 * i) / i;
  return size;
}

double Bounds::count() const {
  double box = 1;
  double widest = 1;
  for (const int degree : axis) {
    box *= degree + 1.0;
    widest = std::max(widest, degree + 1.0);
  }
  // Counting is not worth its time for a small set, nor for one with a vast axis.
  constexpr double kSmall = 500;
  constexpr double kVast = 5e3;
  if (box < kSmall || widest > kVast) return box;
  if (axis.size() == 2 && box < 1e5) return box;
  // By the number of classes that may be occupied, and then by degree.
  const bool limited = occupied < static_cast<int>(classes.size());
  std::vector<std::vector<double>> all(limited ? occupied + 1 : 1, {1});
  for (const Cap& cap : classes) {
    std::vector<double> inside{1};
    for (int i = 0; i < static_cast<int>(axis.size()); ++i) {
      if (has_axis(cap.axes, i)) {
        inside = convolve(inside, std::vector<double>(axis[i] + 1, 1), cap.degree);
      }
    }
    if (!limited) all[0] = convolve(all[0], inside, total);
    inside[0] = 0;
    for (std::size_t allowed = all.size() - 1; allowed > 0; --allowed) {
      const std::vector<double> more = convolve(all[allowed - 1], inside, total);
      all[allowed].resize(std::max(all[allowed].size(), more.size()));
      for (std::size_t degree = 0; degree < more.size(); ++degree)
        all[allowed][degree] += more[degree];
    }
  }
  return std::accumulate(all.back().begin(), all.back().end(), 0.0);
}

IndexSet::IndexSet(Bounds bounds)
    : bounds_(std::move(bounds)), first_(axes(), std::vector<int>{0}) {
  // Axes in no class have degree 0, and are put in one more.
  std::vector<int> class_left(bounds_.classes.size() + 1);
  std::vector<int> class_of(axes(), static_cast<int>(bounds_.classes.size()));
  for (std::size_t c = 0; c < bounds_.classes.size(); ++c) {
    class_left[c] = bounds_.classes[c].degree;
    for (int i = 0; i < axes(); ++i) {
      if (has_axis(bounds_.classes[c].axes, i)) class_of[i] = static_cast<int>(c);
    }
  }
  add_nodes(0, bounds_.total, bounds_.occupied, class_left, class_of);
}

void IndexSet::add_nodes(int axis, int total_left, int classes_left, std::vector<int>& class_left,
                         const std::vector<int>& class_of) {
  int& left = class_left[class_of[axis]];
  const bool empty = bounds_.axis[axis] > 0 && left == bounds_.classes[class_of[axis]].degree;
  const int top = empty && classes_left == 0 ? 0 : std::min({bounds_.axis[axis], left, total_left});
  first_[axis].push_back(first_[axis].back() + top + 1);
  if (axis + 1 == axes()) return;
  for (int k = 0; k <= top; ++k, --left) {
    add_nodes(axis + 1, total_left - k, classes_left - (empty && k > 0 ? 1 : 0), class_left,
              class_of);
  }
  left += top + 1;
}

std::vector<double> reindex(const std::vector<double>& state, int width, const IndexSet& from,
                            const IndexSet& to, int dropped) {
  std::vector<double> out(to.size() * width);
  const int last = to.axes() - 1;
  int old_k[kMaxAxes + 1] = {};
  to.for_each_row([&](const int* k, IndexSet::Row row) {
    for (int i = 0; i < last; ++i) old_k[dropped >= 0 && i >= dropped ? i + 1 : i] = k[i];
    if (dropped <= last) {
      const IndexSet::Row old = from.find(old_k);
      std::copy_n(state.data() + old.start * width, std::min(row.length, old.length) * width,
                  &out[row.start * width]);
      return;
    }
    for (old_k[last] = 0; old_k[last] < row.length; ++old_k[last]) {
      const IndexSet::Row old = from.find(old_k);
      if (old.length == 0) continue;
      std::copy_n(&state[old.start * width], width, &out[(row.start + old_k[last]) * width]);
    }
  });
  return out;
}

}  // namespace demefit::moments
