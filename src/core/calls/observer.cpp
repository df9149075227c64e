#include "core/calls/observer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "core/runtime/parallel.h"

namespace demefit::calls {
namespace {

// Kept sites are all sites less the lost ones. Below this share, that difference is rounding.
constexpr double least_share = 1e-12;
constexpr std::size_t remembered_axes = 4;
// Fewer ideal cells than this take less time than starting threads.
constexpr std::size_t least_parallel_cells = 4000;

// Makes `called` sum to 1 over the sites with enough calls, and returns the fewest individuals.
std::size_t settle(Population& population, bool screened) {
  auto& called = population.called;
  const std::size_t ploidy = population.ploidy;
  for (std::size_t k = 0; k < called.size() && k * ploidy < population.size; ++k) called[k] = 0;
  while (!called.empty() && called.back() == 0) called.pop_back();
  const std::size_t needed =
      screened || ploidy > 2 ? (called.size() - 1) * ploidy : population.size;
  if (called.empty() || population.ideal < needed) {
    throw std::invalid_argument("The record of the calls does not fit the spectrum.");
  }
  const double total = std::accumulate(called.begin(), called.end(), 0.0);
  for (double& chance : called) chance /= total;
  return std::find_if(called.begin(), called.end(), [](double chance) { return chance > 0; }) -
         called.begin();
}

}  // namespace

Observer::Observer(std::vector<Population> populations, Evidence rule, const Calling& calling)
    : populations_(std::move(populations)), recent_axes_(populations_.size()) {
  // Sites with no call of an allele fall in the corners, where nothing is counted.
  if (rule.calls == 1) rule.calls = 0;
  const bool screened = !Evidence{}.meets(rule);
  std::size_t individuals = 0;
  std::size_t copies = 0;
  for (Population& population : populations_) {
    const std::size_t fewest = settle(population, screened);
    individuals += fewest;
    copies += fewest * population.ploidy;
    individuals_.push_back(sequenced(population.ploidy, population.depths, calling, rule.reads));
    from_.push_back(population.ideal + 1);
    to_.push_back(population.size + 1);
  }
  losses_.push_back({{1, 0}, false});  // which an empty tally fails
  if (screened) losses_.push_back({rule, false});
  // Each called individual has a read, of an allele that it is called with.
  const bool few_reads =
      rule.reads > 0 && individuals + 1 < rule.reads + std::max(rule.reads, rule.calls);
  if (few_reads || copies + 1 < 2 * rule.calls) losses_.push_back({rule, true});
}

const Observer::Axis& Observer::axis_at(std::size_t population, double inbreeding) {
  auto& recent = recent_axes_[population];
  const auto found = std::find_if(recent.begin(), recent.end(),
                                  [=](const Axis& axis) { return axis.inbreeding == inbreeding; });
  if (found != recent.end()) {
    std::rotate(found, found + 1, recent.end());
    return recent.back();
  }
  const Individual individual = inbred(individuals_[population], inbreeding);
  Axis axis{inbreeding, {{Part{{}, whole_matrix(populations_[population], individual)}}}};
  for (std::size_t i = 1; i < losses_.size(); ++i) {
    axis.parts.push_back(lost_parts(populations_[population], individual, losses_[i]));
  }
  if (recent.size() == remembered_axes) recent.erase(recent.begin());
  recent.push_back(std::move(axis));
  return recent.back();
}

std::shared_ptr<const Observer::Map> Observer::map_at(const std::vector<double>& inbreeding) {
  if (recent_map_ && recent_map_->inbreeding == inbreeding) return recent_map_;
  Map map{inbreeding, {}};
  for (std::size_t i = 0; i < losses_.size(); ++i) {
    std::vector<const std::vector<Part>*> parts(populations_.size());
    for (std::size_t p = 0; p < parts.size(); ++p) parts[p] = &axis_at(p, inbreeding[p]).parts[i];
    map.chains.emplace_back(parts, losses_[i], from_, to_);
  }
  return recent_map_ = std::make_shared<const Map>(std::move(map));
}

void Observer::apply(const Map& map, const double* ideal, double share, double* sum) const {
  const std::size_t count = observed_cells();
  std::vector<double> cells(ideal, ideal + ideal_cells());
  cells.front() = cells.back() = 0;
  std::vector<double> observed(count);
  map.chains[0].add_to(cells.data(), observed.data());
  if (map.chains.size() > 1) {
    std::vector<double> lost(count);
    std::vector<double> twice(count);
    map.chains[1].add_to(cells.data(), lost.data());
    if (map.chains.size() > 2) map.chains[2].add_to(cells.data(), twice.data());
    // The ancestral allele fails as the derived one does in the mirror image.
    std::reverse(cells.begin(), cells.end());
    std::reverse(lost.begin(), lost.end());
    map.chains[1].add_to(cells.data(), lost.data());
    for (std::size_t i = 0; i < count; ++i) {
      observed[i] =
          std::max(observed[i] - lost[count - 1 - i] + twice[i], least_share * observed[i]);
    }
  }
  for (std::size_t i = 1; i + 1 < count; ++i) sum[i] += share * observed[i];
}

void Observer::observe(std::size_t stacked, const double* ideal, const double* inbreeding,
                       double share, double* observed) {
  const std::size_t from = ideal_cells();
  const std::size_t to = observed_cells();
  const std::size_t axes = populations_.size();
  // An impossible point has no map, and stays impossible.
  std::vector<std::shared_ptr<const Map>> maps(stacked);
  for (std::size_t k = 0; k < stacked; ++k) {
    const std::vector<double> values(inbreeding + k * axes, inbreeding + (k + 1) * axes);
    const double probe = std::accumulate(values.begin(), values.end(), ideal[k * from + 1]);
    if (std::isfinite(probe)) maps[k] = map_at(values);
  }
  const auto task = [&](std::size_t k) {
    if (maps[k]) return apply(*maps[k], ideal + k * from, share, observed + k * to);
    std::fill_n(observed + k * to, to, std::numeric_limits<double>::quiet_NaN());
  };
  if (stacked * from >= least_parallel_cells) return parallel_for(stacked, task);
  for (std::size_t k = 0; k < stacked; ++k) task(k);
}

}  // namespace demefit::calls
