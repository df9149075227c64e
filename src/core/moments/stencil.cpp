#include "core/moments/stencil.h"

#include <algorithm>

#include "core/runtime/simd.h"

namespace demefit::moments {
namespace {

int shifted_place(const Graded& order, int* k, int degree, int axis, int shift) {
  const int last = order.axes() - 1;
  k[axis] += shift;
  // On the last axis a chunk's later moments may have the neighbour that its first one lacks.
  const bool exists = axis == last ? k[last] + k[last - 1] >= 0 : k[axis] >= 0;
  const int place = exists ? order.position(k) - order.count(degree + shift - 1) : 0;
  k[axis] -= shift;
  return place;
}

}  // namespace

Stencil::Stencil(const Graded& order, int max_degree) : axes(order.axes()), top(max_degree + 1) {
  shell_start.push_back(kLanes);
  for (int degree = 0; degree <= max_degree + kBandReach; ++degree) {
    shell_size.push_back(order.count(degree) - order.count(degree - 1));
    shell_start.push_back(shell_start.back() + (shell_size.back() + kLanes - 1) / kLanes * kLanes);
  }
  const int last = axes - 1;
  int k[kMaxAxes] = {};
  for (int degree = 0; degree <= top; ++degree) {
    first_chunk.push_back(static_cast<std::ptrdiff_t>(chunk_place.size()));
    for (int place = 0; place < shell_size[degree]; order.next(k)) {
      chunk_place.push_back(place);
      for (int axis = 0; axis < axes; ++axis) {
        Links& link = links.emplace_back();
        for (int shift = -kBandReach; shift <= kBandReach; ++shift) {
          if (shift != 0 && degree + shift <= max_degree + kBandReach) {
            link[kBandReach + shift] = shifted_place(order, k, degree, axis, shift);
          }
        }
        link[kBandReach] = table_place(axis, k[axis]);
      }
      const int rest = std::min(k[last - 1], kLanes - 1);
      k[last - 1] -= rest;
      k[last] += rest;
      place += rest + 1;
    }
  }
  first_chunk.push_back(static_cast<std::ptrdiff_t>(chunk_place.size()));
}

int Stencil::table_size() const { return (axes > 2 ? top * kLanes : top) + kLanes; }

int Stencil::table_place(int axis, int k) const {
  return axis == axes - 2 ? top - k : k * table_copies(axis);
}

int Stencil::table_copies(int axis) const { return axis < axes - 2 ? kLanes : 1; }

}  // namespace demefit::moments
