// Undoes a caller's prior, for shallow calls that do not give the reads of each allele.
//
// A caller such as bcftools weighs genotypes by the site's allele frequency p. It calls d reads of
// one allele heterozygous if 2 p (1 - p) 2^-d > p^2, where a flat prior calls them homozygous.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace demefit::calls {

// A population's calls at some sites.
class ShallowCalls {
 public:
  // `depths` has the chances of 1 to `count` reads.
  ShallowCalls(const double* depths, std::size_t count, double inbreeding);

  // The chances that a heterozygous call has only ALT reads, and only REF ones. ALT has the
  // frequency `own` in the population, and `all` among the samples that were called together.
  [[nodiscard]] std::array<double, 2> one_sided(double own, double all) const;

 private:
  [[nodiscard]] double odds_of_only(double own, double all) const;

  std::vector<double> depths_;
  double inbreeding_;
  double mixed_ = 1;  // the chance that a heterozygote has reads of both alleles
};

struct DiploidCounts {
  int alt;
  int called;
  int heterozygotes;  // negative if unknown
};

// Redraws the heterozygotes of each population at one `site`, as a flat prior would have called
// them. `all` is the site's total in the file, and is kept up to date.
void flatten_prior(const ShallowCalls* populations, std::uint64_t seed,
                   std::vector<DiploidCounts>& site, DiploidCounts& all);

}  // namespace demefit::calls
