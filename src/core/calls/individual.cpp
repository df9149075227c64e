#include "core/calls/individual.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace demefit::calls {
namespace {

// Sums the chances of outcomes that look alike, and have no more of anything than `most`.
class Outcomes {
 public:
  Outcomes(std::size_t ploidy, const Seen& most)
      : most_(most),
        genotypes_(ploidy + 1),
        places_(genotypes_ * (most.derived_reads + 1) * (most.ancestral_reads + 1)) {}

  void add(const Seen& seen, const double* chances, double weight) {
    const Seen kept{seen.call, std::min(seen.derived_reads, most_.derived_reads),
                    std::min(seen.ancestral_reads, most_.ancestral_reads)};
    const std::size_t row = kept.call * (most_.derived_reads + 1) + kept.derived_reads;
    std::size_t& place = places_[row * (most_.ancestral_reads + 1) + kept.ancestral_reads];
    if (place == 0) {
      outcomes_.push_back({kept, std::vector<double>(genotypes_)});
      place = outcomes_.size();
    }
    double* const sums = outcomes_[place - 1].chances.data();
    for (std::size_t u = 0; u < genotypes_; ++u) sums[u] += weight * chances[u];
  }

  [[nodiscard]] Individual individual() const {
    Individual possible;
    std::copy_if(outcomes_.begin(), outcomes_.end(), std::back_inserter(possible),
                 [](const Outcome& outcome) {
                   return *std::max_element(outcome.chances.begin(), outcome.chances.end()) > 1e-18;
                 });
    return possible;
  }

 private:
  Seen most_;
  std::size_t genotypes_;
  std::vector<std::size_t> places_;  // in `outcomes_`, from 1
  Individual outcomes_;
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

// The chance that a read is derived.
double derived_share(std::size_t genotype, std::size_t ploidy, double error) {
  const double share = static_cast<double>(genotype) / static_cast<double>(ploidy);
  return share + error * (1 - 2 * share);
}

// Adds a read to `chances`, which has a row of genotypes for each number of derived reads.
void add_read(std::vector<double>& chances, std::size_t ploidy, double error) {
  const std::size_t genotypes = ploidy + 1;
  const std::size_t rows = chances.size() / genotypes;
  chances.resize(chances.size() + genotypes);
  for (std::size_t g = 0; g < genotypes; ++g) {
    const double share = derived_share(g, ploidy, error);
    for (std::size_t row = rows; row-- > 0;) {
      double& chance = chances[row * genotypes + g];
      if (chance < 1e-30) chance = 0;  // before it becomes a slow subnormal number
      chances[(row + 1) * genotypes + g] += share * chance;
      chance *= 1 - share;
    }
  }
}

// The rows of add_read(), given that the call is kept.
std::vector<double> given_kept(std::vector<double> chances, std::size_t depth,
                               const QualityFilter& filter) {
  const std::size_t genotypes = chances.size() / (depth + 1);
  std::vector<double> totals(genotypes, 1e-300);
  for (std::size_t derived = 0, at = 0; derived <= depth; ++derived) {
    const double kept = filter.kept(derived, depth - derived);
    for (double& total : totals) total += chances[at++] *= kept;
  }
  for (std::size_t derived = 0, at = 0; derived <= depth; ++derived) {
    for (const double total : totals) chances[at++] /= total;
  }
  return chances;
}

}  // namespace

Individual sequenced(std::size_t ploidy, const std::vector<double>& depths, const Calling& calling,
                     std::size_t cap) {
  Outcomes outcomes(ploidy, {ploidy, cap, cap});
  std::vector<double> fits(ploidy + 1);
  std::vector<double> assumed(ploidy + 1);
  for (std::size_t g = 0; g <= ploidy; ++g) {
    assumed[g] = std::log(std::max(derived_share(g, ploidy, calling.assumed_error), 1e-300));
    if (!depths.empty()) continue;
    std::vector<double> certain(ploidy + 1);
    certain[g] = 1;
    outcomes.add({g, 0, 0}, certain.data(), 1);
  }
  const double total = std::accumulate(depths.begin(), depths.end(), 0.0);
  std::vector<double> reads(ploidy + 1, 1.0);
  for (std::size_t depth = 1; depth <= depths.size(); ++depth) {
    add_read(reads, ploidy, calling.error);
    if (depths[depth - 1] == 0) continue;
    const std::vector<double> chances = given_kept(reads, depth, calling.filter);
    for (std::size_t derived = 0; derived <= depth; ++derived) {
      for (std::size_t g = 0; g <= ploidy; ++g) {
        fits[g] = static_cast<double>(derived) * assumed[g] +
                  static_cast<double>(depth - derived) * assumed[ploidy - g];
      }
      // A tie goes to the reference allele, which may be either of ours.
      const double least = *std::max_element(fits.begin(), fits.end()) - 1e-9;
      const auto ties = static_cast<double>(
          std::count_if(fits.begin(), fits.end(), [=](double fit) { return fit >= least; }));
      for (std::size_t call = 0; call <= ploidy; ++call) {
        if (fits[call] < least) continue;
        outcomes.add({call, derived, depth - derived}, &chances[derived * (ploidy + 1)],
                     depths[depth - 1] / total / ties);
      }
    }
  }
  return outcomes.individual();
}

Individual capped(const Individual& individual, const Seen& most) {
  Outcomes outcomes(individual.front().chances.size() - 1, most);
  for (const auto& [seen, chances] : individual) outcomes.add(seen, chances.data(), 1);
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
