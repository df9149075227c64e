// Reads from genotype likelihoods, for calls with PL but no AD, as bcftools writes by default.
//
// Each read costs a heterozygote 10 log10(2) on the Phred scale, and costs the homozygote that it
// contradicts about its base quality. bcftools doubts that errors are independent, and discounts
// each further read on a strand by 0.83, which is 0.915 for each read when both strands are read.
#include <algorithm>
#include <cmath>

#include "core/io/calls.h"

namespace demefit::io {
namespace {

constexpr double per_read = 3.0103;
constexpr double discount = 0.915;
constexpr int ceiling = 255;  // bcftools writes no larger PL
constexpr double usual_quality = 30;

// How many undiscounted reads these are worth, and the reverse.
constexpr auto worth = [] {
  std::array<double, 32> sums{};
  for (std::size_t reads = 1; reads < sums.size(); ++reads) {
    sums[reads] = 1 + discount * sums[reads - 1];
  }
  return sums;
}();

int reads_worth(double value) {
  std::size_t reads = 0;
  while (reads + 1 < worth.size() && worth[reads] + worth[reads + 1] < 2 * value) ++reads;
  return static_cast<int>(reads);
}

int homozygote_depth(const Likelihoods& call) {
  return static_cast<int>((call[1] - std::min(call[0], call[2])) / per_read + 0.5);
}

// The site's base quality, from its homozygotes.
double base_quality(const std::vector<Likelihoods>& calls) {
  double cost = usual_quality;
  double reads = 1;
  for (const Likelihoods& call : calls) {
    const auto [least, most] = std::minmax(call[0], call[2]);
    if (least != 0 || call[1] <= 0 || most >= ceiling) continue;
    cost += most;
    reads += worth[std::min<std::size_t>(homozygote_depth(call), worth.size() - 1)];
  }
  return std::max(cost / reads, 10.0);
}

void infer(const Likelihoods& call, double quality, Reads& reads) {
  const auto against = [&](std::size_t genotype, int depth) {
    return reads_worth((call[genotype] - call[1] + per_read * depth) / quality);
  };
  const std::size_t likelier = call[0] <= call[2] ? 0 : 2;
  const bool homozygous = call[likelier] < call[1];
  int depth = reads.depth;
  if (depth == unknown && homozygous) depth = std::max(homozygote_depth(call), 1);
  if (depth == unknown) {
    depth = call[0] == call[1] && call[2] == call[1] ? 0 : 2;
    for (int round = 0; round < 3 && depth > 0; ++round) {
      depth = against(0, depth) + against(2, depth);
    }
  }
  int fewer = homozygous && call[1] >= ceiling ? 0 : against(likelier, depth);
  if (call[likelier] >= ceiling) fewer = depth;
  fewer = std::min(fewer, depth / 2);
  reads.alt = likelier == 0 ? fewer : depth - fewer;
  reads.ref = depth - reads.alt;
}

}  // namespace

void infer_reads(SiteCalls& calls) {
  const double quality = base_quality(calls.likelihoods);
  for (std::size_t sample = 0; sample < calls.likelihoods.size(); ++sample) {
    const Likelihoods& call = calls.likelihoods[sample];
    if (std::min({call[0], call[1], call[2]}) >= 0) infer(call, quality, calls.reads[sample]);
  }
}

}  // namespace demefit::io
