#include "core/spectra/site_counts.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <unordered_map>

#include "core/runtime/interrupt.h"
#include "core/runtime/parallel.h"
#include "core/spectra/hypergeometric.h"

namespace demefit::spectra {
namespace {

constexpr double negligible = 1e-18;

// The chance that copy number `drawn` + 1 is one of `kind` copies, if all before it were.
double chance_of_another(std::size_t kind, std::size_t called, std::size_t drawn) {
  return drawn < kind ? static_cast<double>(kind - drawn) / static_cast<double>(called - drawn) : 0;
}

double chance_of_all(std::size_t kind, std::size_t called, std::size_t size) {
  double chance = 1;
  for (std::size_t drawn = 0; drawn < size && chance > negligible; ++drawn) {
    chance *= chance_of_another(kind, called, drawn);
  }
  return chance;
}

// to[i] += scale * from[i], written out in fours so that R's default -O2 vectorises it.
void add_scaled(double scale, const double* __restrict from, std::size_t count,
                double* __restrict to) {
  std::size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    to[i] += scale * from[i];
    to[i + 1] += scale * from[i + 1];
    to[i + 2] += scale * from[i + 2];
    to[i + 3] += scale * from[i + 3];
  }
  for (; i < count; ++i) to[i] += scale * from[i];
}

// Adds `weight` times the outer product of the draws for the axes up to `axis`.
void add_product(const std::vector<const Draw*>& draws, const Shape& strides, std::size_t axis,
                 double weight, double* cells) {
  const Draw& draw = *draws[axis];
  cells += draw.first * strides[axis];
  if (axis == 0) return add_scaled(weight, draw.weights.data(), draw.weights.size(), cells);
  for (const double chance : draw.weights) {
    add_product(draws, strides, axis - 1, weight * chance, cells);
    cells += strides[axis];
  }
}

// Waking threads takes longer than tasks whose innermost loops turn only `work` times in all.
void share_out(std::size_t count, double work, const std::function<void(std::size_t)>& task) {
  constexpr double worth_threads = 1e5;
  if (work > worth_threads) return parallel_for(count, task);
  for (std::size_t i = 0; i < count; ++i) task(i);
}

}  // namespace

void refuse_counts() {
  throw std::invalid_argument("The allele counts are damaged: one is out of range.");
}

SiteCounts::SiteCounts(const int* derived, const int* called, std::size_t sites,
                       std::size_t populations)
    : sites_(sites), columns_(populations) {
  share_out(populations, static_cast<double>(sites * populations), [&](std::size_t population) {
    Column& column = columns_[population];
    column.of_site.reserve(sites);
    // One more than each pattern's index. A table is several times quicker than a map. Its rows,
    // for each number of called copies, are made when they are first needed.
    constexpr std::size_t tabled = 1024;
    std::vector<std::vector<int>> table(tabled);
    std::unordered_map<std::uint64_t, int> others;
    const auto number_of = [&](const Pattern& pattern) -> int& {
      const auto [carried, copies] = pattern;
      if (copies >= tabled) return others[std::uint64_t{copies} << 32U | carried];
      if (table[copies].empty()) table[copies].resize(copies + 1);
      return table[copies][carried];
    };
    for (std::size_t i = population * sites; i < (population + 1) * sites; ++i) {
      if (i % 65536 == 0) check_interrupt();
      if (derived[i] < 0 || derived[i] > called[i] || called[i] > most_copies) refuse_counts();
      const Pattern pattern{static_cast<std::size_t>(derived[i]),
                            static_cast<std::size_t>(called[i])};
      int& number = number_of(pattern);
      if (number == 0) {
        column.patterns.push_back(pattern);
        number = static_cast<int>(column.patterns.size());
      }
      column.of_site.push_back(number - 1);
    }
  });
}

Yield SiteCounts::yield_of(const Column& column, const std::vector<Weight>& weights) {
  std::size_t most = 0;
  for (const Pattern& pattern : column.patterns) most = std::max(most, pattern.called);
  Yield yield{std::vector<double>(most + 1), std::vector<double>(most + 1)};
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (i % 256 == 0) check_interrupt();
    const auto [derived, called] = column.patterns[i];
    yield.sites[called] += weights[i].all;
    for (auto [kind, fixed] : {std::pair{called - derived, weights[i].ancestral},
                               std::pair{derived, weights[i].derived}}) {
      for (std::size_t size = 0; size <= called && fixed > negligible; ++size) {
        yield.variable[size] -= fixed;
        fixed *= chance_of_another(kind, called, size);
      }
    }
  }
  std::partial_sum(yield.sites.rbegin(), yield.sites.rend(), yield.sites.rbegin());
  for (std::size_t size = 0; size <= most; ++size) {
    yield.variable[size] = std::max(0.0, yield.variable[size] + yield.sites[size]);
  }
  return yield;
}

Yield SiteCounts::yield(std::size_t population) const {
  // A population of which nothing is drawn places no condition on a site.
  return joint_yield(population, std::vector<std::size_t>(columns_.size(), 0));
}

Yield SiteCounts::joint_yield(std::size_t population, const std::vector<std::size_t>& sizes) const {
  std::vector<std::pair<const int*, std::vector<Weight>>> others;
  for (std::size_t other = 0; other < columns_.size(); ++other) {
    const std::size_t size = sizes[other];
    if (other == population || size == 0) continue;
    auto& chances = others.emplace_back(columns_[other].of_site.data(), 0).second;
    for (const auto [derived, called] : columns_[other].patterns) {
      if (chances.size() % 256 == 0) check_interrupt();
      chances.push_back(called < size ? Weight{}
                                      : Weight{1, chance_of_all(called - derived, called, size),
                                               chance_of_all(derived, called, size)});
    }
  }
  const Column& column = columns_[population];
  std::vector<Weight> weights(column.patterns.size());
  for (std::size_t site = 0; site < sites_; ++site) {
    Weight weight{1, 1, 1};
    for (const auto& [of_site, chances] : others) {
      const Weight& chance = chances[of_site[site]];
      weight = {weight.all * chance.all, weight.ancestral * chance.ancestral,
                weight.derived * chance.derived};
    }
    Weight& sum = weights[column.of_site[site]];
    sum = {sum.all + weight.all, sum.ancestral + weight.ancestral, sum.derived + weight.derived};
  }
  return yield_of(column, weights);
}

std::vector<std::size_t> SiteCounts::best_sizes(const std::vector<std::size_t>& largest) const {
  constexpr std::size_t most_rounds = 10;
  const std::size_t count = columns_.size();
  std::vector<std::size_t> sizes(count);
  for (std::size_t p = 0; p < count; ++p) sizes[p] = std::min<std::size_t>(2, largest[p]);
  const std::vector<std::size_t> smallest = sizes;
  std::size_t settled = 0;
  for (std::size_t step = 0; settled < count && step < most_rounds * count; ++step) {
    const std::size_t p = step % count;
    const std::vector<double> variable = joint_yield(p, sizes).variable;
    std::size_t best = smallest[p];
    for (std::size_t size = best + 1; size <= largest[p] && size < variable.size(); ++size) {
      // Of sizes that tie within rounding, the largest says most.
      if (variable[size] > 0 && variable[size] >= variable[best] * (1 - 1e-9)) best = size;
    }
    settled = best == sizes[p] ? settled + 1 : 1;
    sizes[p] = best;
  }
  return sizes;
}

std::size_t SiteCounts::project(const Shape& shape, const int* blocks, std::size_t block_count,
                                double* stack) const {
  const std::size_t count = columns_.size();
  std::vector<std::vector<Draw>> tables(count);
  double most_weights = 0;
  for (std::size_t p = 0; p < count; ++p) {
    most_weights += static_cast<double>(columns_[p].patterns.size() * shape[p]);
  }
  share_out(count, most_weights, [&](std::size_t p) {
    const std::size_t size = shape[p] - 1;
    for (const auto [derived, called] : columns_[p].patterns) {
      if (tables[p].size() % 256 == 0) check_interrupt();
      tables[p].push_back(called < size ? Draw{} : hypergeometric(called, derived, size));
    }
  });
  Shape strides(count + 1, 1);
  std::partial_sum(shape.begin(), shape.end(), strides.begin() + 1, std::multiplies<>());

  std::vector<std::size_t> used(block_count);
  auto most_cells = static_cast<double>(sites_);
  for (const std::vector<Draw>& table : tables) {
    std::size_t widest = 1;
    for (const Draw& draw : table) widest = std::max(widest, draw.weights.size());
    most_cells *= static_cast<double>(widest);
  }
  // Most SNPs are rare, and reach a small part of that many cells.
  share_out(block_count, most_cells / 4, [&](std::size_t block) {
    const auto [begin, end] = std::equal_range(blocks, blocks + sites_, static_cast<int>(block));
    std::vector<const Draw*> draws(count);
    std::size_t work = 0;
    std::size_t added = 0;
    for (auto site = begin - blocks; site < end - blocks; ++site) {
      std::size_t cells = 1;
      for (std::size_t p = 0; p < count; ++p) {
        draws[p] = &tables[p][columns_[p].of_site[site]];
        cells *= draws[p]->weights.size();
      }
      if (cells == 0) continue;
      add_product(draws, strides, count - 1, 1, stack + block * strides[count]);
      ++added;
      work += cells;
      if (work > 100'000) {
        check_interrupt();
        work = 0;
      }
    }
    used[block] = added;
  });
  return std::accumulate(used.begin(), used.end(), std::size_t{0});
}

}  // namespace demefit::spectra
