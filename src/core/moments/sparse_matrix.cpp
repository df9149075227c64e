#include "core/moments/sparse_matrix.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/history/ancestry.h"
#include "core/runtime/interrupt.h"
#include "core/runtime/simd.h"

namespace demefit::moments {
namespace {

// S_i(m) is the moment m with its factor on axis i replaced by the derivative of the next one. It
// is slope(m_i + 1) times the moment m, plus S_i(m - 2 e_i) in the Legendre basis. Migration into i
// from j takes moment k to S_i(k - e_i + e_j), S_i(k - e_i - e_j) and S_i(k - 2 e_i).
class Builder {
 public:
  Builder(SparseMatrix& matrix, const IndexSet& set, const std::vector<int>& group,
          const Forces& forces, const Basis& basis)
      : matrix_(matrix),
        set_(set),
        group_(group),
        basis_(basis),
        axes_(set.axes()),
        selected_(forces.selected),
        discards_fixed_(!matrix.selected && set.bounds().classes.size() == 1),
        first_flow_(group.size() + 1) {
    for (int i = 0; i < matrix.axes; ++i) {
      for (int j = 0; j < matrix.axes; ++j) {
        if (has_axis(forces.donors[group[i]], group[j])) matrix.flows.push_back({i, j});
      }
      members_ |= axis_bit(group[i]);
      first_flow_[i + 1] = static_cast<int>(matrix.flows.size());
    }
  }

  void build() {
    order_rows();
    list_sums();
    constexpr int kBetweenInterrupts = 1 << 12;
    const int rows = matrix_.one();
    const std::size_t most = 2 * matrix_.flows.size() + std::size_t{6} * group_.size() + 1;
    for (Pending& pending : pending_) pending.rest.resize(most);
    for (int first = 0; first < (rows + kLanes - 1) / kLanes * kLanes; first += kSlice) {
      for (int r = 0; r < kSlice; ++r) {
        pending_[r].diagonals = pending_[r].others = 0;
        if (first + r < rows) add_row(first + r, pending_[r]);
      }
      add_slice();
      if (first % kBetweenInterrupts == kBetweenInterrupts - kSlice) check_interrupt();
    }
  }

 private:
  using Entry = SparseMatrix::Entry;
  static constexpr int kSlice = SparseMatrix::kSlice;

  static Entry entry(int column, int coefficient) {
    return {SparseMatrix::offset(column), SparseMatrix::offset(coefficient)};
  }

  struct Pending {
    std::array<Entry, kMaxAxes> diagonal;
    std::vector<Entry> rest;
    int diagonals = 0;
    int others = 0;

    void add(int column, int coefficient) { rest[others++] = entry(column, coefficient); }
  };

  struct Moment {
    int row = 0;
    int first_sum = 0;
    Axes summed = 0;  // The group's axes on which it has a running sum.
  };

  void order_rows() {
    std::vector<int> degrees;
    degrees.reserve(set_.size());
    indices_.resize(set_.size() * axes_);
    set_.for_each_row([&](int* k, IndexSet::Row row) {
      for (int t = 0; t < row.length; ++t) {
        k[axes_ - 1] = t;
        std::copy_n(k, axes_, &indices_[(row.start + t) * axes_]);
        int degree = 0;
        for (const int axis : group_) degree += k[axis];
        degrees.push_back(degree);
      }
    });
    matrix_.top = *std::max_element(degrees.begin(), degrees.end());
    std::vector<int> next(matrix_.top + 2);
    for (const int degree : degrees) ++next[degree + 1];
    matrix_.shells.resize(next.size());
    for (std::size_t d = 1; d < next.size(); ++d) matrix_.shells[d].rows = next[d] += next[d - 1];
    moments_.resize(degrees.size());
    matrix_.positions.resize(degrees.size());
    for (int p = 0; p < static_cast<int>(degrees.size()); ++p) {
      moments_[p].row = next[degrees[p]]++;
      matrix_.positions[moments_[p].row] = p;
    }
  }

  int* visit(int row) {
    int* k = &indices_[static_cast<std::size_t>(matrix_.positions[row]) * axes_];
    set_.trace(k, nodes_.data());
    return k;
  }

  // The position of `k`, or -1. Before `axis` it is the multi-index that was last visited.
  std::ptrdiff_t find(const int* k, int axis) const {
    const IndexSet::Row row = set_.find(k, axis, nodes_[axis]);
    return k[axes_ - 1] < row.length ? row.start + k[axes_ - 1] : -1;
  }

  // The column of S_i at k + shift e_i + step e_j.
  int sum_column(int* k, int i, int shift, int j, int step) const {
    k[group_[i]] += shift;
    k[group_[j]] += step;
    const Moment& moment = moments_[find(k, group_[std::min(i, j)])];
    k[group_[i]] -= shift;
    k[group_[j]] -= step;
    if (!has_axis(moment.summed, i)) return moment.row;
    int column = moment.first_sum;
    for (Axes before = moment.summed & (axis_bit(i) - 1); before != 0; before &= before - 1)
      ++column;
    return column;
  }

  void list_sums() {
    for (int degree = 0, row = 0; degree <= matrix_.top; ++degree) {
      for (; row < matrix_.rows(degree); ++row) {
        Moment& moment = moments_[matrix_.positions[row]];
        moment.first_sum = matrix_.first_sum() + static_cast<int>(matrix_.sums.size());
        int* k = visit(row);
        for (int i = 0; i < matrix_.axes; ++i) {
          const int above = k[group_[i]] + 1;
          if (basis_.slope(above) == 1 || first_flow_[i] == first_flow_[i + 1]) continue;
          moment.summed |= axis_bit(i);
          const int carried =
              basis_.carry(above) != 0 ? sum_column(k, i, -2, i, 0) : matrix_.zero();
          matrix_.sums.push_back(
              {SparseMatrix::offset(row), SparseMatrix::offset(carried), basis_.slope(above)});
        }
      }
      matrix_.shells[degree + 1].sums = static_cast<int>(matrix_.sums.size());
    }
  }

  void add_row(int row, Pending& pending) {
    int* k = visit(row);
    for (int i = 0; i < matrix_.axes; ++i) {
      const int own = k[group_[i]];
      if (own == 0) continue;
      pending.diagonal[pending.diagonals++] =
          entry(row, matrix_.axis_coefficient(i, SparseMatrix::kOwn, own));
      add_migration(k, i, pending);
      if (has_axis(selected_, group_[i]) || !basis_.legendre()) add_band(k, i, row, pending);
    }
    double source = mutation_source(k, axes_, members_, basis_);
    if (discards_fixed_ && counts_fixed_sites(k, axes_)) source -= 1;
    if (source != 0)
      pending.add(matrix_.one(), matrix_.source_coefficient(static_cast<int>(2 * source)));
  }

  void add_migration(int* k, int i, Pending& pending) const {
    for (int flow = first_flow_[i]; flow < first_flow_[i + 1]; ++flow) {
      const int j = matrix_.flows[flow].from;
      const int donor = k[group_[j]];
      pending.add(sum_column(k, i, -1, j, 1), matrix_.flow_coefficient(flow, true, donor));
      if (basis_.down(donor) == 0) continue;
      pending.add(sum_column(k, i, -1, j, -1), matrix_.flow_coefficient(flow, false, donor));
    }
    const int own = k[group_[i]];
    if (own < 2 || !basis_.legendre() || first_flow_[i] == first_flow_[i + 1]) return;
    pending.add(sum_column(k, i, -2, i, 0),
                matrix_.axis_coefficient(i, SparseMatrix::kLeaving, own));
  }

  // Past the highest degree, Legendre moments are 0 and powers repeat.
  void add_band(int* k, int i, int row, Pending& pending) const {
    int& own = k[group_[i]];
    const int centre = own;
    for (const int shift : {1, 2, -1, -2}) {
      own = centre + shift;
      const std::ptrdiff_t position = own >= 0 ? find(k, group_[i]) : -1;
      if (position >= 0) row = moments_[position].row;
      if (position < 0 && (shift < 0 || basis_.legendre())) continue;
      pending.add(row, matrix_.axis_coefficient(i, SparseMatrix::kOwn + shift, centre));
    }
    own = centre;
  }

  void add_slice() {
    int diagonals = 0;
    int others = 0;
    for (const Pending& pending : pending_) {
      diagonals = std::max(diagonals, pending.diagonals);
      others = std::max(others, pending.others);
    }
    std::vector<Entry>& entries = matrix_.entries;
    const auto start = static_cast<std::ptrdiff_t>(entries.size());
    matrix_.slices.push_back({start, diagonals, diagonals + others});
    entries.resize(start + std::ptrdiff_t{kSlice} * (diagonals + others),
                   entry(matrix_.zero(), matrix_.source_coefficient(0)));
    for (int r = 0; r < kSlice; ++r) {
      const Pending& pending = pending_[r];
      Entry* out = entries.data() + start + r;
      for (std::ptrdiff_t e = 0; e < pending.diagonals; ++e) out[e * kSlice] = pending.diagonal[e];
      for (std::ptrdiff_t e = 0; e < pending.others; ++e)
        out[(diagonals + e) * kSlice] = pending.rest[e];
    }
  }

  SparseMatrix& matrix_;
  const IndexSet& set_;
  const std::vector<int>& group_;
  const Basis& basis_;
  int axes_;
  Axes members_ = 0;
  Axes selected_;
  bool discards_fixed_;
  std::vector<int> first_flow_;  // Into each of the group's axes.
  std::vector<int> indices_;     // The multi-index at each position of the state.
  std::vector<Moment> moments_;  // By position.
  std::array<int, kMaxAxes> nodes_{};
  std::array<Pending, kSlice> pending_;
};

}  // namespace

SparseMatrix::SparseMatrix(const IndexSet& set, const std::vector<int>& group, const Forces& forces,
                           const Basis& basis)
    : axes(static_cast<int>(group.size())) {
  Axes members = 0;
  for (const int axis : group) members |= axis_bit(axis);
  selected = (forces.selected & members) != 0;
  const double expected = entries_per_row(forces, members, set.axes(), set.bounds().total);
  entries.reserve(static_cast<std::size_t>(1.25 * expected * static_cast<double>(set.size())));
  Builder(*this, set, group, forces, basis).build();
  whole = {{0, top, 1}};
}

double entries_per_row(const Forces& forces, Axes group, int axes, int degree) {
  // The share of the multi-indices that are above 0 on any one axis.
  const double occupied = degree / (1.0 * degree + axes);
  double entries = 0;
  for (const int axis : list_axes(group)) {
    const int donors = __builtin_popcountll(forces.donors[axis]);
    entries += 1 + donors * (1 + occupied) + (donors > 0 ? 2 * occupied : 0);
    if (has_axis(forces.selected, axis)) entries += 2 * kBandReach;
  }
  return 1 + occupied * entries;
}

}  // namespace demefit::moments
