#include "core/io/genotype_sums.h"

#include "core/io/lanes.h"

namespace demefit::io {

std::array<double, 3> GenotypeSums::add(const int* genotypes, int ploidy, bool pseudo_haploid) {
  std::size_t calls = 0;
  std::size_t none = 0;
  std::size_t all = 0;
  const int diploid = static_cast<int>(ploidy == 2);
  for (std::size_t snp = 0; snp < alt.size(); ++snp) {
    const int copies = genotypes[snp];
    const int known = mask(copies >= 0);
    alt[snp] += known & copies;
    called[snp] += known & ploidy;
    heterozygotes[snp] += mask(copies == 1) & diploid;
    calls -= known;
    none -= mask(copies == 0);
    all -= mask(copies == ploidy);
  }
  for (std::size_t snp = 0; pseudo_haploid && snp < alt.size(); ++snp) {
    if (genotypes[snp] < 0) continue;
    halved_alt[snp] += genotypes[snp] / 2;
    ++halved[snp];
  }
  return {static_cast<double>(none), static_cast<double>(calls - none - all),
          static_cast<double>(all)};
}

}  // namespace demefit::io
