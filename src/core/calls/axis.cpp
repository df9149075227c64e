#include "core/calls/axis.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace demefit::calls {
namespace {

// The chances that `size` copies drawn from the called diploids hold both copies of 0, 1, ... of
// them. With k called, q such pairs arise in C(k, q) C(k - q, size - 2q) 2^(size - 2q) ways.
std::vector<double> pair_chances(const Population& population) {
  const std::size_t size = population.size;
  std::vector<double> log_factorial(2 * population.called.size());
  for (std::size_t i = 1; i < log_factorial.size(); ++i) {
    log_factorial[i] = log_factorial[i - 1] + std::log(static_cast<double>(i));
  }
  const auto log_choose = [&](std::size_t n, std::size_t k) {
    return log_factorial[n] - log_factorial[k] - log_factorial[n - k];
  };
  std::vector<double> chances(size / 2 + 1);
  for (std::size_t k = (size + 1) / 2; k < population.called.size(); ++k) {
    for (std::size_t pairs = size > k ? size - k : 0; 2 * pairs <= size; ++pairs) {
      const std::size_t singles = size - 2 * pairs;
      chances[pairs] +=
          population.called[k] *
          std::exp(log_choose(k, pairs) + log_choose(k - pairs, singles) +
                   static_cast<double>(singles) * std::log(2.0) - log_choose(2 * k, size));
    }
  }
  return chances;
}

// One called copy of a diploid. Whatever the inbreeding, it differs from an ideal copy only by the
// chance that a homozygote is miscalled.
Individual single_copy(const Individual& diploid) {
  double wrong = 0;
  for (const auto& [seen, chances] : diploid) {
    wrong += chances[0] * static_cast<double>(seen.call) / 2;
  }
  return {{{0, 0, 0}, {1 - wrong, wrong}}, {{1, 0, 0}, {wrong, 1 - wrong}}};
}

// The sum over q of P(q) pair^q single^(size - 2q), by Horner's rule.
Table diploid_table(const Population& population, const Individual& pair) {
  const Individual single = single_copy(pair);
  const std::vector<double> chances = pair_chances(population);
  Table pairs(population.negligible() / 100);
  Table sum(population.negligible() / 100);
  sum.scale(chances[0]);
  for (std::size_t q = 1; q < chances.size(); ++q) {
    pairs.add_individual(pair);
    sum.add_individual(single);
    sum.add_individual(single);
    if (chances[q] > 0) sum.add_table(pairs, chances[q]);
  }
  if (population.size % 2 == 1) sum.add_individual(single);
  return sum;
}

// Adds the individuals one by one, and calls visit(state, copies, weight, row) wherever sites have
// that many called.
template <class Visit>
void for_each_called(const Population& population, const Individual& individual,
                     const Table::Transition& next, const Visit& visit) {
  Table table(population.negligible() / 100);
  for (std::size_t k = 1; k < population.called.size(); ++k) {
    table.add_individual(individual, next);
    if (population.called[k] == 0) continue;
    const std::vector<Band> rows = table.rows_among(population.ideal);
    for (std::size_t state = 0; state < rows.size(); ++state) {
      if (rows[state].weights.empty()) continue;
      visit(state, k * population.ploidy, population.called[k], rows[state]);
    }
  }
}

// Adds to `matrix` the sites of `row`, which have `call` of `copies`, projected to `size`.
void add_projected(Matrix& matrix, const Band& row, double weight, std::size_t call,
                   std::size_t copies, std::size_t size) {
  const spectra::Draw draw = spectra::hypergeometric(copies, call, size);
  matrix.resize(std::max(matrix.size(), draw.first + draw.weights.size()));
  for (std::size_t j = 0; j < draw.weights.size(); ++j) {
    add_band(matrix[draw.first + j], row, weight * draw.weights[j]);
  }
}

}  // namespace

Tally Loss::sum(const Tally& a, const Tally& b) const {
  const auto add = [&](const Support& x, const Support& y) {
    return Support{std::min(x.calls + y.calls, rule.calls),
                   std::min(x.reads + y.reads, rule.reads)};
  };
  return {add(a.derived, b.derived), both ? add(a.ancestral, b.ancestral) : Support{}};
}

void add_matrix(Matrix& sum, const Matrix& matrix, double factor) {
  sum.resize(std::max(sum.size(), matrix.size()));
  for (std::size_t j = 0; j < matrix.size(); ++j) add_band(sum[j], matrix[j], factor);
}

Matrix whole_matrix(const Population& population, const Individual& individual) {
  const Individual calls = capped(individual, {});
  if (population.ploidy == 2) return diploid_table(population, calls).rows_among(population.ideal);
  if (population.ploidy == 1) {
    Table table(population.negligible() / 100);
    for (std::size_t i = 0; i < population.size; ++i) table.add_individual(calls);
    return table.rows_among(population.ideal);
  }
  Matrix matrix;
  for_each_called(
      population, calls, [](std::size_t call, const Seen& seen) { return call + seen.call; },
      [&](std::size_t call, std::size_t copies, double weight, const Band& row) {
        add_projected(matrix, row, weight, call, copies, population.size);
      });
  return matrix;
}

std::vector<Part> lost_parts(const Population& population, const Individual& individual,
                             const Loss& loss) {
  const Seen most{0, loss.rule.reads, loss.both ? loss.rule.reads : 0};
  // A state numbers what has been seen of the sample so far.
  const std::size_t low = most.derived_reads + 1;
  const std::size_t high = most.ancestral_reads + 1;
  const auto seen_in = [=](std::size_t state) {
    return Seen{state / (low * high), state % low, state / low % high};
  };
  const auto next = [&](std::size_t state, const Seen& seen) {
    const Seen before = seen_in(state);
    const std::size_t call = before.call + seen.call;
    const std::size_t derived = std::min(before.derived_reads + seen.derived_reads, low - 1);
    const std::size_t ancestral = std::min(before.ancestral_reads + seen.ancestral_reads, high - 1);
    return Support{call, derived}.meets(loss.rule) ? Table::dropped
                                                   : derived + low * (ancestral + high * call);
  };
  std::map<Tally, Matrix> matrices;
  for_each_called(population, capped(individual, most), next,
                  [&](std::size_t state, std::size_t copies, double weight, const Band& row) {
                    const Seen seen = seen_in(state);
                    const Tally tally = loss.sum({}, {{seen.call, seen.derived_reads},
                                                      {copies - seen.call, seen.ancestral_reads}});
                    if (!loss.holds(tally)) return;
                    add_projected(matrices[tally], row, weight, seen.call, copies, population.size);
                  });
  std::vector<Part> parts;
  parts.reserve(matrices.size());
  for (auto& [tally, matrix] : matrices) parts.push_back({tally, std::move(matrix)});
  return parts;
}

}  // namespace demefit::calls
