#include "core/linkage/estimator.h"

#include <initializer_list>
#include <map>
#include <utility>

namespace demefit::linkage {
namespace {

using Populations = std::initializer_list<int>;

// The offsets of the monomials in a product of D, x and y of the listed populations.
std::vector<int> factors_of(Populations d, Populations x, Populations y) {
  std::map<int, std::array<int, 3>> powers;
  for (const int population : d) ++powers[population][0];
  for (const int population : x) ++powers[population][1];
  for (const int population : y) ++powers[population][2];
  std::vector<int> factors;
  factors.reserve(powers.size());
  for (const auto& [population, power] : powers) {
    factors.push_back(kLanes * (population * kMonomials + monomial(power[0], power[1], power[2])));
  }
  return factors;
}

}  // namespace

Products::Products(int populations) {
  const Statistics all(populations);
  statistics_ = all.start(Kind::kH);
  std::map<std::vector<int>, std::size_t> places;
  for (int row = 0; row < all.start(Kind::kH); ++row) {
    const auto term = [&](const std::vector<int>& factors, double coefficient) {
      std::vector<Factors>& list = products_[factors.size()];
      const auto [place, is_new] = places.try_emplace(factors, list.size());
      if (is_new) std::copy(factors.begin(), factors.end(), list.emplace_back().begin());
      terms_.push_back({row, static_cast<int>(factors.size()), place->second, coefficient});
    };
    // Each is a mean over the two orders of the sites.
    const auto add = [&](Populations d, Populations x, Populations y, double coefficient) {
      term(factors_of(d, x, y), coefficient / 2);
      term(factors_of(d, y, x), coefficient / 2);
    };
    const auto& [i, j, k, l] = all[row].populations;
    if (all[row].kind == Kind::kDD) {
      add({i, j}, {}, {}, 1);
    } else if (all[row].kind == Kind::kDz) {
      add({i}, {j}, {k}, 1);
    } else {
      add({}, {}, {}, 1.0 / 16);
      add({}, {i, j}, {}, -1.0 / 16);
      add({}, {}, {k, l}, -1.0 / 16);
      add({}, {i, j}, {k, l}, 1.0 / 16);
    }
  }
  std::array<std::size_t, 5> starts{};
  for (int count = 1; count <= 4; ++count) {
    starts[count] = std::exchange(size_, size_ + products_[count].size());
  }
  for (Term& term : terms_) term.product += starts[term.factors];
}

void Products::combine(const double* sums, double pairs, double* statistics) const {
  for (const Term& term : terms_) {
    const double sum =
        term.factors == 0 ? pairs : Pack<2>::load(sums + kLanes * term.product).sum();
    statistics[term.statistic] += term.coefficient * sum;
  }
}

}  // namespace demefit::linkage
