#include "core/calls/quality.h"

#include <algorithm>
#include <cmath>

namespace demefit::calls {
namespace {

// No filter in use takes a call with so many reads.
constexpr std::size_t sure_depth = 64;
// Between the rates of modern reads and the cautious one that calling assumes.
constexpr double usual_error = 0.001;

// The logarithm of the odds on the heterozygote, against the likelier homozygote.
double log_odds(std::size_t reads, std::size_t depth) {
  const auto minor = static_cast<double>(std::min(reads, depth - reads));
  return -static_cast<double>(depth) * std::log(2 * (1 - assumed_error)) +
         minor * std::log((1 - assumed_error) / assumed_error);
}

std::vector<double> shares_at(std::size_t depth, double least_odds, double balance) {
  // The odds on the heterozygote, or 0 if the call fails.
  const auto passing_odds = [&](std::size_t reads) {
    const double odds = log_odds(reads, depth);
    const auto minor = static_cast<double>(std::min(reads, depth - reads));
    const bool uneven = odds > 0 && minor <= balance * static_cast<double>(depth) + 1e-9;
    return uneven || std::abs(odds) < least_odds ? 0 : odds;
  };
  // How much likelier each genotype is than the other to pass as itself. The two are kept alike if
  // these are made equal.
  double mixed = 0;
  double unmixed = 0;
  double ways = 1;
  for (std::size_t reads = 0; reads <= depth; ++reads) {
    const auto found = static_cast<double>(reads);
    const auto others = static_cast<double>(depth - reads);
    const double gap = ways * (std::ldexp(1.0, -static_cast<int>(depth)) -
                               std::pow(usual_error, found) * std::pow(1 - usual_error, others));
    const double odds = passing_odds(reads);
    if (odds > 0) mixed += gap;
    if (odds < 0) unmixed -= gap;
    ways *= others / (found + 1);
  }
  std::vector<double> shares(depth + 1);
  const double both = std::min(mixed, unmixed);
  for (std::size_t reads = 0; reads <= depth && both > 0; ++reads) {
    const double odds = passing_odds(reads);
    if (odds != 0) shares[reads] = both / (odds > 0 ? mixed : unmixed);
  }
  return shares;
}

}  // namespace

QualityFilter::QualityFilter(Strictness strictness) {
  if (strictness.depth <= 1) return;
  const double least_odds = -log_odds(0, strictness.depth) - 1e-9;
  for (std::size_t depth = 0; depth < sure_depth; ++depth) {
    shares_.push_back(shares_at(depth, least_odds, strictness.balance));
  }
}

double QualityFilter::kept(std::size_t first, std::size_t second) const {
  return first + second < shares_.size() ? shares_[first + second][first] : 1;
}

}  // namespace demefit::calls
