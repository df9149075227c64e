// The genealogy of one locus, and the moves that leave its posterior unchanged.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/genealogy/model.h"
#include "core/genealogy/pruning.h"
#include "core/genealogy/random.h"
#include "core/genealogy/tree.h"

namespace demefit::genealogy {

// A genealogy as plain data, with times in units of its own locus's mutations. The root's parent is
// -1. Haplotypes are vertices of the unrooted perfect phylogeny. Where mutations can recur, they
// and the haplotypes are drawn afresh before any use.
struct SavedGenealogy {
  std::vector<int> parent, haplotype, population, mutations;
  std::vector<double> time;
  std::vector<int> migration_branch;
  std::vector<double> migration_time;
  double split = 0;
  Scalars scalars;
  Characters characters;
};

// Whether a Genealogy can be made from it: one binary tree, in order of time, whose lineages meet
// only within a population, and whose haplotypes change just where it has mutations.
bool is_valid(const SavedGenealogy& saved);

// The genealogy is one list of events in order of time. Mutations have times only between
// place_mutations() and forget_mutations(): moves of the tree need them, and relabelling does not.
// A new genealogy has none placed.
class Genealogy {
 public:
  explicit Genealogy(const SavedGenealogy& saved);
  // Needs the mutations forgotten.
  [[nodiscard]] SavedGenealogy save() const;

  [[nodiscard]] const Scalars& scalars() const { return scalars_; }
  [[nodiscard]] int mutations() const { return mutations_; }
  [[nodiscard]] Tally tally() const { return tally_events(events_); }
  [[nodiscard]] Features features(const Tally& tally) const {
    return tally.features(split_, scalars_);
  }

  // Draws new times for all mutations. Never make this depend on whether a move was accepted.
  void place_mutations(Random& random);
  void forget_mutations();
  // Where mutations can recur, now and then sums them out, moves the tree, and draws their branches
  // again. Needs the mutations forgotten.
  void redraw_mutations(const Parameters& parameters, Random& random);

  // Redraws some lineages and the waits between coalescences. Needs the mutations placed.
  void move_tree(const Parameters& parameters, Random& random);

  // Moves the split to that of `parameters`: times below it scale, and times above it shift.
  void warp(const Parameters& parameters);
  // Multiplies every time in the locus's own units by `factor`, and its mutation rate by
  // `rate_factor`. Keeps `tally` true.
  void stretch(double factor, double rate_factor, Tally& tally);

  // Relabelling keeps the tree, and redraws populations and migrations above the time `floor`, in
  // units of the parameters, as if lineages did not interact. A move is accepted on the difference
  // of the two log weights. It needs the mutations forgotten. With a floor above 0, only the split
  // time and the ancestral size may change.
  double relabel_weight(const Parameters& parameters, double floor);
  double propose_relabel(const Parameters& parameters, double mutation_rate, double floor,
                         Random& random);
  void accept_relabel();

 private:
  static constexpr State kNoLineage = 0;
  static constexpr State kBetweenMutations = 2;
  static constexpr State kRootBetweenMutations = 4;
  static constexpr int kFirstHaplotype = 3;
  static State haplotype_of(State state) { return state & ~1U; }
  static unsigned population_of(State state) { return state & 1U; }
  static State with_population(State state, unsigned population) {
    return haplotype_of(state) | population;
  }

  // `test ? yes : no`, without a branch to mispredict.
  static std::uint16_t choose(bool test, std::uint16_t yes, std::uint16_t no) {
    return no ^ ((yes ^ no) & -static_cast<int>(test));
  }

  enum Kind : std::uint16_t { kMigration, kMutation, kNode, kSplit, kEnd };

  // One lineage leaves the state `from`, and one enters `to`; at a node, none does.
  struct Event {
    double time;
    Id branch;
    State from, to;
    Kind kind;
  };

  // What pruning leaves for each branch: the chance of each population at its lower end, and the
  // chance that its population is never drawn afresh.
  struct Message {
    double bottom;
    std::array<double, 2> chance;
    double undisturbed;
  };

  class Redraw;
  class Relabel;

  [[nodiscard]] Tally tally_events(const std::vector<Event>& events) const;
  // Together these are a stable sort by time.
  void spread_events(std::vector<Event>& events);
  static void sort_by_insertion(std::vector<Event>& events);
  void resize_waits(const Rates& rates, Random& random);
  void redraw_lineages(const Rates& rates, Random& random);
  // Sets lineages_ to the last state that each branch had before the event at `index`.
  void find_lineages(std::size_t index);
  void copy_node_times();
  void count_tips();
  Id draw_branch(Random& random) const;
  void put_in_place_of(Id old_node, Id new_node);
  // Puts the parent of `branch`, which has been taken off the tree, on the branch `partner`.
  void join(Id branch, Id partner);
  void stretch_without_mutations(const Rates& rates, Random& random);
  // Returns the logarithm of the move's Jacobian.
  double stretch_some_waits(Random& random);
  void draw_mutations(Random& random);
  void regraft(Id branch, Random& random);

  Nodes nodes_;
  std::vector<Event> events_;
  Id tips_, root_ = 0;
  std::array<int, 2> sample_sizes_{};
  int mutations_ = 0;
  double split_;
  Scalars scalars_;
  std::unique_ptr<Pruning> pruning_;
  bool drawn_ = false;  // whether pruning_ has yet put mutations on the branches

  std::vector<Event> proposal_;
  double proposed_split_ = 0, proposed_mutation_rate_ = 0;

  // By state: how many tips have it, and what one lineage in it adds to a Redraw's packed counts.
  std::vector<std::uint64_t> tips_in_state_, unit_;
  // By branch: the state at time 0.
  std::vector<State> first_lineages_;

  // Work space, kept so that moves do not allocate.
  std::vector<State> lineages_;
  std::vector<Event> scratch_, fresh_;
  std::vector<std::uint32_t> keys_, buckets_;
  std::vector<Message> messages_;
  std::vector<double> factors_;
  std::vector<int> unplaced_;
};

}  // namespace demefit::genealogy
