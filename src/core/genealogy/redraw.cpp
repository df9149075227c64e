// The move that takes one branch off the tree and grows it again.
//
// The new lineage keeps its mutations, migrates as the model says, and stops at the rate at which
// the model would end it (`kill`) whenever it may join: when it has its old parent's haplotype, and
// so has another lineage in its population. The weight of a path is the chance that a stop is such
// a join, times the chance of no stop while joining was closed.
#include <algorithm>
#include <cmath>

#include "core/genealogy/genealogy.h"

namespace demefit::genealogy {

class Genealogy::Redraw {
 public:
  Redraw(Genealogy& genealogy, const Rates& rates, Id node)
      : g_(genealogy),
        rates_(rates),
        node_(node),
        parent_(g_.nodes_[node].parent),
        sibling_(sibling(g_.nodes_, node)),
        other_root_(parent_ == g_.root_ ? sibling_ : g_.root_),
        wanted_(haplotype_of(g_.nodes_[parent_].state)) {
    g_.unit_[wanted_] += kOneCarrier;
    g_.unit_[wanted_ + 1] += kOneCarrier << kFieldBits;
  }
  Redraw(const Redraw&) = delete;
  Redraw& operator=(const Redraw&) = delete;
  ~Redraw() {
    g_.unit_[wanted_] -= kOneCarrier;
    g_.unit_[wanted_ + 1] -= kOneCarrier << kFieldBits;
  }

  [[gnu::flatten]] void run(Random& random) {
    const Path start = find_start();
    const Path path = grow(start, random);
    if (std::isinf(path.time)) return;
    const Path old = follow_old(start);
    const double gain = old.closed_hazard - path.closed_hazard;
    const double ratio = join_chance(path) / join_chance(old) * (gain == 0 ? 1 : std::exp(gain));
    if (ratio < random.uniform()) return;
    const Id partner = choose_partner(path, random);
    record(path.time, parent_, path.state, kNoLineage, kNode);
    rewrite_events(start.index, partner, path.time);
    rewrite_nodes(partner, path);
  }

 private:
  // The other lineages are counted in four fields of one word: those in each population, then
  // those among them that carry the wanted haplotype.
  static constexpr unsigned kFieldBits = 16;
  static constexpr std::uint64_t kOneCarrier = std::uint64_t{1} << (2 * kFieldBits);
  static constexpr std::uint64_t kFirstPopulation = 0x0000FFFF0000FFFF;

  struct Path {
    [[nodiscard]] int field(unsigned i) const {
      return static_cast<std::uint16_t>(counts >> (kFieldBits * i));
    }
    [[nodiscard]] int neighbours() const { return field(population_of(state)); }
    [[nodiscard]] int carriers() const { return field(2 + population_of(state)); }
    [[nodiscard]] bool one_other() const { return field(0) + field(1) == 1; }

    std::size_t index;  // of the next event
    double time;
    std::uint64_t counts;
    State state;
    bool ancestral;
    double closed_hazard;
  };

  [[nodiscard]] double coalescence(const Path& path) const {
    return rates_.coalescence[path.ancestral ? 2 : population_of(path.state)];
  }
  // The last other lineage is part of the tree only until this one joins it, so its mutations
  // count too.
  [[nodiscard]] double kill(const Path& path) const {
    return coalescence(path) * path.neighbours() + 1 + static_cast<int>(path.one_other());
  }
  // 1 if the lineage may join, and otherwise 0. Here and below, arithmetic stands in for branches
  // that the processor could not predict.
  [[nodiscard]] int open(const Path& path) const {
    return static_cast<int>(haplotype_of(path.state) == wanted_) &
           static_cast<int>(path.carriers() > 0);
  }
  [[nodiscard]] double join_chance(const Path& path) const {
    return coalescence(path) * path.carriers() / kill(path);
  }

  void pass(Path& path, const Event& event) const {
    path.counts += g_.unit_[event.to] - g_.unit_[event.from];
    if (event.kind == kSplit) {
      path.counts = (path.counts + (path.counts >> kFieldBits)) & kFirstPopulation;
      path.state = haplotype_of(path.state);
      path.ancestral = true;
    }
  }

  [[nodiscard]] Path find_start() const {
    const Node& node = g_.nodes_[node_];
    Path path{0, node.time, 0, node.state, false, 0};
    for (unsigned p = 0; p < 2; ++p) {
      const std::uint64_t tips = g_.sample_sizes_[p] + g_.tips_in_state_[wanted_ + p] * kOneCarrier;
      path.counts += tips << (kFieldBits * p);
    }
    for (bool found = node_ < g_.tips_; !found; ++path.index) {
      pass(path, g_.events_[path.index]);
      found = g_.events_[path.index].branch == node_;
    }
    path.counts -= g_.unit_[node.state];
    return path;
  }

  [[nodiscard]] Path follow_old(Path path) const {
    for (;; ++path.index) {
      const Event& event = g_.events_[path.index];
      path.closed_hazard += (1 - open(path)) * kill(path) * (event.time - path.time);
      path.time = event.time;
      if (event.branch == parent_) return path;
      if (event.branch == node_) {
        path.state = event.to;
      } else {
        pass(path, event);
      }
    }
  }

  // Records a change to the lineage on `branch`, and returns its new state.
  State record(double time, Id branch, State from, State to, Kind kind) {
    g_.fresh_.push_back({time, branch, from, to, kind});
    return to;
  }

  // Moves this lineage, or the last other one, to the other population.
  void migrate(Path& path, State& other, bool own) {
    State& state = own ? path.state : other;
    state = record(path.time, own ? node_ : other_root_, state, state ^ 1U, kMigration);
    if (!own) path.counts = g_.unit_[other];
  }

  State mutate(const Event& event, State state) {
    const State to = with_population(event.to, population_of(state));
    return record(event.time, event.branch, state, to, kMutation);
  }

  // Passes an old event. `other` is the state of the last other lineage, once only one is left.
  // Its old migrations are ignored, like this lineage's.
  void meet(Path& path, State& other, const Event& event) {
    if (event.branch == node_) {
      if (event.kind == kMutation) path.state = mutate(event, path.state);
    } else if (other == kNoLineage) {
      if (event.branch == parent_ && event.kind == kNode) return;
      pass(path, event);
      if (path.one_other()) other = event.from;
    } else if (event.kind == kMutation) {
      other = mutate(event, other);
      path.counts = g_.unit_[other];
    } else if (event.kind == kSplit) {
      pass(path, event);
      other = haplotype_of(other);
    }
  }

  // Grows the path until it joins. Its time is infinite if the wanted haplotype is gone before.
  Path grow(Path path, Random& random) {
    g_.fresh_.clear();
    State other = kNoLineage;
    if (path.one_other()) {
      g_.find_lineages(path.index);
      other = g_.lineages_[other_root_];
      if (path.ancestral) other = haplotype_of(other);
    }
    double wait = random.exponential();  // the hazard left until the next new event
    while (true) {
      const Event& event = g_.events_[path.index];
      const double stop = kill(path);
      const double join = open(path) * stop;
      const double own = path.ancestral ? 0 : rates_.migration[population_of(path.state)];
      const bool other_moves = other != kNoLineage && !path.ancestral;
      const double moves = own + (other_moves ? rates_.migration[population_of(other)] : 0);
      const double span = event.time - path.time;
      if ((moves + join) * span < wait) {
        wait -= (moves + join) * span;
        path.closed_hazard += (stop - join) * span;
        path.time = event.time;
        if (((haplotype_of(event.from) ^ wanted_) | (event.kind ^ kMutation)) == 0) break;
        meet(path, other, event);
        ++path.index;
        continue;
      }
      const double time = path.time + wait / (moves + join);
      // Rounding must not tie two events.
      if (!(time > path.time && time < event.time)) break;
      path.closed_hazard += (stop - join) * (time - path.time);
      path.time = time;
      const double pick = random.uniform() * (moves + join);
      if (pick >= moves) return path;
      migrate(path, other, pick < own);
      wait = random.exponential();
    }
    path.time = HUGE_VAL;
    return path;
  }

  Id choose_partner(const Path& path, Random& random) {
    if (path.one_other()) return other_root_;
    g_.find_lineages(path.index);
    g_.lineages_[node_] = kNoLineage;
    const State mask = path.ancestral ? haplotype_of(UINT16_MAX) : UINT16_MAX;
    Id branch = 0;
    for (auto left = 1 + random.index(path.carriers());; ++branch) {
      left -= static_cast<std::size_t>((g_.lineages_[branch] & mask) == path.state) &
              static_cast<std::size_t>(top(branch) > path.time);
      if (left == 0) break;
    }
    return branch == parent_ ? sibling_ : branch;
  }

  // The old parent's branch goes to the sibling, and the partner's, above the join, to the parent.
  void rewrite_events(std::size_t start, Id partner, double join) {
    std::vector<Event>& events = g_.events_;
    const std::vector<Event>& fresh = g_.fresh_;
    const std::size_t most = events.size() + fresh.size();
    if (g_.scratch_.size() < most) g_.scratch_.resize(2 * most);
    Event* out = g_.scratch_.data();
    const Event* in = events.data() + start;
    const auto copy = [&](Id partner_becomes) {
      const Event event = *in++;
      const Id branch = choose(event.branch == parent_, sibling_, event.branch);
      const Id replaced = choose(event.kind == kNode, parent_, other_root_);
      *out = event;
      out->branch = choose(branch == partner, partner_becomes, branch);
      out += static_cast<int>(event.branch != node_) & static_cast<int>(event.branch != replaced);
    };
    for (const Event& event : fresh) {
      while (in->time <= event.time) copy(partner);
      *out++ = event;
    }
    const double changed = std::max({join, top(node_), top(parent_), top(partner)});
    while (in->time <= changed) copy(parent_);

    const auto old_end = static_cast<std::ptrdiff_t>(in - events.data());
    const auto new_end = static_cast<std::ptrdiff_t>(start) + (out - g_.scratch_.data());
    if (new_end > old_end) events.insert(events.begin() + old_end, new_end - old_end, Event{});
    if (new_end < old_end) events.erase(events.begin() + new_end, events.begin() + old_end);
    std::copy(g_.scratch_.data(), out, events.data() + start);
  }

  [[nodiscard]] double top(Id branch) const {
    return branch == g_.root_ ? 0 : g_.nodes_[g_.nodes_[branch].parent].time;
  }

  void rewrite_nodes(Id partner, const Path& path) {
    g_.put_in_place_of(parent_, sibling_);
    g_.join(node_, partner);
    Node& parent = g_.nodes_[parent_];
    parent.time = path.time;
    parent.state = path.state;
  }

  Genealogy& g_;
  const Rates& rates_;
  Id node_, parent_, sibling_;
  Id other_root_;  // of the tree without this branch
  State wanted_;
};

// Redraws about a quarter of the branches, which balances their cost against the other moves'.
void Genealogy::redraw_lineages(const Rates& rates, Random& random) {
  for (std::size_t i = 0; i <= nodes_.size() / 4; ++i) {
    Redraw(*this, rates, draw_branch(random)).run(random);
  }
}

}  // namespace demefit::genealogy
