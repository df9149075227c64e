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

Observer::Observer(std::vector<SiteClass> classes, Support rule, const Calling& calling)
    : classes_(std::move(classes)), recent_axes_(classes_.at(0).populations.size()) {
  // Sites with no call of an allele fall in the corners, where nothing is counted.
  if (rule.calls == 1) rule.calls = 0;
  const bool screened = !Support{}.meets(rule);
  std::size_t individuals = 0;
  std::size_t copies = 0;
  individuals_.resize(classes_.size());
  for (std::size_t p = 0; p < recent_axes_.size(); ++p) {
    const Population& first = classes_[0].populations[p];
    std::size_t fewest = first.called.size();
    for (std::size_t s = 0; s < classes_.size(); ++s) {
      Population& own = classes_[s].populations[p];
      fewest = std::min(fewest, settle(own, screened));
      individuals_[s].push_back(sequenced(own.ploidy, own.depths, calling, rule.reads));
    }
    individuals += fewest;
    copies += fewest * first.ploidy;
    from_.push_back(first.ideal + 1);
    to_.push_back(first.size + 1);
    drawn_.push_back(classes_.size() > 1 && first.ploidy <= 2 ? to_[p] : from_[p]);
    negligible_ = std::max(negligible_, first.negligible());
  }
  losses_.push_back({{1, 0}, false});  // which an empty tally fails
  if (screened) losses_.push_back({rule, false});
  // Each called individual has a read, of an allele that it is called with.
  const bool few_reads =
      rule.reads > 0 && individuals + 1 < rule.reads + std::max(rule.reads, rule.calls);
  if (few_reads || copies + 1 < 2 * rule.calls) losses_.push_back({rule, true});
  if (drawn_ != from_) share_projection();
}

// Each class's map of all sites begins with the same projection, which is most of its cost.
void Observer::share_projection() {
  std::vector<std::vector<Part>> parts;
  for (std::size_t p = 0; p < from_.size(); ++p) {
    Matrix matrix;
    for (std::size_t j = 0; j < drawn_[p]; ++j) {
      matrix.push_back(spectra::hypergeometric_sources(from_[p] - 1, j, drawn_[p] - 1));
      trim(matrix.back(), negligible_);
    }
    parts.push_back({{{}, std::move(matrix)}});
  }
  std::vector<const std::vector<Part>*> axes;
  axes.reserve(parts.size());
  for (const std::vector<Part>& own : parts) axes.push_back(&own);
  projection_.emplace(axes, losses_[0], 1, from_, drawn_);
}

const Observer::Axis& Observer::axis_at(std::size_t population, double inbreeding) {
  auto& recent = recent_axes_[population];
  const auto found = std::find_if(recent.begin(), recent.end(),
                                  [=](const Axis& axis) { return axis.inbreeding == inbreeding; });
  if (found != recent.end()) {
    std::rotate(found, found + 1, recent.end());
    return recent.back();
  }
  Axis axis{inbreeding, {}};
  for (std::size_t s = 0; s < classes_.size(); ++s) {
    const Individual individual = inbred(individuals_[s][population], inbreeding);
    const Population& own = classes_[s].populations[population];
    Population drawn = own;
    drawn.ideal = drawn_[population] - 1;
    axis.parts.push_back({Part{{}, whole_matrix(drawn, individual)}});
    for (std::size_t i = 1; i < losses_.size(); ++i) {
      axis.parts.push_back(lost_parts(own, individual, losses_[i]));
    }
  }
  for (std::vector<Part>& parts : axis.parts) {
    for (Part& part : parts) {
      for (Band& row : part.matrix) trim(row, negligible_);
    }
  }
  if (recent.size() == remembered_axes) recent.erase(recent.begin());
  recent.push_back(std::move(axis));
  return recent.back();
}

std::shared_ptr<const Observer::Map> Observer::map_at(const std::vector<double>& inbreeding) {
  if (recent_map_ && recent_map_->inbreeding == inbreeding) return recent_map_;
  Map map{inbreeding, {}};
  for (std::size_t i = 0; i < classes_.size() * losses_.size(); ++i) {
    std::vector<const std::vector<Part>*> parts(from_.size());
    for (std::size_t p = 0; p < parts.size(); ++p) parts[p] = &axis_at(p, inbreeding[p]).parts[i];
    const std::size_t loss = i % losses_.size();
    map.chains.emplace_back(parts, losses_[loss], classes_[i / losses_.size()].share,
                            loss == 0 ? drawn_ : from_, to_);
  }
  return recent_map_ = std::make_shared<const Map>(std::move(map));
}

void Observer::apply(const Map& map, const double* ideal, double* observed) const {
  const auto add = [&](std::size_t loss, const Slices& source, double* sum) {
    for (std::size_t i = loss; i < map.chains.size(); i += losses_.size()) {
      map.chains[i].add_to(source, sum);
    }
  };
  const std::size_t count = observed_cells();
  std::vector<double> cells(ideal, ideal + ideal_cells());
  cells.front() = cells.back() = 0;
  const Slices source(cells.data(), from_);
  std::fill_n(observed, count, 0.0);
  if (projection_) {
    std::vector<double> drawn(spectra::cell_count(drawn_));
    projection_->add_to(source, drawn.data());
    add(0, Slices(drawn.data(), drawn_), observed);
  } else {
    add(0, source, observed);
  }
  if (losses_.size() > 1) {
    std::vector<double> lost(count);
    std::vector<double> twice(count);
    add(1, source, lost.data());
    if (losses_.size() > 2) add(2, source, twice.data());
    // The ancestral allele fails as the derived one does in the mirror image.
    std::reverse(cells.begin(), cells.end());
    std::reverse(lost.begin(), lost.end());
    add(1, Slices(cells.data(), from_), lost.data());
    const double least = std::max(least_share, 100 * negligible_);
    for (std::size_t i = 0; i < count; ++i) {
      observed[i] = std::max(observed[i] - lost[count - 1 - i] + twice[i], least * observed[i]);
    }
  }
  observed[0] = observed[count - 1] = 0;
}

void Observer::observe(std::size_t stacked, const double* ideal, const double* inbreeding,
                       double* observed) {
  const std::size_t from = ideal_cells();
  const std::size_t to = observed_cells();
  const std::size_t axes = from_.size();
  // An impossible point has no map, and stays impossible.
  std::vector<std::shared_ptr<const Map>> maps(stacked);
  for (std::size_t k = 0; k < stacked; ++k) {
    const std::vector<double> values(inbreeding + k * axes, inbreeding + (k + 1) * axes);
    const double probe = std::accumulate(values.begin(), values.end(), ideal[k * from + 1]);
    if (std::isfinite(probe)) maps[k] = map_at(values);
  }
  const auto task = [&](std::size_t k) {
    if (maps[k]) return apply(*maps[k], ideal + k * from, observed + k * to);
    std::fill_n(observed + k * to, to, std::numeric_limits<double>::quiet_NaN());
  };
  if (stacked * from >= least_parallel_cells) return parallel_for(stacked, task);
  for (std::size_t k = 0; k < stacked; ++k) task(k);
}

}  // namespace demefit::calls
