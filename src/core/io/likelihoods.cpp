// Reads from genotype likelihoods, for calls with PL but no AD, as bcftools writes by default.
//
// Each read costs a heterozygote 10 log10(2) on the Phred scale, and costs the homozygote that it
// contradicts about its base quality. bcftools doubts that errors are independent, and discounts
// each further read. In bcftools 1.16, with both strands read, the discount that fits up to 15
// reads is 0.915 in homozygotes and 0.93 in heterozygotes.
#include <algorithm>

#include "core/io/calls.h"

namespace demefit::io {
namespace {

constexpr double per_read = 3.0103;
constexpr int ceiling = 255;  // bcftools writes no larger PL
constexpr double usual_quality = 30;

// How many undiscounted reads these are worth, and the reverse.
using Worth = std::array<double, 32>;
constexpr Worth discounted(double discount) {
  Worth sums{};
  for (std::size_t reads = 1; reads < sums.size(); ++reads) {
    sums[reads] = 1 + discount * sums[reads - 1];
  }
  return sums;
}
constexpr Worth unmixed = discounted(0.915);
constexpr Worth mixed = discounted(0.93);

// The first of `mixed`, from 1, that is not below each sixteenth. No two lie within a sixteenth.
constexpr auto not_below = [] {
  std::array<std::uint8_t, static_cast<std::size_t>(16 * mixed.back()) + 1> places{};
  std::uint8_t place = 1;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (16 * mixed[place] < static_cast<double>(i)) ++place;
    places[i] = place;
  }
  return places;
}();

inline double reads_worth(double value) {
  if (value <= 0) return 0;
  if (value >= mixed.back()) return mixed.size() - 1;
  int above = not_below[static_cast<int>(16 * value)];
  above += static_cast<int>(mixed[above] < value);
  return above - (mixed[above] - value) / (mixed[above] - mixed[above - 1]);
}

// For numbers that are not negative, and far quicker than std::lround().
int rounded(double reads) { return (static_cast<int>(2 * reads) + 1) / 2; }

int homozygote_depth(const Likelihoods& call) {
  return rounded((call[1] - std::min(call[0], call[2])) / per_read);
}

// The site's base quality, from its homozygotes.
double base_quality(const std::vector<Likelihoods>& calls) {
  double cost = usual_quality;
  double reads = 1;
  for (const Likelihoods& call : calls) {
    const auto [least, most] = std::minmax(call[0], call[2]);
    if (least != 0 || call[1] <= 0 || most >= ceiling) continue;
    cost += most;
    reads += unmixed[std::min<std::size_t>(homozygote_depth(call), unmixed.size() - 1)];
  }
  return std::max(cost / reads, 10.0);
}

// A stray read in a homozygote takes its quality off the heterozygote's PL, which then seems to
// come from far fewer reads than the other homozygote's does.
int depth_of(const Likelihoods& call, double quality) {
  if (std::min(call[0], call[2]) < call[1]) {
    const int depth = std::max(homozygote_depth(call), 1);
    const auto halves = 3 * static_cast<std::size_t>(depth) + 6;  // twice 1.5 depth + 3
    const bool stray =
        halves / 2 + 1 < mixed.size() &&
        2 * std::max(call[0], call[2]) > quality * (mixed[halves / 2] + mixed[(halves + 1) / 2]);
    return stray ? depth + rounded(quality / per_read) : depth;
  }
  double depth = call[0] == call[1] && call[2] == call[1] ? 0 : 2;
  for (int round = 0; round < 5 && depth > 0; ++round) {
    const double cost = per_read * depth;
    depth = reads_worth((call[0] + cost) / quality) + reads_worth((call[2] + cost) / quality);
  }
  return rounded(depth);
}

Reads infer(const Likelihoods& call, double quality, Reads reads) {
  const int depth = reads.depth == unknown ? depth_of(call, quality) : reads.depth;
  const auto worth = [&](int cost) { return cost - call[1] + per_read * depth; };
  const auto against = [&](int cost) { return reads_worth(worth(cost) / quality); };
  const auto [least, most] = std::minmax(call[0], call[2]);
  // Most calls have under half a read against them, which counts as none.
  double fewer = call[1] >= ceiling || 2 * worth(least) < quality ? 0 : against(least);
  // The two numbers err alike, so their ratio is better known.
  if (fewer > 0.5 && most < ceiling) fewer *= depth / (fewer + against(most));
  const int minor = std::min(least >= ceiling ? depth : rounded(fewer), depth / 2);
  reads.alt = call[0] <= call[2] ? minor : depth - minor;
  reads.ref = depth - reads.alt;
  return reads;
}

}  // namespace

void infer_reads(SiteCalls& calls) {
  const double quality = base_quality(calls.likelihoods);
  for (std::size_t sample = 0; sample < calls.likelihoods.size(); ++sample) {
    const Likelihoods& call = calls.likelihoods[sample];
    if (std::min({call[0], call[1], call[2]}) < 0) continue;
    calls.set(sample, infer(call, quality, {calls.depths[sample]}));
  }
}

}  // namespace demefit::io
