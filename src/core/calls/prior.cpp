#include "core/calls/prior.h"

#include <algorithm>
#include <cmath>

#include "core/calls/draws.h"

namespace demefit::calls {

ShallowCalls::ShallowCalls(const double* depths, std::size_t count, double inbreeding)
    : depths_(depths, depths + count), inbreeding_(std::min(inbreeding, 0.99)) {
  for (std::size_t i = 0; i < count; ++i) mixed_ -= std::ldexp(depths[i], -static_cast<int>(i));
  mixed_ = std::max(mixed_, 1e-9);
}

// Per true heterozygote, the calls that have reads of just this allele and are called heterozygous.
double ShallowCalls::odds_of_only(double own, double all) const {
  const double homozygotes = (own + inbreeding_ * (1 - own)) / (2 * (1 - own) * (1 - inbreeding_));
  // The caller's own estimate of the frequency is not quite ours, which blurs this limit.
  const double reach = std::log2(2 * (1 - all) / all);
  double odds = 0;
  double one_sided = 1;
  for (std::size_t depth = 1; depth <= depths_.size(); ++depth) {
    const double share = std::min(2 * (reach - static_cast<double>(depth)) + 0.5, 1.0);
    if (share <= 0) break;
    one_sided /= 2;
    odds += share * depths_[depth - 1] * (one_sided + homozygotes);
  }
  return odds;
}

std::array<double, 2> ShallowCalls::one_sided(double own, double all) const {
  const double alt = odds_of_only(own, all);
  const double ref = odds_of_only(1 - own, 1 - all);
  return {alt / (mixed_ + alt + ref), ref / (mixed_ + alt + ref)};
}

void flatten_prior(const ShallowCalls* populations, std::uint64_t seed,
                   std::vector<DiploidCounts>& site, DiploidCounts& all) {
  if (all.heterozygotes <= 0 || all.alt <= 0 || all.alt >= all.called) return;
  const auto frequency = [](const DiploidCounts& counts, double gain) {
    return std::clamp((counts.alt + gain) / counts.called, 1e-9, 1 - 1e-9);
  };
  const DiploidCounts written = all;
  Draws draws(seed);
  for (std::size_t p = 0; p < site.size(); ++p) {
    DiploidCounts& own = site[p];
    const int heterozygotes = own.heterozygotes;
    if (heterozygotes <= 0) continue;
    // The prior has pulled both frequencies towards the commoner allele, so they are found twice.
    auto chances = populations[p].one_sided(frequency(own, 0), frequency(written, 0));
    const double gain = chances[0] - chances[1];
    chances = populations[p].one_sided(frequency(own, gain * (heterozygotes - 1)),
                                       frequency(written, gain * (written.heterozygotes - 1)));
    for (int i = 0; i < heterozygotes; ++i) {
      const double draw = draws.uniform();
      if (draw >= chances[0] + chances[1]) continue;
      for (DiploidCounts* counts : {&own, &all}) {
        counts->alt += draw < chances[0] ? 1 : -1;
        --counts->heterozygotes;
      }
    }
  }
}

}  // namespace demefit::calls
