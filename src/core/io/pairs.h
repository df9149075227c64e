// The sums from which a population's deficit of heterozygotes is measured.
#pragma once

#include <array>
#include <cstddef>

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
  const std::array<double, 3> genotypes{diploids - heterozygotes - twos, 1.0 * heterozygotes, twos};
  const double weight = 1 / (diploids - 1);
  std::size_t pair = 0;
  for (int first = 0; first < 3; ++first) {
    for (int second = first; second < 3; ++second, ++pair) {
      if (all_alt - first - second < least || all_ref - (4 - first - second) < least) continue;
      const double partners = first == second ? (genotypes[first] - 1) / 2 : genotypes[second];
      weights[pair] += weight * genotypes[first] * partners;
    }
  }
}

}  // namespace demefit::io
