#include "core/calls/table.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/runtime/interrupt.h"
#include "core/runtime/simd.h"

namespace demefit::calls {
namespace {

// shares[u][t] is the chance that `added` copies hold u, and `copies` others t, of t + u derived.
std::vector<std::vector<double>> shares_of(std::size_t copies, std::size_t added) {
  std::vector<std::vector<double>> shares(added + 1, std::vector<double>(copies + 1));
  double ways = 1;
  for (std::size_t u = 0; u <= added; ++u) {
    for (std::size_t t = 0; t <= copies; ++t) {
      double share = ways;
      for (std::size_t i = 1; i <= added; ++i) {
        const std::size_t alike = i <= u ? t + i : copies - t + i - u;
        share *= static_cast<double>(alike) / static_cast<double>(copies + i);
      }
      shares[u][t] = share;
    }
    ways *= static_cast<double>(added - u) / static_cast<double>(u + 1);
  }
  return shares;
}

}  // namespace

void trim(Band& band, double least) {
  auto& weights = band.weights;
  const auto matters = [=](double weight) { return std::abs(weight) > least; };
  weights.erase(std::find_if(weights.rbegin(), weights.rend(), matters).base(), weights.end());
  const auto first = std::find_if(weights.begin(), weights.end(), matters);
  band.first += first - weights.begin();
  weights.erase(weights.begin(), first);
}

void add_band(Band& sum, const Band& band, double weight) {
  if (band.weights.empty()) return;
  if (sum.weights.empty()) {
    sum.first = band.first;
    sum.weights.reserve(band.weights.size() + 8);
  }
  if (band.first < sum.first) {
    sum.weights.insert(sum.weights.begin(), sum.first - band.first, 0.0);
    sum.first = band.first;
  }
  const std::size_t offset = band.first - sum.first;
  const std::size_t count = band.weights.size();
  if (offset + count > sum.weights.size()) sum.weights.resize(offset + count);
  double* target = sum.weights.data() + offset;
  const double* source = band.weights.data();
  std::size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    (Pack<2>::load(target + i) + weight * Pack<2>::load(source + i)).store(target + i);
  }
  for (; i < count; ++i) target[i] += weight * source[i];
}

void Table::add_individual(const Individual& individual, const Transition& next) {
  check_interrupt();
  const std::size_t ploidy = individual.front().chances.size() - 1;
  const auto shares = shares_of(copies_, ploidy);
  std::vector<Band> rows;
  std::vector<Band> shared(ploidy + 1);
  for (std::size_t state = 0; state < rows_.size(); ++state) {
    const Band& row = rows_[state];
    if (row.weights.empty()) continue;
    for (std::size_t u = 0; u <= ploidy; ++u) {
      shared[u].first = row.first + u;
      shared[u].weights.resize(row.weights.size());
      std::transform(row.weights.begin(), row.weights.end(), shares[u].data() + row.first,
                     shared[u].weights.begin(), std::multiplies<>());
    }
    for (const auto& [seen, chances] : individual) {
      const std::size_t target = next(state, seen);
      if (target == dropped) continue;
      if (target >= rows.size()) rows.resize(target + 1);
      for (std::size_t u = 0; u <= ploidy; ++u) {
        if (std::abs(chances[u]) > negligible_) add_band(rows[target], shared[u], chances[u]);
      }
    }
  }
  for (Band& row : rows) trim(row, negligible_);
  rows_ = std::move(rows);
  copies_ += ploidy;
}

void Table::add_individual(const Individual& individual) {
  add_individual(individual, [](std::size_t call, const Seen& seen) { return call + seen.call; });
}

void Table::add_table(const Table& other, double weight) {
  rows_.resize(std::max(rows_.size(), other.rows_.size()));
  for (std::size_t i = 0; i < other.rows_.size(); ++i) add_band(rows_[i], other.rows_[i], weight);
}

void Table::scale(double factor) {
  for (Band& row : rows_) {
    for (double& weight : row.weights) weight *= factor;
  }
}

std::vector<Band> Table::rows_among(std::size_t copies) const {
  if (copies == copies_) return rows_;
  std::vector<Band> sources(copies_ + 1);
  std::vector<Band> rows(rows_.size());
  for (std::size_t state = 0; state < rows_.size(); ++state) {
    const Band& row = rows_[state];
    for (std::size_t i = 0; i < row.weights.size(); ++i) {
      Band& source = sources[row.first + i];
      if (source.weights.empty()) {
        source = spectra::hypergeometric_sources(copies, row.first + i, copies_);
        trim(source, negligible_);
      }
      add_band(rows[state], source, row.weights[i]);
    }
    trim(rows[state], negligible_);
  }
  return rows;
}

}  // namespace demefit::calls
