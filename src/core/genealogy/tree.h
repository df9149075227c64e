// The nodes of a genealogy. They count from 0, tips first, and a branch is named by the node below.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace demefit::genealogy {

using Id = std::uint16_t;
constexpr Id kNoNode = UINT16_MAX;

// Twice a haplotype, plus a population, which is 0 above the split.
using State = std::uint16_t;

struct Node {
  double time;
  Id parent;
  std::array<Id, 2> children;
  State state;
  int mutations;
};

using Nodes = std::vector<Node>;

inline Id sibling(const Nodes& nodes, Id id) {
  const auto& children = nodes[nodes[id].parent].children;
  return children[children[0] == id ? 1 : 0];
}

inline double branch_length(const Nodes& nodes, Id id) {
  return nodes[nodes[id].parent].time - nodes[id].time;
}

}  // namespace demefit::genealogy
