#include "core/history/backward.h"

#include <algorithm>
#include <cmath>

#include "core/history/timeline.h"

namespace demefit {
namespace {

// A sampling or an event. Those at one time keep the order in which they are listed.
struct Moment {
  double time = 0;
  int deme = -1;
  int sample = -1;
  const PastEvent* event = nullptr;
};

struct DemeState {
  double size = 0;  // At the time `since`.
  double growth = 0;
  double since = 0;
  bool occupied = false;
  int stated_until = 0;  // The time up to which its size has been written as events.
  int emptied_by = -1;   // The branch that has just taken its lineages, if no time has passed.
};

// Follows lineages from the present into the past, and writes the forward events youngest first.
class Sweep {
 public:
  // Unless `by_value`, a free rate or share is taken to be above 0 and below 1, so that points on
  // a bound have the same stages as their neighbours.
  Sweep(const Program& program, const double* values, double bottleneck_time, bool by_value)
      : program_(program),
        past_(program.backward),
        values_(values),
        bottleneck_time_(bottleneck_time),
        by_value_(by_value),
        count_(static_cast<int>(past_.demes.size())),
        rates_(past_.matrices.empty() ? 0 : past_.demes.size() * past_.demes.size(), -1),
        out_{{program.populations, {}, program.samples, {}, {}}, {0}} {
    for (const Deme& deme : past_.demes) demes_.push_back({values[deme.size], values[deme.growth]});
    for (const Selection& each : program.selection) {
      out_.program.selection.push_back({keep(values[each.gamma]), keep(values[each.dominance])});
    }
  }

  ForwardProgram run() {
    for (const Moment& moment : moments()) {
      if (!in_time_order(now_, moment.time)) {
        spread();
        pass_to(moment.time);
      }
      if (moment.event != nullptr) {
        apply(*moment.event);
        continue;
      }
      occupy(moment.deme);
      if (moment.sample >= 0) out_.program.samples[moment.sample].time = now_index_;
    }
    close_roots();
    std::reverse(events().begin(), events().end());
    return std::move(out_);
  }

  int occupied_count() const {
    return static_cast<int>(std::count_if(demes_.begin(), demes_.end(),
                                          [](const DemeState& deme) { return deme.occupied; }));
  }

 private:
  std::vector<Event>& events() { return out_.program.events; }

  int keep(double value) {
    out_.values.push_back(value);
    return static_cast<int>(out_.values.size()) - 1;
  }

  Event& write(EventKind kind, int population) {
    Event& event = events().emplace_back();
    event.kind = kind;
    event.population = population;
    event.time = now_index_;
    return event;
  }

  std::vector<Moment> moments() const {
    std::vector<Moment> list;
    for (int deme = 0; deme < count_; ++deme) {
      const int time = past_.demes[deme].sample_time;
      if (time >= 0) list.push_back({values_[time], deme});
    }
    for (std::size_t i = 0; i < program_.samples.size(); ++i) {
      const Sample& sample = program_.samples[i];
      const int time = sample.time >= 0 ? sample.time : past_.demes[sample.population].sample_time;
      list.push_back({values_[std::max(time, 0)], sample.population, static_cast<int>(i)});
    }
    for (const PastEvent& event : past_.events) {
      list.push_back({values_[event.time], event.sink, -1, &event});
    }
    for (const Moment& moment : list) {
      if (!in_time_order(moment.time, 0) || std::isinf(moment.time)) {
        refuse_history("An event or a sample of ", program_.name(moment.deme),
                       " has a time that is negative or not a number.");
      }
    }
    std::stable_sort(list.begin(), list.end(),
                     [](const Moment& a, const Moment& b) { return a.time < b.time; });
    return list;
  }

  double size_at(int deme, double time) const {
    const DemeState& state = demes_[deme];
    if (state.growth == 0 || state.size == 0) return state.size;
    return state.size * std::exp(state.growth * (time - state.since));
  }

  void occupy(int deme) {
    DemeState& state = demes_[deme];
    if (state.occupied) return;
    if (state.emptied_by >= 0) {
      events()[state.emptied_by].kind = EventKind::kPulse;
    } else {
      write(EventKind::kEnd, deme);
    }
    state.occupied = true;
    state.stated_until = now_index_;
    state.emptied_by = -1;
  }

  void write_size(int deme, double until) {
    const double from = size_at(deme, now_);
    const double to = size_at(deme, until);
    if (to == 0) {
      refuse_history("Population ", program_.name(deme),
                     " has size 0 at a time when lineages can be in it.");
    }
    Event& event = write(EventKind::kSize, deme);
    event.until = demes_[deme].stated_until;
    event.from = keep(from);
    event.to = keep(to);
    event.shape = from == to ? Shape::kConstant : Shape::kExponential;
  }

  // Ends the deme's epoch, so that its size and growth can change.
  void close_epoch(int deme) {
    DemeState& state = demes_[deme];
    if (state.occupied && state.stated_until != now_index_) {
      write_size(deme, out_.values[state.stated_until]);
    }
    state.size = size_at(deme, now_);
    state.since = now_;
    state.stated_until = now_index_;
  }

  // A deme of size 0 has been killed, and takes no migrants.
  template <class Visit>
  void for_each_open_route(const Visit& visit) {
    if (isolated_ || past_.matrices.empty()) return;
    for (const Route& route : past_.matrices[matrix_]) {
      const bool flows = !by_value_ || values_[route.rate] != 0;
      if (flows && demes_[route.from].occupied && demes_[route.to].size != 0) visit(route);
    }
  }

  void spread() {
    for (bool grew = true; grew;) {
      grew = false;
      for_each_open_route([&](const Route& route) {
        grew = grew || !demes_[route.to].occupied;
        occupy(route.to);
      });
    }
  }

  // Takes up `older` rates. Forward in time, those that they replace start now.
  void change_rates(std::vector<int> older) {
    for (int pair = 0; pair < static_cast<int>(rates_.size()); ++pair) {
      if (older[pair] == rates_[pair] || now_index_ == 0) continue;
      const int rate = rates_[pair] < 0 ? 0 : keep(values_[rates_[pair]]);
      write(EventKind::kMigration, pair / count_).sources = {{pair % count_, rate}};
    }
    rates_ = std::move(older);
  }

  void pass_to(double time) {
    std::vector<int> rates(rates_.size(), -1);
    for_each_open_route([&](const Route& route) {
      if (demes_[route.to].occupied) rates[route.from * count_ + route.to] = route.rate;
    });
    change_rates(std::move(rates));
    for (DemeState& deme : demes_) deme.emptied_by = -1;
    now_ = time;
    now_index_ = keep(time);
  }

  void move_lineages(const PastEvent& event) {
    if (event.share < 0 || event.source == event.sink || !demes_[event.source].occupied) return;
    const double share = values_[event.share];
    if (by_value_ && share == 0) return;
    const bool all = event.moves_all || (by_value_ && share == 1);
    occupy(event.sink);
    if (all) {
      close_epoch(event.source);
      demes_[event.source].occupied = false;
      demes_[event.source].emptied_by = static_cast<int>(events().size());
    }
    const Source source{event.sink, keep(share)};
    write(all ? EventKind::kBranch : EventKind::kPulse, event.source).sources = {source};
  }

  void bottleneck(int deme, double drift) {
    if (!(drift >= 0)) {
      refuse_history("A bottleneck of ", program_.name(deme), " has intensity ", drift, ".");
    }
    if (!demes_[deme].occupied) return;
    // Long enough to survive rounding, and too short for the mutations in it to matter.
    constexpr double kBrief = 1e-7;
    constexpr double kRecent = 1e-3;
    constexpr double kNoDrift = 1e-12;
    const DemeState before = demes_[deme];
    pass_to(now_ + std::max(bottleneck_time_, kBrief * std::max(now_, kRecent)));
    demes_[deme].size = (now_ - before.since) / std::max(drift, kNoDrift);
    demes_[deme].growth = 0;
    close_epoch(deme);
    demes_[deme].size = before.size;
    demes_[deme].growth = before.growth;
  }

  void apply(const PastEvent& event) {
    move_lineages(event);
    close_epoch(event.sink);
    DemeState& sink = demes_[event.sink];
    const double size = values_[event.size];
    if (event.resize == Resize::kBottleneck) {
      bottleneck(event.sink, size);
    } else {
      sink.size = event.resize == Resize::kFactor ? sink.size * size : size;
    }
    if (event.growth >= 0) sink.growth = values_[event.growth];
    isolated_ = isolated_ || event.stops_migration;
    if (event.matrix < 0 || isolated_ || past_.matrices.empty()) return;
    const double matrix = values_[event.matrix];
    if (!(matrix >= 0 && matrix < static_cast<double>(past_.matrices.size()))) {
      refuse_history("An event of ", program_.name(event.sink), " asks for migration matrix ",
                     matrix, ", which does not exist.");
    }
    matrix_ = static_cast<std::size_t>(matrix);
  }

  // The demes from which lineages can come to `deme`.
  std::vector<bool> leading_to(int deme) {
    std::vector<bool> leads(count_);
    leads[deme] = true;
    for (bool grew = true; grew;) {
      grew = false;
      for_each_open_route([&](const Route& route) {
        if (leads[route.to] && !leads[route.from]) leads[route.from] = grew = true;
      });
    }
    return leads;
  }

  void check_roots_meet() {
    // Lineages meet if one deme can be reached from all. No later candidate leads to an earlier
    // one, so only the last can be that deme.
    std::vector<bool> leads(count_);
    std::vector<bool> seen(count_);
    int meeting = 0;
    for (int deme = 0; deme < count_; ++deme) {
      if (!demes_[deme].occupied || seen[deme]) continue;
      meeting = deme;
      leads = leading_to(deme);
      for (int i = 0; i < count_; ++i) seen[i] = seen[i] || leads[i];
    }
    for (int deme = 0; deme < count_; ++deme) {
      if (!demes_[deme].occupied || leads[deme]) continue;
      refuse_history("Lineages in ", program_.name(deme), " and ", program_.name(meeting),
                     " never meet: neither an event nor migration brings them together.");
    }
  }

  // A lone ancestor that shrinks for ever into the past is followed until no pair can be left.
  void end_growth(int deme) {
    constexpr double kDrift = 30;
    close_epoch(deme);
    DemeState& state = demes_[deme];
    if (!(state.growth < 0 && state.size > 0) || occupied_count() > 1) {
      refuse_history("The ancestral population ", program_.name(deme),
                     " never stops changing in size. Give it a growth rate of 0 in some event.");
    }
    pass_to(now_ - std::log1p(-kDrift * state.growth * state.size) / state.growth);
    close_epoch(deme);
    state.growth = 0;
  }

  void close_roots() {
    spread();
    if (occupied_count() > 1) check_roots_meet();
    for (int deme = 0; deme < count_; ++deme) {
      if (!demes_[deme].occupied) continue;
      if (demes_[deme].growth != 0) end_growth(deme);
      close_epoch(deme);
    }
    pass_to(HUGE_VAL);
    change_rates(std::vector<int>(rates_.size(), -1));
    for (int deme = count_; deme-- > 0;) close_epoch(deme);
  }

  const Program& program_;
  const BackwardHistory& past_;
  const double* values_;
  double bottleneck_time_;
  bool by_value_;
  int count_;
  std::vector<DemeState> demes_;
  std::vector<int> rates_;  // The value of each pair's rate just after now, or -1.
  std::size_t matrix_ = 0;
  bool isolated_ = false;
  double now_ = 0;
  int now_index_ = 0;
  ForwardProgram out_;
};

}  // namespace

ForwardProgram run_forward(const Program& program, const double* values, double bottleneck_time) {
  try {
    Sweep sweep(program, values, bottleneck_time, false);
    ForwardProgram forward = sweep.run();
    if (sweep.occupied_count() == 1) return forward;
  } catch (const InvalidHistory&) {  // NOLINT(bugprone-empty-catch)
    // A rate of exactly 0 or a share of exactly 1 may yet keep lineages out of trouble.
  }
  return Sweep(program, values, bottleneck_time, true).run();
}

}  // namespace demefit
