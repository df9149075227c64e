// Finds when moments under constant forces have settled, so that the rest of an epoch needs no
// steps. They then change at a constant rate, as lost and fixed sites pile up.
#pragma once

#include <vector>

#include "core/runtime/simd.h"

namespace demefit::moments {

class Settling {
 public:
  // Moments are `graded` if each keeps its own digits, however small it is.
  Settling(bool graded, double depth) : graded_(graded), depth_(depth) {}

  // Call it after each step, with the fraction of the epoch that is left. If the moments have
  // settled, it takes them to the epoch's end and returns true.
  bool finish(AlignedVector& moments, double left);

 private:
  bool graded_;
  double depth_;
  int looks_ = 0;
  double left_ = 1;  // At the last look.
  std::vector<double> last_;
  std::vector<double> slopes_;
};

}  // namespace demefit::moments
