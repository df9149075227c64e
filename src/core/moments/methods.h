// Which method takes each group through an epoch, and what it costs.
#pragma once

#include <memory>
#include <vector>

#include "core/moments/fibres.h"
#include "core/moments/index_set.h"
#include "core/moments/neighbours.h"
#include "core/moments/sparse_matrix.h"
#include "core/moments/steps.h"

namespace demefit::moments {

struct GroupPlan {
  Axes members = 0;
  std::vector<int> axes;
  Method method = Method::kClosedForm;
  int degree = 0;
  std::vector<TimeStep> steps;
  bool changing = false;    // Whether any size does.
  bool short_rows = false;  // Whether one lane is faster by the sparse matrix too.
  double depth = 0;         // A series leaves an error of exp(-depth).
  double sweeps = 0;        // How often the method goes through the whole state.
  double nanoseconds = 0;   // For each moment of the state, with its tables.

  std::shared_ptr<const Fibres> fibres;
  Neighbours neighbours;
  std::shared_ptr<const SparseMatrix> matrix;

  bool takes_products() const { return method == Method::kSeries || method == Method::kExplicit; }
  bool is_sparse(int width) const { return short_rows || width > 1; }
};

// Whether the group's method is exact in one pass, so that its result needs no check.
bool is_exact(const History& history, int stage, Axes group, LineageBounds& ancestors);

// The groups of an epoch, without their tables.
std::vector<GroupPlan> choose_methods(const History& history, int stage, const Bounds& bounds,
                                      const Effort& effort, LineageBounds& ancestors);

}  // namespace demefit::moments
