#include "core/history/timeline.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/history/size_curve.h"

namespace demefit {

bool same_time(double a, double b) {
  // Some hundreds of roundings. A time near 0 may be a difference of larger ones, with their error.
  constexpr double kRelative = 1e-13;
  constexpr double kAbsolute = 1e-14;
  return a == b || std::abs(a - b) <= std::max(kRelative * std::min(a, b), kAbsolute);
}

std::vector<const Event*> events_in_order(const Program& program, const double* values) {
  std::vector<const Event*> events;
  events.reserve(program.events.size());
  for (const Event& event : program.events) {
    if (!in_time_order(values[event.time], 0)) {
      refuse_history("An event of ", program.name(event.population), " has time ",
                     values[event.time], ": a duration or a time is negative or not a number.");
    }
    events.push_back(&event);
  }
  const auto older = [&](const Event* a, const Event* b) {
    return values[a->time] > values[b->time];
  };
  if (std::is_sorted(events.begin(), events.end(), older)) return events;
  std::sort(events.begin(), events.end(), older);
  for (auto first = events.begin(); first != events.end();) {
    auto last = first + 1;
    while (last != events.end() && same_time(values[last[-1]->time], values[last[0]->time])) ++last;
    std::sort(first, last);
    first = last;
  }
  return events;
}

void check_size_event(const Program& program, const Event& size, const double* values) {
  const auto name = [&] { return program.name(size.population); };
  const double from = values[size.from];
  const double to = values[size.to];
  for (const double each : {from, to}) {
    if (!(each > 0) || std::isinf(each)) {
      refuse_history("Population ", name(), " has size ", each, "; it must be positive.");
    }
  }
  // The engine takes exp(-200) as 0, which must be negligible beside the ratio of any two sizes.
  constexpr double kLargestRatio = 1e60;
  if (from > kLargestRatio * to || to > kLargestRatio * from) {
    refuse_history("Population ", name(), " goes from size ", from, " to ", to,
                   "; one epoch can change a size at most ", kLargestRatio, "-fold.");
  }
  const double time = values[size.time];
  const double until = values[size.until];
  if (!in_time_order(time, until)) {
    refuse_history("An epoch of ", name(), " has a negative duration.");
  }
  if (std::isinf(time)) return;
  // Drift must not overflow. Where a size changes, a quadrature's panels are about size / duration
  // wide, and must not underflow.
  constexpr double kSmallest = 1e-100;
  if (std::min(from, to) < kSmallest * (from == to ? 1 : std::max(1.0, time - until))) {
    refuse_history("Population ", name(), " has size ", std::min(from, to),
                   ", which is too small for an epoch of length ", time - until, ".");
  }
  // A duration is a difference of two times. What rounding takes from it must hold no drift that
  // matters, unless the rest holds so much that the past is forgotten anyway.
  constexpr double kNoDrift = 1e-6;
  constexpr double kForgotten = 80;
  const bool lost = same_time(time, until);
  const double error =
      std::max(std::numeric_limits<double>::epsilon() * time, lost ? time - until : 0);
  if (error < kNoDrift * std::min(from, to)) return;
  const double drift_rate = SizeCurve(from, to, size.shape).drift(1);
  if (error * drift_rate > kNoDrift && (lost || (time - until) * drift_rate < kForgotten)) {
    refuse_history("An epoch of ", name(), " at time ", time, " is too short for its size of ",
                   std::min(from, to),
                   " to survive rounding. Multiply its size and its duration by one large factor.");
  }
}

double size_in_epoch(const Event& size, const double* values, double time) {
  const double start = values[size.time];
  const double until = values[size.until];
  if (size.shape == Shape::kConstant || in_time_order(until, time)) return values[size.to];
  if (in_time_order(time, start)) return values[size.from];
  return SizeCurve(values[size.from], values[size.to], size.shape)
      .at((time - until) / (start - until));
}

double population_size(const Program& program, const double* values, int population, double time) {
  double at_birth = std::nan("");
  for (const Event& event : program.events) {
    if (event.kind != EventKind::kSize || event.population != population) continue;
    if (same_time(time, values[event.time])) {
      at_birth = values[event.from];
    } else if (time < values[event.time] && in_time_order(time, values[event.until])) {
      return size_in_epoch(event, values, time);
    }
  }
  return at_birth;
}

}  // namespace demefit
