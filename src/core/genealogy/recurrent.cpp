// What a genealogy needs when mutations can recur.
//
// Given which events fell on which branch, and what each did, such a locus is an infinite-sites one
// whose haplotypes are the stretches of the tree between events. The chance of what the events did
// does not depend on their times, nor, as the models are reversible, on the place of the root. So
// every other move holds as it is, and here the events are summed out and drawn again.
#include <algorithm>
#include <utility>

#include "core/genealogy/genealogy.h"

namespace demefit::genealogy {
namespace {

// A regraft costs about as much as pruning the whole tree, so large trees get no more than this.
constexpr std::size_t kMostRegrafts = 8;

}  // namespace

void Genealogy::redraw_mutations(Random& random) {
  pruning_->start(nodes_, root_, random);
  for (std::size_t i = std::min<std::size_t>(kMostRegrafts, 1 + tips_ / 4); i > 0; --i) {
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
