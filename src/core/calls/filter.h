// Finds a filter on the count or frequency of the minor allele, among all of a file's samples.
#pragma once

#include <vector>

namespace demefit::calls {

struct Snp {
  int minor;
  int called;
  int heterozygotes;
};

// Among the carriers of a rare allele, the share that are homozygous for it, beyond chance.
double doubled_share(const std::vector<Snp>& snps);

struct FileSnps {
  // Those that vary and that the caller cannot have lost, or a sample of them, in genome order.
  std::vector<Snp> sure;
  // The minor and called copies of every SNP as the filter saw it, and the first as called again.
  const int* minor;
  const int* called;
  const int* recalled;
  int count;
  double doubled;
  std::vector<double> seen;  // as in Sampling
  double emptied;            // the SNPs that lack their alternate allele, sampled like `sure`
  double shared_by_kin;      // the share of doubletons whose carriers are close relatives
};

// The least number of minor copies with which a site surely passed; 1 if no filter shows.
int least_count(const FileSnps& file);

}  // namespace demefit::calls
