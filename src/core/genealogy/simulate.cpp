#include "core/genealogy/simulate.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/runtime/interrupt.h"

namespace demefit::genealogy {
namespace {

// The gene copies that descend from a lineage.
using Lineage = std::vector<int>;
using Population = std::vector<Lineage>;

Lineage take(Population& population, Random& random) {
  std::swap(population[random.index(population.size())], population.back());
  Lineage lineage = std::move(population.back());
  population.pop_back();
  return lineage;
}

void coalesce(Population& population, Random& random) {
  const Lineage lineage = take(population, random);
  Lineage& other = population[random.index(population.size())];
  other.insert(other.end(), lineage.begin(), lineage.end());
}

// Rates of coalescence, migration and mutation, in the first population and then the second.
using EventRates = std::array<double, 6>;

}  // namespace

std::vector<std::vector<bool>> simulate_locus(const std::array<int, 2>& sample_sizes,
                                              const Rates& rates, bool dated, Random& random) {
  const int copies = sample_sizes[0] + sample_sizes[1];
  std::array<Population, 2> populations;
  for (int i = 0; i < copies; ++i) populations[i < sample_sizes[0] ? 0 : 1].push_back({i});
  std::vector<std::vector<bool>> sites;
  bool ancestral = false;
  double time = 0;
  for (std::size_t events = 0; populations[0].size() + populations[1].size() > 1; ++events) {
    if (events % 4096 == 0) check_interrupt();
    EventRates event_rates{};
    double total = 0;
    for (std::size_t p = 0; p < 2; ++p) {
      const auto n = static_cast<double>(populations[p].size());
      total += event_rates[3 * p] = rates.coalescence[ancestral ? 2 : p] * n * (n - 1) / 2;
      total += event_rates[3 * p + 1] = ancestral ? 0 : rates.migration[p] * n;
      total += event_rates[3 * p + 2] = n;
    }
    time += random.exponential() / total;
    if (!ancestral && time > rates.split) {
      ancestral = true;
      std::move(populations[1].begin(), populations[1].end(), std::back_inserter(populations[0]));
      populations[1].clear();
      continue;
    }
    const std::size_t event = random.pick(event_rates, total);
    Population& population = populations[event / 3];
    if (event % 3 == 0) {
      coalesce(population, random);
    } else if (event % 3 == 1) {
      populations[1 - event / 3].push_back(take(population, random));
    } else {
      sites.emplace_back(copies);
      for (const int copy : population[random.index(population.size())]) sites.back()[copy] = true;
      if (!dated) std::swap(sites.back(), sites[random.index(sites.size())]);
    }
  }
  return sites;
}

}  // namespace demefit::genealogy
