// The data of a locus at which mutations can recur: bases under HKY, or numbers of repeats under
// stepwise mutation.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace demefit::genealogy {

enum class MutationModel : unsigned char { kInfiniteSites, kHky, kStepwise };

struct Characters {
  MutationModel model = MutationModel::kInfiniteSites;
  // Each pattern's state in each gene copy: 0 to 3 for A, C, G and T, or the repeats beyond those
  // of the shortest allele. Each stepwise pattern is one of some linked microsatellites.
  std::vector<int> states;
  // The sites that show each pattern.
  std::vector<int> weights;
  // Of the bases.
  std::array<double, 4> frequencies{};
  // What is sampled along with the tree: log kappa under HKY, or for each microsatellite the
  // logarithm of a number in proportion to its mutation rate.
  std::vector<double> shape;
};

// Kappa has a uniform prior up to this, as in IMa3.
constexpr double kMostKappa = 100;

bool is_valid(const Characters& characters, std::size_t tips);

}  // namespace demefit::genealogy
