// The move that keeps the tree and redraws where its lineages were.
//
// Without the chance of not coalescing, exp(-H), lineages move independently, so pruning sums over
// all their paths (Z) and a pass back down draws one. A labelling then has the weight Z exp(-H).
// Two-state migration is a draw from the stationary distribution at the events of a Poisson process
// whose rate is the sum of the two migration rates.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/genealogy/genealogy.h"

namespace demefit::genealogy {

class Genealogy::Relabel {
 public:
  Relabel(Genealogy& genealogy, const Rates& rates, double floor)
      : g_(genealogy),
        rates_(rates),
        floor_(floor),
        redraw_rate_(rates.migration[0] + rates.migration[1]) {
    if (redraw_rate_ > 0) {
      stationary_ = {rates.migration[1] / redraw_rate_, rates.migration[0] / redraw_rate_};
    }
    // The floor of a window is one of the two splits, up to rounding.
    while (g_.events_[first_].time < floor && g_.events_[first_].kind != kSplit) ++first_;
  }

  // Returns log Z.
  double prune() {
    g_.find_lineages(first_);
    for (std::size_t id = 0; id < g_.nodes_.size(); ++id) {
      const double second = population_of(g_.lineages_[id]);
      g_.messages_[id] = {floor_, {1 - second, second}, 1};
    }
    constexpr double kRange = 1e100;
    double log_z = 0;
    double z = 1;
    int ancestral_nodes = 0;
    for (std::size_t i = first_; i < g_.events_.size(); ++i) {
      const Event& event = g_.events_[i];
      if (event.kind != kNode) continue;
      if (event.time >= rates_.split) {
        ++ancestral_nodes;
        continue;
      }
      z *= prune_node(event.branch);
      if (z == 0) return -std::numeric_limits<double>::infinity();
      if (z < 1 / kRange || z > kRange) {
        log_z += std::log(z);
        z = 1;
      }
    }
    return log_z + std::log(z) + ancestral_nodes * std::log(rates_.coalescence[2]);
  }

  // Fills the proposal with a new labelling. Needs prune() first.
  void draw(Random& random) {
    std::vector<Event>& proposal = g_.proposal_;
    proposal.assign(g_.events_.begin(), g_.events_.begin() + static_cast<std::ptrdiff_t>(first_));
    const Event end = g_.events_.back();
    proposal.push_back(end);
    proposal.push_back({rates_.split, end.branch, kNoLineage, kNoLineage, kSplit});
    if (g_.nodes_[g_.root_].time < rates_.split) draw_bottom(g_.root_, random);
    for (std::size_t i = g_.events_.size(); i-- > first_;) {
      const Event& event = g_.events_[i];
      if (event.kind != kNode) continue;
      const bool ancestral = event.time >= rates_.split;
      const State population = ancestral ? 0 : g_.lineages_[event.branch];
      proposal.push_back({event.time, event.branch, population, kNoLineage, kNode});
      for (const Id child : g_.nodes_[event.branch].children) {
        if (!ancestral) {
          draw_bridge(child, event.time, population, random);
        } else if (g_.nodes_[child].time < rates_.split) {
          migrate(child, draw_bottom(child, random), rates_.split, random);
        }
      }
    }
    // The sort is stable, so this keeps children before parents even if their times round alike.
    std::reverse(proposal.begin() + static_cast<std::ptrdiff_t>(first_), proposal.end());
    // The nodes are in order already, and each migration is not far from its place.
    constexpr std::size_t kFewMigrations = 6;
    if (proposal.size() > g_.tips_ + kFewMigrations) g_.spread_events(proposal);
    sort_by_insertion(proposal);
  }

 private:
  // Returns the node's factor of Z.
  double prune_node(Id id) {
    const Node& node = g_.nodes_[id];
    std::array<double, 2> chance{rates_.coalescence[0], rates_.coalescence[1]};
    for (const Id child : node.children) {
      Message& below = g_.messages_[child];
      if (redraw_rate_ > 0) below.undisturbed = std::exp(redraw_rate_ * (below.bottom - node.time));
      for (std::size_t p = 0; p < 2; ++p) chance[p] *= arrival(below, p);
    }
    const double sum = chance[0] + chance[1];
    g_.messages_[id] = {node.time, {chance[0] / sum, chance[1] / sum}, 1};
    return sum;
  }

  [[nodiscard]] double arrival(const Message& below, std::size_t population) const {
    return below.undisturbed * below.chance[population] +
           (1 - below.undisturbed) * stationary_[population];
  }

  // From here on lineages_ holds the population at the lower end of each branch.
  State draw_bottom(Id branch, Random& random) {
    const bool second = random.uniform() < g_.messages_[branch].chance[1];
    return g_.lineages_[branch] = static_cast<State>(second);
  }

  State cross(Id branch, State from, double time) {
    const State to = from ^ 1U;
    g_.proposal_.push_back({time, branch, from, to, kMigration});
    return to;
  }

  State migrate(Id branch, State population, double until, Random& random) {
    double time = g_.messages_[branch].bottom;
    while (rates_.migration[population] > 0) {
      time += random.exponential() / rates_.migration[population];
      if (time >= until) break;
      population = cross(branch, population, time);
    }
    return population;
  }

  // The lineage moves freely until the last draw on its branch, which gives the population on top.
  void draw_bridge(Id branch, double top, State population, Random& random) {
    const Message& message = g_.messages_[branch];
    if (random.uniform() * arrival(message, population) <
        message.undisturbed * message.chance[population]) {
      g_.lineages_[branch] = population;
      return;
    }
    const double since = -std::log(1 - random.uniform() * (1 - message.undisturbed)) / redraw_rate_;
    const double last = std::max(top - since, message.bottom);
    const State before = migrate(branch, draw_bottom(branch, random), last, random);
    if (before != population) cross(branch, before, last);
  }

  Genealogy& g_;
  const Rates& rates_;
  double floor_, redraw_rate_;
  std::array<double, 2> stationary_{};
  std::size_t first_ = 0;  // the first event above the floor
};

double Genealogy::relabel_weight(const Parameters& parameters, double floor) {
  const Rates rates(parameters, scalars_);
  return Relabel(*this, rates, floor * scalars_.event_rate()).prune() -
         tally().coalescence_hazard(rates);
}

double Genealogy::propose_relabel(const Parameters& parameters, double mutation_rate, double floor,
                                  Random& random) {
  Scalars scalars = scalars_;
  scalars.mutation_rate = mutation_rate;
  const Rates rates(parameters, scalars);
  Relabel relabel(*this, rates, floor * scalars.event_rate());
  const double log_z = relabel.prune();
  if (std::isinf(log_z)) return log_z;
  relabel.draw(random);
  proposed_split_ = rates.split;
  proposed_mutation_rate_ = mutation_rate;
  return log_z - tally_events(proposal_).coalescence_hazard(rates);
}

void Genealogy::accept_relabel() {
  events_.swap(proposal_);
  split_ = proposed_split_;
  scalars_.mutation_rate = proposed_mutation_rate_;
}

}  // namespace demefit::genealogy
