#include "core/history/history.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/history/backward.h"
#include "core/history/roots.h"
#include "core/history/timeline.h"

namespace demefit {
namespace {

// Shares may be off by this much, so that differences can be taken at a bound.
constexpr double kShareSlack = 1e-6;

// What a class of sites multiplies every size and every migration rate by.
struct Factors {
  double size = 1;
  double migration = 1;
};

void apply_factors(Factors factors, History& history) {
  const auto [size, migration] = factors;
  if (size == 1 && migration == 1) return;
  constexpr double kSmallestFactor = 1e-20;  // Within the margin that check_size_event() leaves.
  if (!(size >= kSmallestFactor && migration >= 0 && std::isfinite(size + migration))) {
    throw InvalidHistory("A class of sites has a factor that is out of range.");
  }
  const auto scale = [by = size](Population& population) {
    const SizeCurve curve = population.size;
    population.size = SizeCurve(by * curve.start(), by * curve.end(), curve.shape());
  };
  scale(history.root);
  for (Stage& stage : history.stages) {
    std::for_each(stage.populations.begin(), stage.populations.end(), scale);
    for (double& rate : stage.migration) rate *= migration;
    if (migration == 0) std::fill(stage.forces.donors.begin(), stage.forces.donors.end(), Axes{0});
  }
}

// Linear growth from almost nothing has most of its drift so near its start that a fraction
// counted from its end cannot tell the times apart. Such a start is cut off as an epoch of its own.
void cut_steep_starts(std::vector<Stage>& stages) {
  constexpr double kSteep = 1e8;  // Leaves eight digits of the smallest size.
  constexpr double kCut = 1e-6;
  const auto steep = [](const Population& population) {
    const SizeCurve& size = population.size;
    return size.shape() == Shape::kLinear && size.end() > kSteep * size.start();
  };
  const std::size_t first = stages.size() - 1;
  while (std::any_of(stages[first].populations.begin(), stages[first].populations.end(), steep)) {
    Stage rest = stages[first];
    for (std::size_t i = 0; i < rest.populations.size(); ++i) {
      const SizeCurve whole = rest.populations[i].size;
      const double size = whole.reversed().at(kCut);
      stages[first].populations[i].size = SizeCurve(whole.start(), size, whole.shape());
      rest.populations[i].size = SizeCurve(size, whole.end(), whole.shape());
    }
    stages[first].duration *= kCut;
    rest.duration -= stages[first].duration;
    stages.insert(stages.begin() + static_cast<std::ptrdiff_t>(first) + 1, std::move(rest));
  }
}

struct Flow {
  int into;
  int from;
  double rate;
};

// A population or a sample. Copies share an axis until time passes, so that a parent which ends
// at a split, or at its sampling, hands over its axis for nothing.
struct Holder {
  int axis = -1;  // An identity, not a position; -1 when absent.
  bool frozen = false;
  const Event* size = nullptr;
};

bool exists(const Holder& holder) { return holder.axis >= 0; }

class Resolver {
 public:
  Resolver(const Program& program, const double* values)
      : program_(program),
        values_(values),
        holders_(program.populations.size() + program.samples.size()) {}

  void follow_events() {
    const std::vector<const Event*> events = events_in_order(program_, values_);
    history_.stages.reserve(events.size());
    auto event = events.begin();
    for (; event != events.end() && std::isinf(values_[(*event)->time]); ++event) apply(**event);
    join_roots();
    for (; event != events.end(); ++event) {
      advance((*event)->time);
      apply(**event);
    }
    advance(0);
  }

  History resolve(Factors factors) {
    follow_events();
    finish();
    apply_factors(factors, history_);
    if (roots_stage_ >= 0) {
      history_.stages[roots_stage_].duration = time_to_equilibrium(history_, roots_stage_);
    }
    return std::move(history_);
  }

 private:
  int population_count() const { return static_cast<int>(program_.populations.size()); }
  std::string name(int population) const { return program_.name(population); }
  int axis_count() const { return static_cast<int>(axes_.size()); }
  int position(int axis) const {
    return static_cast<int>(std::find(axes_.begin(), axes_.end(), axis) - axes_.begin());
  }

  void apply(const Event& event) {
    switch (event.kind) {
      case EventKind::kSize:
        return set_size(event);
      case EventKind::kMigration:
        return set_flow(event);
      case EventKind::kBranch:
      case EventKind::kPulse:
        return mix(event);
      case EventKind::kSample:
        unborn(event.population) = {present(event.sources[0].population).axis, true, nullptr};
        return;
      case EventKind::kEnd:
        return end(event.population);
    }
  }

  Holder& present(int population) {
    if (holders_[population].axis < 0) {
      refuse_history("Population ", name(population),
                     " takes part in an event when it does not exist.");
    }
    return holders_[population];
  }

  Holder& unborn(int population) {
    if (holders_[population].axis >= 0)
      refuse_history("Population ", name(population), " begins twice.");
    return holders_[population];
  }

  void set_size(const Event& event) {
    check_size_event(program_, event, values_);
    if (std::isinf(values_[event.time])) {
      if (next_axis_ == 0) axes_.push_back(next_axis_++);
      if (!axes_.empty()) holders_[event.population].axis = axes_[0];
    }
    present(event.population).size = &event;
  }

  void set_flow(const Event& event) {
    const Flow flow{event.population, event.sources[0].population, values_[event.sources[0].share]};
    if (!(flow.rate >= 0) || std::isinf(flow.rate)) {
      refuse_history("Migration into ", name(flow.into), " from ", name(flow.from), " has rate ",
                     flow.rate, "; it must be zero or positive.");
    }
    for (Flow& known : flows_) {
      if (known.into == flow.into && known.from == flow.from) {
        known = flow;
        return;
      }
    }
    flows_.push_back(flow);
  }

  void mix(const Event& event) {
    const bool pulse = event.kind == EventKind::kPulse;
    std::vector<double> weights(axes_.size());
    Axes sources = 0;
    const auto add = [&](int population, double share) {
      const int axis = position(present(population).axis);
      weights[axis] += share;
      sources |= axis_bit(axis);
    };
    double total = 0;
    for (const Source& source : event.sources) {
      const double share = values_[source.share];
      if (!(share >= -kShareSlack && share <= 1 + kShareSlack)) {
        refuse_history("The proportion of ", name(event.population), " that comes from ",
                       name(source.population), " is ", share, "; it must be between 0 and 1.");
      }
      add(source.population, share);
      total += share;
    }
    if (total > 1 + kShareSlack || (!pulse && total < 1 - kShareSlack)) {
      refuse_history("The proportions of ", name(event.population), " sum to ", total,
                     pulse ? "; they must not sum to more than 1." : "; they must sum to 1.");
    }
    add(pulse ? event.population : event.sources[0].population, 1 - total);
    const int before = (pulse ? present(event.population) : unborn(event.population)).axis;
    const bool copy = (sources & (sources - 1)) == 0;
    holders_[event.population].axis =
        copy ? holders_[event.sources[0].population].axis : branch(std::move(weights), sources);
    if (pulse) drop_if_unheld(before);
  }

  int branch(std::vector<double> weights, Axes sources) {
    if (axis_count() == kMaxAxes) {
      refuse_history("More than ", kMaxAxes, " populations and ancient samples exist at one time.");
    }
    Stage& stage = add_stage(StageKind::kBranch);
    stage.weights = std::move(weights);
    stage.sources = sources;
    axes_.insert(axes_.begin(), next_axis_);
    return next_axis_++;
  }

  Stage& add_stage(StageKind kind) {
    Stage& stage = history_.stages.emplace_back();
    stage.kind = kind;
    stage.axes = axis_count();
    return stage;
  }

  void drop_if_unheld(int axis) {
    const auto holds = [&](const Holder& holder) { return holder.axis == axis; };
    if (std::any_of(holders_.begin(), holders_.end(), holds)) return;
    add_stage(StageKind::kDrop).dropped = position(axis);
    axes_.erase(axes_.begin() + position(axis));
  }

  void separate_copies() {
    // Every axis has a holder, so there are copies only if there are more holders than axes.
    if (std::count_if(holders_.begin(), holders_.end(), exists) == axis_count()) return;
    std::vector<bool> taken(next_axis_);
    for (Holder& holder : holders_) {
      if (holder.axis < 0) continue;
      if (taken[holder.axis]) {
        std::vector<double> weights(axes_.size());
        const int source = position(holder.axis);
        weights[source] = 1;
        holder.axis = branch(std::move(weights), axis_bit(source));
      } else {
        taken[holder.axis] = true;
      }
    }
  }

  Holder& sample_holder(std::size_t sample) { return holders_[population_count() + sample]; }

  void take_sample(std::size_t sample) {
    const Sample& wanted = program_.samples[sample];
    if (holders_[wanted.population].axis < 0) {
      refuse_history("Population ", name(wanted.population),
                     " does not exist at its sample's time.");
    }
    sample_holder(sample) = {holders_[wanted.population].axis, true, nullptr};
  }

  void end(int population) {
    for (std::size_t i = 0; i < program_.samples.size(); ++i) {
      const Sample& sample = program_.samples[i];
      const bool due = sample.time < 0 || same_time(values_[sample.time], now_);
      if (sample.population == population && due && sample_holder(i).axis < 0) take_sample(i);
    }
    const int axis = present(population).axis;
    holders_[population].axis = -1;
    drop_if_unheld(axis);
  }

  // The oldest sample that is still to be taken before `time`, or -1.
  int next_sample(double time) {
    int next = -1;
    for (std::size_t i = 0; i < program_.samples.size(); ++i) {
      const int index = program_.samples[i].time;
      if (index < 0 || sample_holder(i).axis >= 0) continue;
      if (values_[index] > time && !same_time(values_[index], time)) {
        time = values_[index];
        next = static_cast<int>(i);
      }
    }
    return next;
  }

  void advance(int index) {
    const double time = values_[index];
    for (int sample = next_sample(time); sample >= 0; sample = next_sample(time)) {
      pass_time(values_[program_.samples[sample].time]);
      take_sample(sample);
    }
    // Two expressions that are equal here may differ nearby, so they get an epoch of no length.
    if (index != now_index_) pass_time(time);
    now_index_ = index;
  }

  void pass_time(double time) {
    if (std::isinf(now_)) {
      now_ = time;
      return;
    }
    const double then = in_time_order(time, now_) ? now_ : time;
    add_epoch(then);
    cut_steep_starts(history_.stages);
    now_ = then;
  }

  Population describe(int population, double then) const {
    const Event* size = holders_[population].size;
    Population out;
    if (size != nullptr) {
      out.size = SizeCurve(size_in_epoch(*size, values_, now_), size_in_epoch(*size, values_, then),
                           size->shape);
    } else if (then != now_ || std::isinf(now_)) {
      // An epoch of no length may come between a birth and the size that goes with it.
      refuse_history("Population ", name(population), " has no size.");
    }
    if (!program_.selection.empty()) {
      out.gamma = values_[program_.selection[population].gamma];
      out.dominance = values_[program_.selection[population].dominance];
      if (!std::isfinite(out.gamma + out.dominance))
        refuse_history("Selection is not a finite number.");
    }
    return out;
  }

  Stage& add_epoch(double then) {
    separate_copies();
    Stage& stage = add_stage(StageKind::kEpoch);
    stage.duration = now_ == then ? 0 : now_ - then;
    stage.forces.lasts = stage.duration > 0;
    stage.populations.assign(axes_.size(), Population{SizeCurve(), 0, 0.5, true});
    for (int i = 0; i < population_count(); ++i) {
      if (holders_[i].axis < 0 || holders_[i].frozen) continue;
      const int axis = position(holders_[i].axis);
      stage.populations[axis] = describe(i, then);
      if (stage.populations[axis].size.changes()) stage.forces.changing |= axis_bit(axis);
      if (stage.populations[axis].gamma != 0) stage.forces.selected |= axis_bit(axis);
    }
    stage.migration.resize(axes_.size() * axes_.size());
    stage.forces.donors.resize(axes_.size());
    for (const Flow& flow : flows_) {
      if (flow.rate == 0 || holders_[flow.into].axis < 0 || holders_[flow.from].axis < 0) continue;
      const int into = position(holders_[flow.into].axis);
      const int from = position(holders_[flow.from].axis);
      stage.migration[into * stage.axes + from] = flow.rate;
      stage.forces.donors[into] |= axis_bit(from);
    }
    return stage;
  }

  // Several roots reach their joint equilibrium by starting as copies of one, long ago.
  void join_roots() {
    const auto first = std::find_if(holders_.begin(), holders_.end(), exists);
    if (first == holders_.end()) refuse_history("The model has no ancestral population.");
    history_.root = describe(static_cast<int>(first - holders_.begin()), now_);
    history_.root_selected = history_.root.gamma != 0;
    if (std::none_of(first + 1, holders_.end(), exists)) return;
    Stage& stage = add_epoch(now_);
    stage.forces.lasts = true;
    roots_stage_ = static_cast<int>(history_.stages.size()) - 1;
  }

  void finish() {
    for (std::size_t i = 0; i < program_.samples.size(); ++i) {
      const int time = program_.samples[i].time;
      if (time >= 0 && !(values_[time] >= 0)) refuse_history("A sample's time is negative.");
      if (sample_holder(i).axis < 0) take_sample(i);
    }
    for (int i = 0; i < population_count(); ++i) {
      if (holders_[i].axis >= 0) end(i);
    }
    separate_copies();
    history_.sample_of_axis.resize(axes_.size());
    for (std::size_t i = 0; i < program_.samples.size(); ++i) {
      history_.sample_of_axis[position(sample_holder(i).axis)] = static_cast<int>(i);
    }
  }

  const Program& program_;
  const double* values_;
  std::vector<Holder> holders_;  // The populations, then the samples.
  std::vector<int> axes_;        // The identity of the axis at each position.
  std::vector<Flow> flows_;
  int next_axis_ = 0;
  int roots_stage_ = -1;
  int now_index_ = -1;
  double now_ = HUGE_VAL;
  History history_;
};

}  // namespace

History resolve_history(const Program& program, const double* values) {
  const Factors factors = program.size_factor < 0 ? Factors{}
                                                  : Factors{values[program.size_factor],
                                                            values[program.migration_factor]};
  if (!program.runs_backward()) return Resolver(program, values).resolve(factors);
  const ForwardProgram forward = run_forward(program, values);
  return Resolver(forward.program, forward.values.data()).resolve(factors);
}

void check_events(const Program& program, const double* values) {
  Resolver(program, values).follow_events();
}

}  // namespace demefit
