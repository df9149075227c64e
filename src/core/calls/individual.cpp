#include "core/calls/individual.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace demefit::calls {
namespace {

// Sums the chances of outcomes that look alike.
class Outcomes {
 public:
  void add(const Seen& seen, const std::vector<double>& chances, double weight) {
    auto& sums = sums_[{seen.call, seen.derived_reads, seen.ancestral_reads}];
    sums.resize(chances.size());
    for (std::size_t u = 0; u < chances.size(); ++u) sums[u] += weight * chances[u];
  }

  [[nodiscard]] Individual individual() const {
    Individual outcomes;
    for (const auto& [key, chances] : sums_) {
      if (*std::max_element(chances.begin(), chances.end()) < 1e-18) continue;
      outcomes.push_back({{std::get<0>(key), std::get<1>(key), std::get<2>(key)}, chances});
    }
    return outcomes;
  }

 private:
  std::map<std::tuple<std::size_t, std::size_t, std::size_t>, std::vector<double>> sums_;
};

// The chances of each genotype, when `derived` of `ploidy` ideal copies are derived. Each copy in
// turn is either a new ideal one or a repeat of an earlier one, as in Polya's urn.
std::vector<double> genotype_chances(std::size_t ploidy, std::size_t derived, double inbreeding) {
  // By the ideal copies used, the derived ones among them, and the genotype so far.
  using Urn = std::map<std::tuple<std::size_t, std::size_t, std::size_t>, double>;
  Urn urn{{{0, 0, 0}, 1.0}};
  for (std::size_t held = 0; held < ploidy; ++held) {
    const auto earlier = static_cast<double>(held);
    const double fresh = held == 0 ? 1 : (1 - inbreeding) / (1 + (earlier - 1) * inbreeding);
    Urn next;
    for (const auto& [state, chance] : urn) {
      const auto [used, found, genotype] = state;
      const double drawn =
          static_cast<double>(derived - found) / static_cast<double>(ploidy - used);
      if (drawn > 0) next[{used + 1, found + 1, genotype + 1}] += chance * fresh * drawn;
      if (drawn < 1) next[{used + 1, found, genotype}] += chance * fresh * (1 - drawn);
      if (held == 0) continue;
      const double repeated = static_cast<double>(genotype) / earlier;
      next[{used, found, genotype + 1}] += chance * (1 - fresh) * repeated;
      next[{used, found, genotype}] += chance * (1 - fresh) * (1 - repeated);
    }
    urn = std::move(next);
  }
  std::vector<double> chances(ploidy + 1);
  for (const auto& [state, chance] : urn) chances[std::get<2>(state)] += chance;
  return chances;
}

// The logarithm of the chance that a read is derived, for each genotype.
std::vector<double> log_read_chances(std::size_t ploidy, double error) {
  std::vector<double> logs(ploidy + 1);
  for (std::size_t g = 0; g <= ploidy; ++g) {
    const double share = static_cast<double>(g) / static_cast<double>(ploidy);
    logs[g] = std::log(std::max(share + error * (1 - 2 * share), 1e-300));
  }
  return logs;
}

}  // namespace

Individual sequenced(std::size_t ploidy, const std::vector<double>& depths, ReadErrors errors,
                     std::size_t cap) {
  Outcomes outcomes;
  std::vector<double> chances(ploidy + 1);
  for (std::size_t g = 0; g <= ploidy && depths.empty(); ++g) {
    std::fill(chances.begin(), chances.end(), 0.0);
    chances[g] = 1;
    outcomes.add({g, 0, 0}, chances, 1);
  }
  const double total = std::accumulate(depths.begin(), depths.end(), 0.0);
  const std::vector<double> actual = log_read_chances(ploidy, errors.actual);
  const std::vector<double> assumed = log_read_chances(ploidy, errors.assumed);
  std::vector<double> fits(ploidy + 1);
  for (std::size_t depth = 1; depth <= depths.size(); ++depth) {
    double log_ways = 0;
    for (std::size_t derived = 0; derived <= depth && depths[depth - 1] > 0; ++derived) {
      const auto found = static_cast<double>(derived);
      const auto others = static_cast<double>(depth - derived);
      for (std::size_t g = 0; g <= ploidy; ++g) {
        fits[g] = found * assumed[g] + others * assumed[ploidy - g];
        chances[g] = std::exp(log_ways + found * actual[g] + others * actual[ploidy - g]);
      }
      log_ways += std::log(others / (found + 1));
      // A tie goes to the reference allele, which may be either of ours.
      const double least = *std::max_element(fits.begin(), fits.end()) - 1e-9;
      const auto ties = static_cast<double>(
          std::count_if(fits.begin(), fits.end(), [=](double fit) { return fit >= least; }));
      for (std::size_t call = 0; call <= ploidy; ++call) {
        if (fits[call] < least) continue;
        outcomes.add({call, std::min(derived, cap), std::min(depth - derived, cap)}, chances,
                     depths[depth - 1] / total / ties);
      }
    }
  }
  return outcomes.individual();
}

Individual capped(const Individual& individual, const Seen& most) {
  Outcomes outcomes;
  for (const auto& [seen, chances] : individual) {
    outcomes.add({seen.call, std::min(seen.derived_reads, most.derived_reads),
                  std::min(seen.ancestral_reads, most.ancestral_reads)},
                 chances, 1);
  }
  return outcomes.individual();
}

Individual inbred(Individual individual, double inbreeding) {
  if (inbreeding == 0) return individual;
  const std::size_t ploidy = individual.front().chances.size() - 1;
  std::vector<std::vector<double>> genotypes;
  for (std::size_t u = 0; u <= ploidy; ++u) {
    genotypes.push_back(genotype_chances(ploidy, u, inbreeding));
  }
  for (Outcome& outcome : individual) {
    const std::vector<double> given = outcome.chances;
    for (std::size_t u = 0; u <= ploidy; ++u) {
      outcome.chances[u] =
          std::inner_product(given.begin(), given.end(), genotypes[u].begin(), 0.0);
    }
  }
  return individual;
}

}  // namespace demefit::calls
