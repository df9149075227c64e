// The moves index and walk a genealogy unchecked, so one that comes from outside is checked here.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <set>

#include "core/genealogy/genealogy.h"

namespace demefit::genealogy {
namespace {

// Nodes and states have 16 bits, and a state is about twice a haplotype.
constexpr std::size_t kMostNodes = 30'000;
constexpr double kMostMutations = 1e8;
// Products of three such factors stay finite, and each alone fits in single precision.
constexpr double kWidestFactor = 1e30;
constexpr double kWidestLog = 60;
// Stepwise::weigh_distances() lets its terms grow from 1e-280 by up to 2^range times range!, which
// overflows a little beyond this.
constexpr double kWidestRange = 250;

bool is_scale(double x) { return x > 1 / kWidestFactor && x < kWidestFactor; }

bool has_sizes(const SavedGenealogy& saved) {
  const std::size_t nodes = saved.parent.size();
  return nodes >= 3 && nodes % 2 == 1 && nodes <= kMostNodes && saved.haplotype.size() == nodes &&
         saved.population.size() == nodes && saved.mutations.size() == nodes &&
         saved.time.size() == nodes && saved.migration_branch.size() == saved.migration_time.size();
}

// With two children for each inner node, exactly one node is left to be the root.
bool is_tree(const SavedGenealogy& saved) {
  const std::size_t nodes = saved.parent.size();
  const std::size_t tips = (nodes + 1) / 2;
  std::vector<int> children(nodes);
  for (std::size_t id = 0; id < nodes; ++id) {
    if (!(id < tips ? saved.time[id] == 0 : is_scale(saved.time[id]))) return false;
    if (saved.parent[id] == -1) continue;
    const auto parent = static_cast<std::size_t>(saved.parent[id]);
    if (parent >= nodes || !(saved.time[id] < saved.time[parent])) return false;
    ++children[parent];
  }
  for (std::size_t id = 0; id < nodes; ++id) {
    if (children[id] != (id < tips ? 0 : 2)) return false;
  }
  return true;
}

// Each branch with mutations must start a haplotype of its own. The root's is -1 when it lies
// between the mutations of its two branches.
bool fits_infinite_sites(const SavedGenealogy& saved) {
  const auto nodes = static_cast<int>(saved.parent.size());
  std::set<int> haplotypes;
  for (int id = 0; id < nodes; ++id) {
    const int parent = saved.parent[id];
    const int haplotype = saved.haplotype[id];
    const int mutations = saved.mutations[id];
    if (haplotype < (parent < 0 ? -1 : 0) || haplotype > nodes) return false;
    if (parent < 0 ? mutations != 0 : mutations < 0) return false;
    const bool inherited = parent >= 0 && mutations == 0;
    if (inherited ? haplotype != saved.haplotype[parent] : !haplotypes.insert(haplotype).second) {
      return false;
    }
  }
  return std::accumulate(saved.mutations.begin(), saved.mutations.end(), 0.0) <= kMostMutations;
}

bool meets_within_populations(const SavedGenealogy& saved) {
  const std::size_t nodes = saved.parent.size();
  // The population at the top of each branch.
  std::vector<int> top = saved.population;
  if (std::any_of(top.begin(), top.end(), [](int p) { return p != 0 && p != 1; })) return false;
  for (std::size_t i = 0; i < saved.migration_time.size(); ++i) {
    const auto branch = static_cast<std::size_t>(saved.migration_branch[i]);
    if (branch >= nodes || saved.parent[branch] < 0) return false;
    const double time = saved.migration_time[i];
    const double until = saved.time[saved.parent[branch]];
    if (!(time >= saved.time[branch] && time < until && time <= saved.split)) return false;
    top[branch] = 1 - top[branch];
  }
  for (std::size_t id = 0; id < nodes; ++id) {
    const int parent = saved.parent[id];
    const bool recent = parent >= 0 && saved.time[parent] <= saved.split;
    if (recent && top[id] != saved.population[parent]) return false;
  }
  return true;
}

}  // namespace

bool is_valid(const Characters& characters, std::size_t tips) {
  if (characters.model == MutationModel::kInfiniteSites) return true;
  const auto within = [](const auto& values, double least, double most) {
    return std::all_of(values.begin(), values.end(),
                       [&](double x) { return x >= least && x <= most; });
  };
  const std::size_t patterns = characters.weights.size();
  if (patterns == 0 || characters.states.size() != patterns * tips) return false;
  if (characters.model == MutationModel::kStepwise) {
    return within(characters.states, 0, kWidestRange) && within(characters.weights, 1, 1) &&
           characters.shape.size() == patterns && within(characters.shape, -kWidestLog, kWidestLog);
  }
  const auto& frequencies = characters.frequencies;
  return within(characters.states, 0, 3) && within(characters.weights, 1, kMostMutations) &&
         within(frequencies, 1e-3, 1) &&
         std::abs(std::accumulate(frequencies.begin(), frequencies.end(), -1.0)) < 1e-9 &&
         characters.shape.size() == 1 &&
         within(characters.shape, -kWidestLog, std::log(kMostKappa));
}

bool is_valid(const SavedGenealogy& saved) {
  return is_scale(saved.split) && is_scale(saved.scalars.inheritance) &&
         is_scale(saved.scalars.mutation_rate) && has_sizes(saved) && is_tree(saved) &&
         fits_infinite_sites(saved) && meets_within_populations(saved) &&
         is_valid(saved.characters, (saved.parent.size() + 1) / 2);
}

}  // namespace demefit::genealogy
