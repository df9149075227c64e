// Reads from genotype likelihoods, for calls with PL but no AD, as bcftools writes by default.
//
// Each read costs a heterozygote 10 log10(2) on the Phred scale, and costs the homozygote that it
// contradicts about its base quality. bcftools doubts that errors are independent, and discounts
// each further read. In bcftools 1.16, with both strands read, the discount that fits up to 15
// reads is 0.915 if the other allele has no read, 0.922 if it has one, and otherwise 0.93.
#include <algorithm>

#include "core/io/calls.h"

namespace demefit::io {
namespace {

constexpr float per_read = 3.0103F;
constexpr int ceiling = 255;  // bcftools writes no larger PL
constexpr float usual_quality = 30;

// For numbers that are not negative, and far quicker than std::lround().
int rounded(float value) { return (static_cast<int>(2 * value) + 1) / 2; }

// How many undiscounted reads a number of reads is worth, and the reverse.
class Discount {
 public:
  constexpr explicit Discount(float discount) {
    for (int reads = 1; reads <= most; ++reads) worth_[reads] = 1 + discount * worth_[reads - 1];
    int above = 1;
    for (int i = 0; i < places; ++i) {
      const float value = std::min(static_cast<float>(i) / steps, worth_[most]);
      while (worth_[above] < value) ++above;
      reads_[i] =
          static_cast<float>(above) - (worth_[above] - value) / (worth_[above] - worth_[above - 1]);
    }
  }

  [[nodiscard]] float worth(int reads) const { return worth_[std::min(reads, most)]; }
  [[nodiscard]] float reads(float worth) const {
    return reads_[std::clamp(rounded(steps * worth), 0, places - 1)];
  }

 private:
  static constexpr int most = 31;
  static constexpr int steps = 64;
  static constexpr int places = 13 * steps;
  std::array<float, most + 1> worth_{};
  std::array<float, places> reads_{};
};
constexpr Discount unmixed(0.915F);
constexpr Discount lopsided(0.922F);
constexpr Discount mixed(0.93F);

int reads_costing(int cost) { return rounded(static_cast<float>(cost) * (1 / per_read)); }

// The site's base quality, from its homozygotes. One with a stray read seems to have a few reads of
// huge quality, so each is capped.
float base_quality(const std::vector<Likelihoods>& calls) {
  float cost = usual_quality;
  float reads = 1;
  for (const Likelihoods& call : calls) {
    const int most = std::max(call[0], call[2]);
    const int used =
        mask(std::min(call[0], call[2]) == 0) & mask(call[1] > 0) & mask(most < ceiling);
    const float worth = unmixed.worth(reads_costing(used & call[1]));
    cost += std::min(static_cast<float>(most), 45 * worth);
    reads += worth;
  }
  return std::max(cost / reads, 10.0F);
}

// A call's PL, with its two homozygotes in order, at a site of some base `quality`.
struct Costs {
  int least;
  int heterozygote;
  int most;
  float quality;
  float per_quality;

  // The undiscounted reads against the homozygote of that `cost`.
  [[nodiscard]] float against(int cost, float depth) const {
    return (static_cast<float>(cost - heterozygote) + per_read * depth) * per_quality;
  }

  // The reads of the rarer allele and of the other, if the call has about that `depth`.
  [[nodiscard]] std::array<float, 2> reads(float depth) const {
    const float fewer = against(least, depth);
    return {mixed.reads(fewer), (fewer < 1.45F ? lopsided : mixed).reads(against(most, depth))};
  }

  // A stray read in a homozygote takes its quality off the heterozygote's PL, which then seems to
  // come from far fewer reads than the other homozygote's does.
  [[nodiscard]] int depth() const {
    if (least < heterozygote) {
      const int depth = std::max(reads_costing(heterozygote - least), 1);
      const bool stray =
          depth < 10 && static_cast<float>(most) > quality * unmixed.worth(depth + depth / 4 + 4);
      return stray ? depth + rounded(quality / per_read) : depth;
    }
    if (most == heterozygote) return 0;
    float depth = 2 + 1.5F * static_cast<float>(least + most) * per_quality;
    for (int round = 0; round < 3; ++round) {
      const auto [fewer, more] = reads(depth);
      depth = fewer + more;
    }
    return rounded(depth);
  }

  [[nodiscard]] int minor_reads(int depth) const {
    const auto total = static_cast<float>(depth);
    // Most calls have under half a read against them, which counts as none.
    if (heterozygote >= ceiling || against(least, total) < 0.5F) return 0;
    if (least >= ceiling) return depth / 2;
    const auto [fewer, more] = reads(total);
    // The two numbers err alike, so their ratio is better known.
    return std::min(rounded(most < ceiling ? fewer * total / (fewer + more) : fewer), depth / 2);
  }
};

}  // namespace

void infer_reads(SiteCalls& calls) {
  const float quality = base_quality(calls.likelihoods);
  const float per_quality = 1 / quality;
  for (std::size_t sample = 0; sample < calls.likelihoods.size(); ++sample) {
    const auto [ref, both, alt] = calls.likelihoods[sample];
    if ((ref | both | alt) < 0) continue;
    const Costs costs{std::min(ref, alt), both, std::max(ref, alt), quality, per_quality};
    const int given = calls.depths[sample];
    const int depth = given == unknown ? costs.depth() : given;
    const int minor = costs.minor_reads(depth);
    const int alt_reads = ref <= alt ? minor : depth - minor;
    calls.set(sample, Reads{given, depth - alt_reads, alt_reads});
  }
}

}  // namespace demefit::io
