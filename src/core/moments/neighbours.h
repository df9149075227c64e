// Where the neighbours of each moment are, for a group of two or more axes.
//
// The moments of one degree form a shell. Along a row of a shell the last entry of the multi-index
// rises as the one before it falls, so neighbours of consecutive moments are consecutive too, and
// a chunk of eight is handled at once. Rows are padded to whole chunks, so that only the neighbours
// on the last axis straddle two. A neighbour that does not exist has coefficient 0.
#pragma once

#include <array>
#include <vector>

#include "core/moments/basis.h"
#include "core/moments/fibres.h"
#include "core/runtime/simd.h"

namespace demefit::moments {

struct Neighbours {
  // A table by degree has this many fields for each axis.
  static constexpr int kFields = 12;
  // The running sums G and F of each axis are kept for only this many shells.
  static constexpr int kShells = 3;

  // For one chunk and one axis. Each neighbour differs from the chunk on that axis alone.
  struct Links {
    int table;   // The chunk's coefficients.
    int moment;  // The slot of the neighbour that is less by 1.
    int before;  // Among the sums: G of the neighbour that is less by 2,
    int lower;   // G of that which is less by 1,
    int upper;   // and G of that which is more by 1. F follows G by `axes` strides.
  };

  // For selection: the slots of the neighbours that are less by 2, and more by 1 and by 2.
  using FarLinks = std::array<int, 3>;

  Neighbours() = default;
  Neighbours(int axis_count, int max_degree, bool selected);

  // The axes before the last two have a value for each degree and field. The last but one has a
  // pack of falling degrees for each, and the last a pack of rising ones for every eighth.
  int table_place(int axis, int k) const;
  int table_size() const { return table_place(axes - 1, top) + kLanes * kFields; }

  // Add a slot of this shell to find its G on the first axis.
  int sums_offset(int shell) const {
    return (shell + kShells) % kShells * 2 * axes * stride - padded.count(shell - 1);
  }

  int axes = 0;
  int top = 0;               // The highest shell that has chunks.
  Graded padded;             // Its positions are slots.
  int stride = 0;            // Between the sums of two axes.
  std::vector<int> slots;    // Of each moment below the top shell, in graded order.
  std::vector<Links> links;  // For each chunk, each axis.
  std::vector<FarLinks> far_links;
};

}  // namespace demefit::moments
