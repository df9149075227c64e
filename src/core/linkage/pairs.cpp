#include "core/linkage/pairs.h"

#include <cstdint>

#include "core/runtime/interrupt.h"
#include "core/runtime/parallel.h"

namespace demefit::linkage {

std::vector<double> count_pairs(const Sites& sites, const std::vector<double>& edges) {
  std::vector<std::uint64_t> sums(edges.size());
  parallel_for(edges.size(), [&](std::size_t edge) {
    Horizon horizon(sites, edges[edge], 0);
    std::uint64_t sum = 0;
    for (std::size_t left = 0; left < sites.count; ++left) sum += horizon.from(left);
    sums[edge] = sum;
    check_interrupt();
  });
  std::vector<double> pairs;
  for (std::size_t i = 1; i < sums.size(); ++i) {
    pairs.push_back(static_cast<double>(sums[i] - sums[i - 1]));
  }
  return pairs;
}

}  // namespace demefit::linkage
