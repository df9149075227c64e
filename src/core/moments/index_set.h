// Which moments a state holds, and where.
#pragma once

#include <cstddef>
#include <vector>

#include "core/history/history.h"

namespace demefit::moments {

// The degrees on these axes sum to at most `degree`.
struct Cap {
  Axes axes;
  int degree;

  bool operator==(const Cap& other) const { return axes == other.axes && degree == other.degree; }
};

// Caps on each axis, on disjoint classes of axes, and on the total.
struct Bounds {
  std::vector<int> axis;
  std::vector<Cap> classes;
  int total = 0;
  int occupied = 0;  // The most classes that have a degree above 0 at once.

  // At least how much room the multi-indices inside need, without listing them.
  double count() const;

  bool operator==(const Bounds& other) const {
    return total == other.total && occupied == other.occupied && axis == other.axis &&
           classes == other.classes;
  }
};

// The number of multi-indices on `axes` axes up to this degree.
double simplex_size(int axes, int degree);

// The multi-indices inside some bounds, in lexicographic order. A row holds those that differ only
// on the last axis.
class IndexSet {
 public:
  struct Row {
    std::ptrdiff_t start = 0;
    int length = 0;
  };

  IndexSet() = default;
  explicit IndexSet(Bounds bounds);

  const Bounds& bounds() const { return bounds_; }
  int axes() const { return static_cast<int>(bounds_.axis.size()); }
  std::size_t size() const { return first_.back().back(); }

  // The row of the multi-index `k`, whose last entry is ignored. It is empty if there is none.
  Row find(const int* k) const { return find(k, 0, 0); }

  // The same, given the node that the entries before `axis` lead to.
  Row find(const int* k, int axis, int node) const {
    const std::size_t last = first_.size() - 1;
    for (std::size_t i = axis; i < last; ++i) {
      const int* first = first_[i].data() + node;
      node = first[0] + k[i];
      if (k[i] < 0 || node >= first[1]) return {};
    }
    return {first_[last][node], first_[last][node + 1] - first_[last][node]};
  }

  // Writes that node for each axis, for a multi-index in the set.
  void trace(const int* k, int* nodes) const {
    nodes[0] = 0;
    for (int i = 0; i + 1 < axes(); ++i) nodes[i + 1] = first_[i][nodes[i]] + k[i];
  }

  // Calls visit(k, row) for each row in order. The visitor may change `k` if it puts it back.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    const int last = axes() - 1;
    int k[kMaxAxes + 1] = {};
    int node[kMaxAxes + 1] = {};
    const std::vector<int>& starts = first_[last];
    for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
      visit(k, Row{starts[row], starts[row + 1] - starts[row]});
      for (int i = last - 1; i >= 0; --i) {
        ++k[i];
        if (++node[i + 1] < first_[i][node[i] + 1]) break;
        k[i] = 0;
      }
    }
  }

 private:
  void add_nodes(int axis, int total_left, int classes_left, std::vector<int>& class_left,
                 const std::vector<int>& class_of);

  Bounds bounds_;
  // A tree of prefixes: the children of node n at depth i are first_[i][n] up to first_[i][n + 1].
  std::vector<std::vector<int>> first_;
};

// The moments of `state` that `to` holds too, and 0 for the others that it holds. `to` lacks the
// axis `dropped`, whose population is forgotten by keeping degree 0, unless that is -1. Each moment
// has `width` lanes.
std::vector<double> reindex(const std::vector<double>& state, int width, const IndexSet& from,
                            const IndexSet& to, int dropped = -1);

}  // namespace demefit::moments
