// Simulates the mutations at loci under the isolation-with-migration model.
#pragma once

#include <array>
#include <vector>

#include "core/genealogy/model.h"
#include "core/genealogy/random.h"

namespace demefit::genealogy {

// Returns, for each mutation, whether each gene copy carries it. The first population's copies come
// first. Mutations are in random order, or if they are `dated`, from the youngest to the oldest.
std::vector<std::vector<bool>> simulate_locus(const std::array<int, 2>& sample_sizes,
                                              const Rates& rates, bool dated, Random& random);

}  // namespace demefit::genealogy
