#include "core/genealogy/genealogy.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace demefit::genealogy {
namespace {

double pairs(double lineages) { return 0.5 * lineages * (lineages - 1); }

}  // namespace

Genealogy::Genealogy(const SavedGenealogy& saved)
    : nodes_(saved.parent.size(), Node{0, kNoNode, {kNoNode, kNoNode}, kNoLineage, 0}),
      tips_(static_cast<Id>((nodes_.size() + 1) / 2)),
      split_(saved.split),
      scalars_(saved.scalars),
      pruning_(make_pruning(saved.characters)),
      first_lineages_(nodes_.size() + 1, kNoLineage),
      lineages_(first_lineages_),
      messages_(nodes_.size()),
      unplaced_(nodes_.size()) {
  tips_in_state_.resize(2 * (kFirstHaplotype + nodes_.size() + 1));
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const auto id = static_cast<Id>(i);
    Node& node = nodes_[id];
    node.time = saved.time[id];
    node.state = 2 * (saved.haplotype[id] + kFirstHaplotype) + saved.population[id];
    node.mutations = saved.mutations[id];
    mutations_ += node.mutations;
    if (saved.parent[id] < 0) {
      root_ = id;
    } else {
      node.parent = saved.parent[id];
      auto& children = nodes_[node.parent].children;
      children[children[0] == kNoNode ? 0 : 1] = id;
    }
    if (id < tips_) {
      ++sample_sizes_[population_of(node.state)];
    } else {
      events_.push_back({node.time, id, node.state, kNoLineage, kNode});
    }
  }
  count_tips();
  unit_.resize(tips_in_state_.size());
  for (std::size_t state = kBetweenMutations; state < unit_.size(); ++state) {
    unit_[state] = std::uint64_t{1} << (16 * (state % 2));
  }
  for (std::size_t i = 0; i < saved.migration_time.size(); ++i) {
    const auto branch = static_cast<Id>(saved.migration_branch[i]);
    events_.push_back({saved.migration_time[i], branch, kNoLineage, kNoLineage, kMigration});
  }
  const auto no_branch = static_cast<Id>(nodes_.size());
  events_.push_back({split_, no_branch, kNoLineage, kNoLineage, kSplit});
  events_.push_back(
      {std::numeric_limits<double>::infinity(), no_branch, kNoLineage, kNoLineage, kEnd});
  spread_events(events_);
  sort_by_insertion(events_);
  if (pruning_) {
    scalars_.events_per_mutation = pruning_->events_per_mutation();
    Tally unused;
    stretch(scalars_.events_per_mutation, 1, unused);
  }
}

void Genealogy::count_tips() {
  std::fill(tips_in_state_.begin(), tips_in_state_.end(), 0);
  for (Id id = 0; id < tips_; ++id) ++tips_in_state_[first_lineages_[id] = nodes_[id].state];
}

Id Genealogy::draw_branch(Random& random) const {
  const auto node = static_cast<Id>(random.index(nodes_.size() - 1));
  return choose(node < root_, node, node + 1);
}

void Genealogy::put_in_place_of(Id old_node, Id new_node) {
  const Id above = nodes_[new_node].parent = nodes_[old_node].parent;
  if (above == kNoNode) {
    root_ = new_node;
  } else {
    auto& children = nodes_[above].children;
    children[children[0] == old_node ? 0 : 1] = new_node;
  }
}

void Genealogy::join(Id branch, Id partner) {
  const Id parent = nodes_[branch].parent;
  put_in_place_of(partner, parent);
  nodes_[partner].parent = parent;
  nodes_[parent].children = {branch, partner};
}

SavedGenealogy Genealogy::save() const {
  SavedGenealogy saved;
  const double unit = scalars_.events_per_mutation;
  for (const Node& node : nodes_) {
    saved.parent.push_back(node.parent == kNoNode ? -1 : node.parent);
    saved.haplotype.push_back(node.state / 2 - kFirstHaplotype);
    saved.population.push_back(node.state % 2);
    saved.mutations.push_back(node.mutations);
    saved.time.push_back(node.time / unit);
  }
  for (const Event& event : events_) {
    if (event.kind != kMigration) continue;
    saved.migration_branch.push_back(event.branch);
    saved.migration_time.push_back(event.time / unit);
  }
  saved.split = split_ / unit;
  saved.scalars = {scalars_.inheritance, scalars_.mutation_rate};
  if (pruning_) saved.characters = pruning_->characters();
  return saved;
}

// A counting sort leaves each event near its place. Events crowd near the tips, hence the root.
void Genealogy::spread_events(std::vector<Event>& events) {
  const std::size_t count = events.size();
  const auto last = static_cast<float>(2 * count);
  const float scale = last * last / static_cast<float>(nodes_[root_].time);
  keys_.resize(count);
  buckets_.assign(2 * count + 2, 0);
  for (std::size_t i = 0; i < count; ++i) {
    const float square = std::min(last * last, static_cast<float>(events[i].time) * scale);
    keys_[i] = static_cast<std::uint32_t>(std::sqrt(square));
    ++buckets_[keys_[i] + 1];
  }
  std::partial_sum(buckets_.begin(), buckets_.end(), buckets_.begin());
  if (scratch_.size() < count) scratch_.resize(2 * count);
  for (std::size_t i = 0; i < count; ++i) scratch_[buckets_[keys_[i]]++] = events[i];
  std::copy_n(scratch_.begin(), count, events.begin());
}

void Genealogy::sort_by_insertion(std::vector<Event>& events) {
  for (std::size_t i = 1; i < events.size(); ++i) {
    const Event event = events[i];
    std::size_t j = i;
    for (; j > 0 && events[j - 1].time > event.time; --j) events[j] = events[j - 1];
    events[j] = event;
  }
}

void Genealogy::place_mutations(Random& random) {
  if (pruning_ && !drawn_) draw_mutations(random);
  // The root state is unknown, so the two branches below the root share their mutations.
  Node& root = nodes_[root_];
  Node& left = nodes_[root.children[0]];
  Node& right = nodes_[root.children[1]];
  const int shared = left.mutations + right.mutations;
  const double share = (root.time - left.time) / (2 * root.time - left.time - right.time);
  left.mutations = 0;
  for (int i = 0; i < shared; ++i) left.mutations += static_cast<int>(random.uniform() < share);
  right.mutations = shared - left.mutations;
  const State above_right = right.mutations == 0 ? right.state : kRootBetweenMutations;
  root.state = left.mutations == 0 ? left.state : above_right;

  for (std::size_t id = 0; id < nodes_.size(); ++id) {
    const Node& node = nodes_[id];
    unplaced_[id] = node.mutations;
    lineages_[id] = node.state;
    for (int i = 0; i < node.mutations; ++i) {
      const double time = node.time + random.uniform() * (nodes_[node.parent].time - node.time);
      events_.push_back({time, static_cast<Id>(id), kNoLineage, kNoLineage, kMutation});
    }
  }
  spread_events(events_);
  sort_by_insertion(events_);

  // Follow each lineage up, to give every event its states.
  State mask = UINT16_MAX;
  for (Event& event : events_) {
    State& lineage = lineages_[event.branch];
    if (event.kind == kMigration) {
      event.from = lineage;
      event.to = lineage ^= 1U;
    } else if (event.kind == kMutation) {
      const bool last = --unplaced_[event.branch] == 0;
      const State next = last ? nodes_[nodes_[event.branch].parent].state : kBetweenMutations;
      event.from = lineage & mask;
      event.to = lineage = with_population(next, population_of(event.from));
    } else if (event.kind == kNode) {
      Node& node = nodes_[event.branch];
      lineage = with_population(node.state, population_of(lineages_[node.children[0]] & mask));
      event.from = node.state = lineage;
    } else {
      mask = haplotype_of(mask);
    }
  }
}

void Genealogy::forget_mutations() {
  std::fill(unplaced_.begin(), unplaced_.end(), 0);
  std::size_t kept = 0;
  for (const Event event : events_) {
    const bool mutation = event.kind == kMutation;
    unplaced_[choose(mutation, event.branch, root_)] += static_cast<int>(mutation);
    events_[kept] = event;
    kept += static_cast<std::size_t>(!mutation);
  }
  events_.resize(kept);
  for (std::size_t id = 0; id < nodes_.size(); ++id) nodes_[id].mutations = unplaced_[id];
}

Tally Genealogy::tally_events(const std::vector<Event>& events) const {
  Tally tally;
  int first = sample_sizes_[0];
  int second = sample_sizes_[1];
  std::array<std::array<int, 2>, 3> counts{};
  double time = 0;
  const Event* event = events.data();
  for (;; ++event) {
    const double span = first + second > 1 ? event->time - time : 0;
    time = event->time;
    tally.lineage_time[0] += span * first;
    tally.lineage_time[1] += span * second;
    tally.pair_time[0] += span * pairs(first);
    tally.pair_time[1] += span * pairs(second);
    if (event->kind == kSplit) break;
    const auto from = static_cast<int>(population_of(event->from));
    const auto to = static_cast<int>(population_of(event->to));
    const int arrives = static_cast<int>(event->kind != kNode);
    ++counts[event->kind][from];
    first += arrives * (1 - to) - (1 - from);
    second += arrives * to - from;
  }
  for (std::size_t p = 0; p < 2; ++p) {
    tally.coalescences[p] = counts[kNode][p];
    tally.migrations[p] = counts[kMigration][p];
    tally.recent_mutations += counts[kMutation][p];
  }
  tally.coalescences[2] = first + second - 1;
  for (int lineages = first + second; lineages > 1;) {
    ++event;
    tally.lineage_time[2] += (event->time - time) * lineages;
    tally.pair_time[2] += (event->time - time) * pairs(lineages);
    time = event->time;
    lineages -= static_cast<int>(event->kind == kNode);
  }
  return tally;
}

void Genealogy::find_lineages(std::size_t index) {
  std::copy(first_lineages_.begin(), first_lineages_.end(), lineages_.begin());
  for (std::size_t i = 0; i < index; ++i) {
    const Event& event = events_[i];
    lineages_[event.branch] = choose(event.kind == kNode, event.from, event.to);
  }
}

void Genealogy::copy_node_times() {
  // Other events write to the first tip, to save a branch.
  for (const Event& event : events_)
    nodes_[choose(event.kind == kNode, event.branch, 0)].time = event.time;
  nodes_[0].time = 0;
}

void Genealogy::warp(const Parameters& parameters) {
  const double split = parameters[kSplitTime] * scalars_.event_rate();
  if (split == split_) return;
  const double factor = split / split_;
  auto event = events_.begin();
  for (; event->kind != kSplit; ++event) event->time *= factor;
  for (; event != events_.end(); ++event) event->time = split + (event->time - split_);
  split_ = split;
  copy_node_times();
}

void Genealogy::stretch(double factor, double rate_factor, Tally& tally) {
  for (Event& event : events_) event.time *= factor;
  for (Node& node : nodes_) node.time *= factor;
  split_ *= factor;
  scalars_.mutation_rate *= rate_factor;
  for (double& time : tally.pair_time) time *= factor;
  for (double& time : tally.lineage_time) time *= factor;
}

// Each wait between nodes stretches with the events in it. A stretch by r has the density
// r^(events - 1) exp(-r hazard), so it is gamma. Below the split the waits must still fit: if the
// root is there too, it must stay there, and otherwise they are scaled to their old sum, which
// needs a Metropolis step.
void Genealogy::resize_waits(const Rates& rates, Random& random) {
  std::array<double, 2> lineages{1.0 * sample_sizes_[0], 1.0 * sample_sizes_[1]};
  const bool recent_root = nodes_[root_].time < split_;
  double time = 0;
  double start = 0;
  double hazard = 0;
  double events = 0;
  struct {
    double events = 0, hazard = 0, new_hazard = 0, new_time = 0;
  } recent;
  std::size_t recent_waits = 0;
  bool ancestral = false;
  factors_.clear();
  for (auto event = events_.begin(); lineages[0] + lineages[1] > 1; ++event) {
    const double all = lineages[0] + lineages[1];
    double rate = all;
    for (std::size_t p = 0; p < 2; ++p) {
      rate += rates.coalescence[p] * pairs(lineages[p]) + rates.migration[p] * lineages[p];
    }
    hazard += (ancestral ? all + rates.coalescence[2] * pairs(all) : rate) * (event->time - time);
    time = event->time;
    ++events;
    if (event->kind != kSplit) --lineages[population_of(event->from)];
    if (event->kind < kNode) {
      ++lineages[population_of(event->to)];
      continue;
    }
    const double new_hazard = random.gamma(events);
    factors_.push_back(hazard > 0 ? new_hazard / hazard : 1);
    if (!ancestral) {
      recent = {recent.events + events, recent.hazard + hazard, recent.new_hazard + new_hazard,
                recent.new_time + factors_.back() * (time - start)};
      ++recent_waits;
    }
    ancestral = ancestral || event->kind == kSplit;
    start = time;
    hazard = events = 0;
  }

  const double fit = recent_root ? 1 : split_ / recent.new_time;
  const double new_hazard = fit * recent.new_hazard;
  const bool accepted = recent_root
                            ? recent.new_time < split_
                            : random.accept(recent.events * std::log(new_hazard / recent.hazard) -
                                            (new_hazard - recent.hazard));
  for (std::size_t i = 0; i < recent_waits; ++i) factors_[i] = accepted ? factors_[i] * fit : 1;

  double new_time = time = 0;
  auto event = events_.begin();
  for (std::size_t wait = 0; wait < factors_.size(); ++event) {
    new_time = event->kind == kSplit ? split_ : new_time + factors_[wait] * (event->time - time);
    time = event->time;
    event->time = new_time;
    wait += static_cast<std::size_t>(event->kind >= kNode);
  }
  copy_node_times();
}

void Genealogy::move_tree(const Parameters& parameters, Random& random) {
  const Rates rates(parameters, scalars_);
  redraw_lineages(rates, random);
  resize_waits(rates, random);
}

}  // namespace demefit::genealogy
