#include "core/moments/basis.h"

namespace demefit::moments {

Basis::Basis(Family family, int max_degree) : family_(family), terms_(max_degree + kBandReach + 1) {
  for (int k = 0; k < static_cast<int>(terms_.size()); ++k) {
    if (!legendre()) {
      terms_[k] = {1, 0, 1.0 * k};
    } else if (k < 2) {
      terms_[k] = {k + 1.0, 1.0 * k, 1.0 * k};
    } else {
      terms_[k] = {(k + 1.0) / (2 * k - 1), (k - 2.0) / (2 * k - 1), 2.0 * k - 3};
    }
  }
}

Band Basis::selection(int k, double dominance) const {
  if (k == 0) return {};
  const double tilt = 1 - 2 * dominance;
  // The operator is 2 x (1 - x) (h + (1 - 2h) x) d/dx, or (1 - y^2) (1 + (1 - 2h) y) / 2 d/dy.
  if (!legendre()) return {0, 0, 2 * k * dominance, 2 * k * (tilt - dominance), -2 * k * tilt};
  const double above = -pairs(k + 1) / (2 * k - 1);
  const double below = pairs(k - 1) / (2 * k - 1);
  return {tilt * below * down(k - 1), below, tilt * (below * up(k - 1) + above * down(k + 1)),
          above, tilt * above * up(k + 1)};
}

double Basis::mutation(int k) const {
  if (k == 0) return 0;
  if (legendre()) return k % 2 == 1 ? 1 : -1;
  return k == 1 ? 0.5 : 0;
}

}  // namespace demefit::moments
