#include "core/moments/fibres.h"

#include <algorithm>
#include <numeric>

#include "core/runtime/simd.h"

namespace demefit::moments {

// The sum over the group's axes i of mutation(k_i) times the other axes' functions at the origin.
double mutation_source(const int* k, int axes, Axes group, const Basis& basis) {
  if (std::count_if(k, k + axes, [](int each) { return each > 1; }) > 1) return 0;
  double at_origin = 1;
  double source = 0;
  for (int i = 0; i < axes; ++i) {
    if (k[i] == 0) continue;
    source = source * basis.at_origin(k[i]) +
             (has_axis(group, i) ? at_origin * basis.mutation(k[i]) : 0);
    at_origin *= basis.at_origin(k[i]);
  }
  return source;
}

bool counts_fixed_sites(const int* k, int axes) {
  return std::all_of(k, k + axes, [](int each) { return each <= 1; }) &&
         std::accumulate(k, k + axes, 0) % 2 == 1;
}

// below(i, s) is choose(s - 1 + m, m) for the m axes from i on, by Pascal's rule.
Graded::Graded(int axes, int max_degree, int multiple) : axes_(axes) {
  const int sums = max_degree + kBandReach + 2;
  below_.resize(static_cast<std::size_t>(sums) * axes);
  for (int sum = 1; sum < sums; ++sum) {
    below_[sum * axes + axes - 1] = (sum + multiple - 1) / multiple * multiple;
    for (int i = axes - 2; i >= 0; --i) {
      below_[sum * axes + i] = below(i, sum - 1) + below(i + 1, sum);
    }
  }
}

void Graded::next(int* k) const {
  int i = axes_ - 2;
  while (i >= 0 && k[i] == 0) --i;
  const int moved = k[axes_ - 1];
  k[axes_ - 1] = 0;
  if (i >= 0) --k[i];
  k[i + 1] = moved + 1;
}

Fibres::Fibres(const IndexSet& set, const std::vector<int>& axes, int degree, const Basis& basis)
    : max_degree(degree), order(static_cast<int>(axes.size()), degree) {
  const int last = set.axes() - 1;
  const int count = order.count(degree);
  mutation.resize(count + kLanes);
  int inner[kMaxAxes] = {};
  for (int p = 0; p < count; ++p, order.next(inner)) {
    mutation[p] = mutation_source(inner, order.axes(), ~Axes{0}, basis);
  }

  positions.reserve(set.size());
  const auto add_fibre = [&](int* k) {
    Fibre fibre{positions.size(), set.bounds().total, 1};
    Axes outer = 0;
    for (int i = 0; i <= last; ++i) {
      if (k[i] > 0) outer |= axis_bit(i);
      fibre.degree -= k[i];
      fibre.mutation *= basis.at_origin(k[i]);
    }
    const std::vector<Cap>& classes = set.bounds().classes;
    const auto occupied = [&](const Cap& cap) { return (cap.axes & outer) != 0; };
    const bool full =
        std::count_if(classes.begin(), classes.end(), occupied) == set.bounds().occupied;
    fibre.degree = full ? 0 : std::min(fibre.degree, degree);
    list.push_back(fibre);
    std::fill_n(inner, axes.size(), 0);
    for (int p = order.count(fibre.degree); p > 0; --p, order.next(inner)) {
      for (std::size_t i = 0; i < axes.size(); ++i) k[axes[i]] = inner[i];
      positions.push_back(static_cast<int>(set.find(k).start) + k[last]);
    }
    for (const int axis : axes) k[axis] = 0;
  };
  // A fibre starts at each multi-index that is 0 on the group's axes.
  set.for_each_row([&](int* k, IndexSet::Row row) {
    if (std::any_of(axes.begin(), axes.end(), [&](int axis) { return k[axis] != 0; })) return;
    for (int t = 0; t < (axes.back() == last ? 1 : row.length); ++t) {
      k[last] = t;
      add_fibre(k);
    }
    k[last] = 0;
  });
}

void Fibres::discard_fixed_sites() {
  discards_fixed = true;
  int k[kMaxAxes] = {};
  for (int p = 0; p < order.count(std::min(max_degree, order.axes())); ++p, order.next(k)) {
    if (counts_fixed_sites(k, order.axes())) mutation[p] -= 1;
  }
}

}  // namespace demefit::moments
