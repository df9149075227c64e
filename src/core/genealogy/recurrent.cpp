// What a genealogy needs when mutations can recur.
//
// Given which events fell on which branch, and what each did, such a locus is an infinite-sites one
// whose haplotypes are the stretches of the tree between events. The chance of what the events did
// does not depend on their times, nor, as the models are reversible, on the place of the root. So
// every other move holds as it is, and here the events are summed out and drawn again.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/genealogy/genealogy.h"

namespace demefit::genealogy {
namespace {

// Pruning costs several times as much as the other moves, so it is done at this share of the steps.
constexpr double kRedrawChance = 0.25;
// A regraft costs about as much as pruning the whole tree, so large trees get no more than this.
constexpr std::size_t kMostRegrafts = 8;
constexpr int kStretches = 3;

}  // namespace

void Genealogy::redraw_mutations(const Parameters& parameters, Random& random) {
  if (!pruning_ || random.uniform() > kRedrawChance) return;
  // Most events at a microsatellite leave no trace, and yet they hold each branch to its length.
  if (pruning_->characters().model == MutationModel::kStepwise) {
    stretch_without_mutations(Rates(parameters, scalars_), random);
  }
  draw_mutations(random);
}

void Genealogy::stretch_without_mutations(const Rates& rates, Random& random) {
  const auto log_density = [&] {
    const Tally now = tally();
    return pruning_->log_likelihood(nodes_, root_) - now.coalescence_hazard(rates) -
           rates.migration[0] * now.lineage_time[0] - rates.migration[1] * now.lineage_time[1];
  };
  double current = log_density();
  for (int i = 0; i < kStretches; ++i) {
    proposal_ = events_;
    const double log_jacobian = stretch_some_waits(random);
    const double proposed = log_density();
    if (random.accept(proposed - current + log_jacobian)) {
      current = proposed;
    } else {
      events_.swap(proposal_);
      copy_node_times();
    }
  }
}

// Multiplies a run of the waits between events by one factor, and then scales those below the split
// back to their old sum. Half of the runs are the oldest waits, which the data say least about.
double Genealogy::stretch_some_waits(Random& random) {
  const std::size_t count = events_.size() - 1;
  const std::size_t waits = 1 + random.index(1 + random.index(count));
  const std::size_t end = count - (random.uniform() < 0.5 ? 0 : random.index(count - waits + 1));
  const double low = end == waits ? 0 : events_[end - waits - 1].time;
  const double high = events_[end - 1].time;
  const double step = 2 * random.normal() / std::sqrt(waits + 1);
  const double gain = std::expm1(step);
  const auto moved = [&](double time) { return time + gain * (std::clamp(time, low, high) - low); };
  const double split = moved(split_);
  const double fit = split_ / split;
  double recent_waits = 1;
  auto event = events_.begin();
  for (; event->kind != kSplit; ++event, ++recent_waits) event->time = fit * moved(event->time);
  for (++event; event->kind != kEnd; ++event) event->time = moved(event->time) - split + split_;
  copy_node_times();
  return static_cast<double>(waits) * step + recent_waits * std::log(fit);
}

void Genealogy::draw_mutations(Random& random) {
  drawn_ = true;
  pruning_->start(nodes_, root_, random);
  for (std::size_t i = std::min<std::size_t>(kMostRegrafts, 1 + tips_ / 8); i > 0; --i) {
    regraft(draw_branch(random), random);
  }
  pruning_->draw_mutations(nodes_, root_, random);

  State haplotype = 2 * kFirstHaplotype;
  nodes_[root_].state = haplotype;
  mutations_ = 0;
  for (auto event = events_.rbegin(); event != events_.rend(); ++event) {
    if (event->kind != kNode) continue;
    const Node& parent = nodes_[event->branch];
    for (const Id id : parent.children) {
      Node& child = nodes_[id];
      haplotype += 2;
      child.state = with_population(child.mutations == 0 ? parent.state : haplotype,
                                    population_of(child.state));
      mutations_ += child.mutations;
    }
  }
  count_tips();
}

// Moves a branch's upper end, at the same time, to any lineage in its population. Those lineages
// are exchangeable, so only the data tell them apart, and this is a Gibbs draw.
void Genealogy::regraft(Id branch, Random& random) {
  const Id parent = nodes_[branch].parent;
  if (parent == root_) return;
  constexpr State kAbsent = 2;
  for (std::size_t id = 0; id < nodes_.size(); ++id) {
    lineages_[id] = id < tips_ ? population_of(nodes_[id].state) : kAbsent;
  }
  bool ancestral = false;
  auto event = events_.begin();
  for (; event->branch != parent; ++event) {
    ancestral = ancestral || event->kind == kSplit;
    if (event->kind == kMigration) lineages_[event->branch] ^= 1U;
    if (event->kind != kNode) continue;
    for (const Id child : nodes_[event->branch].children) {
      lineages_[event->branch] = std::exchange(lineages_[child], kAbsent);
    }
  }
  std::vector<Id> partners;
  for (std::size_t id = 0; id < nodes_.size(); ++id) {
    const bool near = ancestral ? lineages_[id] != kAbsent : lineages_[id] == lineages_[branch];
    if (near && id != branch) partners.push_back(static_cast<Id>(id));
  }
  if (partners.size() < 2) return;

  const Id former = sibling(nodes_, branch);
  put_in_place_of(parent, former);
  pruning_->update(nodes_, former);
  const Id partner = pruning_->draw_partner(nodes_, branch, event->time, partners, random);
  join(branch, partner);
  pruning_->update(nodes_, partner);
  if (partner == former) return;
  for (++event; event != events_.end(); ++event) {
    const Id id = event->branch;
    event->branch = choose(id == parent, former, choose(id == partner, parent, id));
  }
}

}  // namespace demefit::genealogy
