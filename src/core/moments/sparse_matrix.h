// The generator of some axes of a state, as a sparse matrix whose entries name their coefficients.
// It serves every set of values that shares a plan. See vignette("engine"), under "Two forms of the
// generator".
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/history/history.h"
#include "core/moments/basis.h"
#include "core/moments/fibres.h"
#include "core/moments/index_set.h"

namespace demefit::moments {

// Rows are moments, in order of their degree on the axes. Columns are the moments, then a constant
// 1 for new mutations, then the running sums that give the moments of derivatives.
struct SparseMatrix {
  // Rows are stored in slices of this many, entry by entry, and padded with coefficient 0.
  static constexpr int kSlice = 4;

  // Indices are stored times the size of a double, which addressing can scale to one lane or eight.
  using Offset = std::uint32_t;
  static Offset offset(int index) { return static_cast<Offset>(index) * sizeof(double); }

  struct Entry {
    Offset column;
    Offset coefficient;
  };

  // slope * the column `moment` + the column `carried`
  struct Sum {
    Offset moment;
    Offset carried;
    double slope;
  };

  // Of the group's axes.
  struct Flow {
    int into;
    int from;
  };

  // Each axis has a table by degree for each of these, and each flow for up(k) and down(k).
  enum AxisTable {
    kBand,
    kOwn = kBand + kBandReach,
    kLeaving = kOwn + kBandReach + 1,
    kAxisTables
  };

  SparseMatrix(const IndexSet& set, const std::vector<int>& group, const Forces& forces,
               const Basis& basis);

  int rows(int degree) const { return shells[std::min(degree, top) + 1].rows; }
  int sum_count(int degree) const { return shells[std::min(degree, top) + 1].sums; }
  int one() const { return rows(top); }
  int zero() const { return one() + 1; }
  int first_sum() const { return one() + 2; }

  // The source of new mutations is a multiple of 1/2, of at most axes + 1 in size.
  int most_halves() const { return 2 * (axes + 1); }
  int source_coefficient(int halves) const { return most_halves() + halves; }
  int axis_coefficient(int axis, int table, int k) const {
    return 2 * most_halves() + 1 + (axis * kAxisTables + table) * (top + 1) + k;
  }
  int flow_coefficient(int flow, bool up, int k) const {
    return axis_coefficient(axes, 2 * flow + (up ? 0 : 1), k);
  }
  int coefficients() const { return flow_coefficient(static_cast<int>(flows.size()), true, 0); }

  // How many there are below each degree.
  struct Shell {
    int rows = 0;
    int sums = 0;
  };

  // Each row starts with its diagonal entries, one for each axis with a degree above 0.
  struct Slice {
    std::ptrdiff_t start;
    int diagonal;
    int length;
  };

  int axes;
  int top = 0;  // The highest degree.
  bool selected = false;
  std::vector<Flow> flows;
  std::vector<Fibre> whole;    // The state, as one fibre.
  std::vector<int> positions;  // Of each row, in the state.
  std::vector<Shell> shells;
  std::vector<Sum> sums;
  std::vector<Slice> slices;
  std::vector<Entry> entries;
};

// About how many entries and sums a row has, on average.
double entries_per_row(const Forces& forces, Axes group, int axes, int degree);

}  // namespace demefit::moments
