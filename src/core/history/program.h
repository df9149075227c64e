// A model and a sample, as the engine is told them. Every number that can depend on the parameters
// is an index into a vector of values, whose first entry is the present (time 0).
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace demefit {

enum class EventKind { kSize, kMigration, kBranch, kPulse, kSample, kEnd };
enum class Shape { kConstant, kExponential, kLinear };

struct Source {
  int population;
  int share;  // A proportion, or a migration rate; unused for a sample.
};

struct Event {
  EventKind kind = EventKind::kEnd;
  int population = 0;
  int time = 0;  // Before the present.
  std::vector<Source> sources;
  // A size runs from `from` at `time` to `to` at `until`.
  int until = 0;
  int from = 0;
  int to = 0;
  Shape shape = Shape::kConstant;
};

struct Sample {
  int population;
  int copies;
  int time;  // -1 for the population's last moment.
};

struct Selection {
  int gamma;
  int dominance;
};

// A history as fastsimcoal2 states it: from the present back, by where lineages go.
struct Deme {
  int size = 0;
  int growth = 0;        // The size t earlier is exp(growth t) times as large.
  int sample_time = -1;  // -1 if it is not sampled.
};

struct Route {
  int from;
  int to;
  int rate;
};

enum class Resize { kFactor, kAbsolute, kBottleneck };

// Moves a share of the source's lineages to the sink, then changes the sink. What is -1 stays.
struct PastEvent {
  int time = 0;
  int source = 0;
  int sink = 0;
  int share = -1;
  bool moves_all = false;
  Resize resize = Resize::kFactor;
  int size = 0;  // For a bottleneck, its duration over its size.
  int growth = -1;
  int matrix = -1;
  bool stops_migration = false;  // For good.
};

struct BackwardHistory {
  std::vector<Deme> demes;  // One for each population.
  std::vector<std::vector<Route>> matrices;
  std::vector<PastEvent> events;
};

struct Program {
  std::vector<std::string> populations;
  std::vector<Event> events;  // Those that fall at one time happen in this order.
  std::vector<Sample> samples;
  std::vector<Selection> selection;  // One for each population, or none.
  BackwardHistory backward;          // In place of `events`, if it has demes.
  // For a class of sites, the factors on every size and on every migration rate; otherwise -1.
  int size_factor = -1;
  int migration_factor = -1;

  bool runs_backward() const { return !backward.demes.empty(); }

  // As messages give it.
  std::string name(int population) const { return '"' + populations[population] + '"'; }
};

// The values describe no history that has a spectrum.
struct InvalidHistory : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace demefit
