// The fibres of the array of moments along a group of axes: one for each multi-index of the others.
//
// Groups that exchange no migrants evolve independently, so each can be integrated alone while the
// others stand still. Inside a group the moments are ordered by degree, so that those up to any
// degree come first. See vignette("engine"), under "Groups and fibres".
#pragma once

#include <cstddef>
#include <vector>

#include "core/moments/basis.h"
#include "core/moments/index_set.h"

namespace demefit::moments {

// The rate at which new mutations in the populations `group` add to the moment `k`.
double mutation_source(const int* k, int axes, Axes group, const Basis& basis);

// Neutral sites fix at rate 1/2. Moving that mass from (1, ..., 1) to (-1, ..., -1) takes 1 from
// these moments: those whose indices are all 0 or 1 and have an odd sum.
bool counts_fixed_sites(const int* k, int axes);

// Orders multi-indices by their sum, then by the sum of all entries but the first, and so on.
class Graded {
 public:
  Graded() = default;
  // Rows of two or more axes can be padded to a `multiple`. Counts then include the padding.
  Graded(int axes, int max_degree, int multiple = 1);

  int axes() const { return axes_; }

  // How many multi-indices have at most this degree, which may be negative.
  int count(int degree) const { return below(0, degree + 1); }

  // The last entry may be a little below 0, which gives the place before the row's start.
  int position(const int* k) const {
    int sum = k[axes_ - 1];
    int position = sum;
    for (int i = axes_ - 2; i >= 0; --i) position += below(i, sum += k[i]);
    return position;
  }

  // Steps `k` on to the next multi-index.
  void next(int* k) const;

 private:
  // How many multi-indices on the axes from `axis` on have a sum below `sum`.
  int below(int axis, int sum) const { return sum > 0 ? below_[sum * axes_ + axis] : 0; }

  int axes_ = 0;
  std::vector<int> below_;
};

struct Fibre {
  std::size_t start;  // In Fibres::positions.
  int degree;
  // New mutations enter where the other axes are at the origin; this is their basis function there.
  double mutation;
};

struct Fibres {
  Fibres() = default;
  Fibres(const IndexSet& set, const std::vector<int>& axes, int degree, const Basis& basis);

  // Sets to zero the moments of a fibre that a step has left out.
  void clear_above(int degree, const Fibre& fibre, std::vector<double>& state) const {
    for (int p = order.count(degree); p < order.count(fibre.degree); ++p) {
      state[positions[fibre.start + p]] = 0;
    }
  }

  // Mass where every allele is derived is no part of the spectrum. If the group is the whole state
  // and is neutral, this makes the source take away that mass as fast as sites fix, so that it does
  // not pile up and swamp the rest in rounding.
  void discard_fixed_sites();

  int max_degree = 0;
  bool discards_fixed = false;
  Graded order;
  std::vector<Fibre> list;
  std::vector<int> positions;    // Where each moment of each fibre is in the state.
  std::vector<double> mutation;  // The source of new mutations, in graded order.
};

}  // namespace demefit::moments
