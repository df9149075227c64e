// The counts of a group of samples whose genotypes are in memory, and come one sample at a time.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace demefit::io {

struct GenotypeSums {
  explicit GenotypeSums(std::size_t snps)
      : alt(snps), called(snps), heterozygotes(snps), halved_alt(snps), halved(snps) {}

  // `genotypes` has a sample's alternate copies at each SNP, or a negative number if it is missing.
  // Returns how many of its calls have none of them, some, and all.
  std::array<double, 3> add(const int* genotypes, int ploidy, bool pseudo_haploid);

  // For each SNP.
  std::vector<int> alt;
  std::vector<int> called;
  std::vector<int> heterozygotes;  // among diploids
  // What `alt` and `called` lose if pseudo-haploid samples give one copy.
  std::vector<int> halved_alt;
  std::vector<int> halved;
};

}  // namespace demefit::io
