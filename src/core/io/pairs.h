// The sums from which a population's deficit of heterozygotes is measured.
#pragma once

#include <algorithm>
#include <array>

namespace demefit::io {

// Over the pairs of diploids at some SNPs, a weight for each pair of genotypes: 0 and 0, 0 and 1,
// 0 and 2, 1 and 1, 1 and 2, 2 and 2.
using PairWeights = std::array<double, 6>;

// Adds the pairs of one population at one SNP, with a total weight of half its diploids. A pair
// counts only if all other samples have `least` copies of each allele, of which the site has
// `all_ref` and `all_alt`. Its own genotypes then had no say in whether the site passed a filter.
inline void add_pairs(int alt, int called, int heterozygotes, int all_ref, int all_alt, int least,
                      PairWeights& weights) {
  const double diploids = called / 2.0;
  if (heterozygotes < 0 || diploids < 2) return;
  const double twos = (alt - heterozygotes) / 2.0;
  const double ones = heterozygotes;
  const double zeros = diploids - ones - twos;
  const double weight = 1 / (diploids - 1);
  // Whether the site passes without a pair that has so many alternate copies. That is as good as
  // random, so it is a factor and not a branch.
  const auto passes = [&](int copies) {
    return static_cast<int>(std::min(all_alt - copies, all_ref - (4 - copies)) >= least);
  };
  weights[0] += weight * zeros * ((zeros - 1) / 2) * passes(0);
  weights[1] += weight * zeros * ones * passes(1);
  weights[2] += weight * zeros * twos * passes(2);
  weights[3] += weight * ones * ((ones - 1) / 2) * passes(2);
  weights[4] += weight * ones * twos * passes(3);
  weights[5] += weight * twos * ((twos - 1) / 2) * passes(4);
}

}  // namespace demefit::io
