// Simulates infinite-sites loci under the isolation-with-migration model.
#pragma once

#include <array>
#include <vector>

#include "core/genealogy/model.h"
#include "core/genealogy/random.h"

namespace demefit::genealogy {

// Returns, for each mutation in random order, whether each gene copy carries it. The first
// population's copies come first.
std::vector<std::vector<bool>> simulate_locus(const std::array<int, 2>& sample_sizes,
                                              const Rates& rates, Random& random);

}  // namespace demefit::genealogy
