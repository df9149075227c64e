// A filter on genotype quality of our own: stricter than the file's, and blind to the genotype.
#pragma once

#include <cstddef>
#include <vector>

namespace demefit::calls {

// The read error rate by which genotypes are called again. It matters little: a call is
// heterozygous if its rarer allele has over 11% of the reads, which would be 15% at a rate of 0.01.
constexpr double assumed_error = 0.002;

// A diploid call must be as sure as a homozygote with `depth` reads, and a heterozygote's rarer
// allele must have over a share `balance` of its reads.
struct Strictness {
  int depth = 1;  // 1 or less keeps every call
  double balance = 0;
};

// At one depth, a Strictness passes more of one genotype than of the other, so the one that it
// favours is thinned to match.
class QualityFilter {
 public:
  explicit QualityFilter(Strictness strictness);

  // The share of the calls with so many reads of the two alleles that is kept.
  [[nodiscard]] double kept(std::size_t first, std::size_t second) const;

 private:
  std::vector<std::vector<double>> shares_;  // by depth, and then by the reads of one allele
};

}  // namespace demefit::calls
