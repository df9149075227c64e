#include "core/moments/neighbours.h"

#include <utility>

namespace demefit::moments {

Neighbours::Neighbours(int axis_count, int max_degree, bool selected)
    : axes(axis_count),
      top(max_degree + 1),
      padded(axes, top, kLanes),
      stride(padded.count(top) - padded.count(top - 1) + kLanes) {
  const int last = axes - 1;
  links.resize(static_cast<std::size_t>(padded.count(top) / kLanes) * axes);
  far_links.resize(selected ? links.size() : 0);
  slots.reserve(padded.count(max_degree));
  int k[kMaxAxes] = {};
  for (int slot = 0, shell = 0; slot < padded.count(top); padded.next(k)) {
    if (slot == padded.count(shell)) ++shell;
    const int length = k[last - 1] + 1;
    for (int axis = 0; axis < axes; ++axis) {
      const int own = k[axis];
      const auto shifted = [&](int shift) {
        k[axis] += shift;
        // On the last axis a row's later moments may have the neighbour that its first one lacks.
        const bool exists = k[axis] + (axis == last ? k[last - 1] : 0) >= 0;
        const int found = exists ? padded.position(k) : padded.count(shell + shift - 1);
        k[axis] = own;
        return found;
      };
      const int less = shifted(-1);
      const FarLinks far{shifted(-2), shifted(1), selected ? shifted(2) : 0};
      const int before = axis * stride + sums_offset(shell - 2) + far[0];
      const int lower = axis * stride + sums_offset(shell - 1) + less;
      const int upper = axis * stride + sums_offset(shell + 1) + far[1];
      for (int t = 0; t < length; t += kLanes) {
        const int first = own + (axis == last ? t : (axis == last - 1 ? -t : 0));
        const std::size_t link = static_cast<std::size_t>((slot + t) / kLanes) * axes + axis;
        links[link] = {table_place(axis, first), less + t, before + t, lower + t, upper + t};
        if (selected) far_links[link] = {far[0] + t, far[1] + t, far[2] + t};
      }
    }
    for (int t = 0; t < length && shell < top; ++t) slots.push_back(slot + t);
    slot += (length + kLanes - 1) / kLanes * kLanes;
    std::swap(k[last - 1], k[last]);
  }
}

int Neighbours::table_place(int axis, int k) const {
  const int falling = (top + 1) * kFields * kLanes;
  if (axis == axes - 2) return k * kFields * kLanes;
  const int outer = (top + 1) * kFields;
  if (axis < axes - 2) return falling + axis * outer + k * kFields;
  return falling + ((axes - 2) * outer / kLanes + 1 + k / kLanes * kFields) * kLanes;
}

}  // namespace demefit::moments
