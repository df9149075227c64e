// Takes the statistics through one epoch: by a series where that is short, and otherwise by steps.
#pragma once

#include <optional>
#include <vector>

#include "core/linkage/generator.h"
#include "core/linkage/resolvent.h"
#include "core/runtime/simd.h"

namespace demefit::linkage {

// The lengths of an epoch's coarsest steps, in order of time, as fractions of its own. Each is a
// power of two, so that they sum exactly.
using Mesh = std::vector<double>;

class Epoch {
 public:
  // The method and the mesh are those that suit the epoch `guide` at up to `guide_rho`, and rho
  // here is up to `rho`. Elimination may take `spare_bytes` of memory.
  Epoch(const Stage& epoch, const std::vector<int>& axes, double rho, const Stage& guide,
        double guide_rho, double spare_bytes);

  // Whether the result is the same at every level.
  bool exact() const { return mesh_.empty(); }

  // Cuts each step of the mesh into 2^level, and chooses how to solve them. Returns about how many
  // operations on Packs the steps will take.
  double refine(int level);

  // `rho` has kLanes values, and so has `state` for each statistic.
  void advance(const double* rho, Simd simd, AlignedVector& state, AlignedVector& memory) const;

 private:
  struct Kernel;

  Generator generator_;
  Mesh mesh_;
  double spare_bytes_;
  int parts_ = 1;
  double sweeps_ = 0;  // How many a solve should take, or 0 to eliminate.
  std::optional<Fill> fill_;
};

}  // namespace demefit::linkage
