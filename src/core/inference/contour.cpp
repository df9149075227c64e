#include "core/inference/contour.h"

#include <algorithm>
#include <cmath>

#include "core/inference/algebra.h"

namespace demefit::inference {

namespace {

double square(double x) { return x * x; }

double climbed(const Foothold& state, const Step& step) {
  return as_eigen(state.rise).dot(as_eigen(step.move));
}

Step no_step(const Foothold& state) {
  Step step;
  step.move.resize(state.z.size());
  return step;
}

}  // namespace

std::vector<Foothold> Contour::footholds(const std::vector<Station>& stations) const {
  if (stations.empty()) return {};
  const Space& space = land_.objective.space;
  const std::size_t count = space.upper.size();
  const auto offset = [&](const Vector& z, std::size_t j) {
    return z[j] + 1e-6 < space.upper[j] ? 1e-6 : -1e-6;
  };
  Matrix places(count, 0);
  for (const Station& station : stations) {
    const Vector& z = station.chart.z;
    places.add_column(z.data());
    for (std::size_t j = 0; j < count; ++j) {
      places.add_column(z.data());
      places.column(places.cols - 1)[j] += offset(z, j);
    }
  }
  const Vector heights = land_.heights(places.view());
  std::vector<Foothold> states;
  states.reserve(stations.size());
  for (const auto& [chart, radius] : stations) {
    const double* own = heights.data() + states.size() * (1 + count);
    Vector rise(count);
    for (std::size_t j = 0; j < count; ++j) {
      const double slope = (own[1 + j] - own[0]) / offset(chart.z, j);
      rise[j] = std::isfinite(slope) ? slope : 0;
    }
    states.push_back({new_state(space, chart, std::clamp(radius, 0.2, 1.0)), own[0], rise, {}});
  }
  return states;
}

Outlook Contour::outlook(const Foothold& from, double span) const {
  const double radius = span * std::min(from.radius, 1.0);
  const Step step = step_from(from, radius);
  double height = from.height + climbed(from, step);
  const bool inside = from.value + step.gain > floor_ - 0.01 * square(target_);
  if (!(inside && height < infinity)) height = -infinity;
  const bool held_back = step.cut_off && step.multiplier > 0;
  const double more = held_back ? step.damping * square(radius) / (2 * step.multiplier) : 0;
  return {as_vector(as_eigen(from.z) + as_eigen(step.move)), height, height + more};
}

void Contour::follow(Side& side, Foothold state,
                     const std::function<bool(const Foothold&)>& hopeless, int steps) const {
  visit(side, state);
  for (int attempt = 0; attempt < steps; ++attempt) {
    const std::optional<Step> last = last_step(state, side.step);
    if (last && is_trusted(state.wear)) return settle(side, state, *last);
    if (attempt > 0 && hopeless(state)) return;
    if (last || state.suspect) {
      measure(state);
    } else {
      advance(state);
    }
    visit(side, state);
  }
  settle(side, state, no_step(state));
}

// The least damping lets a step along a flat ridge be 10 long.
Step Contour::step_from(const Foothold& state, double radius) const {
  return contour_step(state.information.view(), state.gradient, state.rise, state.value - floor_,
                      state.limits, radius, square(target_ / 10));
}

// Nothing, unless the search can end with this step: it is short enough to take unchecked, or the
// quantity has all but stopped rising, or no step will do.
std::optional<Step> Contour::last_step(const Foothold& state, double wald) const {
  Step step = step_from(state, std::min(4 * state.radius, 3.0));
  const auto move = as_eigen(step.move);
  const double squared = move.dot(as_eigen(state.information.view()) * move + step.damping * move);
  const bool level = climbed(state, step) < 1e-3 * std::fmax(state.height, wald);
  if (squared < square(0.1 * target_) || (level && state.value > floor_)) return step;
  if (state.radius < 1e-4) return no_step(state);
  return std::nullopt;
}

// A secant learns only along its moves. Across them the slopes may have changed as fast, which
// matters most in the direction in which the region is longest.
bool Contour::is_trusted(const Wear& wear) const {
  const double across = std::min(land_.longest * target_, 1.0) / std::max(wear.travelled, 0.2);
  return wear.drift * std::max(across, 1.0) <= 0.2 * target_;
}

double Contour::root_at(double value) const {
  return std::sqrt(2 * std::max(land_.maximum - value, 0.0));
}

double Contour::height_at(const Vector& z) const { return land_.heights(as_column(z)).front(); }

// Measures the slopes, if they can be. They need less accuracy than the value does.
void Contour::measure(Foothold& state) const {
  const double tolerance = std::max(std::min(10 * land_.tolerance, 1e-2), land_.tolerance);
  const Chart measured = land_.objective.chart_at(state.z, tolerance);
  const Shared& slopes = std::isfinite(measured.value) ? measured.slopes : state.slopes;
  Chart chart = land_.objective.with_slopes(state, slopes);
  State fresh = new_state(land_.objective.space, std::move(chart), state.radius);
  state = {std::move(fresh), state.height, state.rise, {}};
}

// Takes one step, or else does what its failure calls for. Steps are judged by the augmented
// Lagrangian, in which a small miss of the contour costs no more than it takes to mend.
void Contour::advance(Foothold& state) const {
  const Step step = step_from(state, state.radius);
  const auto merit = [&](double height, double value) {
    const double room = std::min(value, land_.maximum) - floor_;
    return step.multiplier * height + room - square(room / target_);
  };
  const double before = merit(state.height, state.value);
  const double promised =
      merit(state.height + climbed(state, step), state.value + step.gain) - before;
  const auto ratio = [&](const Point& point) {
    const double gained = merit(height_at(point.z), point.value) - before;
    return std::fmax(gained / std::max(promised, 1e-12), -1e300);
  };
  const Vector pull = as_vector(as_eigen(state.gradient) + step.multiplier * as_eigen(state.rise));
  const Trial trial = try_step(land_.objective, land_.tolerance, state, step, {pull, ratio}, 4);
  if (trial.ratio == -infinity && !state.walled) {
    return add_wall(land_.objective, land_.tolerance, step, state);
  }
  const bool suspect = trial.ratio < 0.25 && !is_trusted(state.wear);
  const double radius = suspect ? state.radius : next_radius(state.radius, step, trial.ratio);
  if (trial.ratio > 0) {
    Wear wear = state.wear;
    state = footholds({{secant_chart(land_.objective, state, trial, wear)}}).front();
    state.wear = wear;
  }
  state.radius = radius;
  state.suspect = suspect;
}

void Contour::visit(Side& side, const Foothold& state) const {
  const double root = root_at(state.value);
  side.met.push_back({state.z, state.value, std::nullopt});
  if (state.wear.travelled == 0 && root < 1.1 * scouts_width * side.target) {
    side.met.back().station = Station{state, state.radius};
  }
  side.path.add_column(state.z.data());
  if (root <= side.target && state.height > side.reach) {
    side.z = state.z;
    side.reach = state.height;
    side.open = false;
  }
}

// A point that is left just outside counts for as much as a straight profile would give it.
void Contour::settle(Side& side, const Foothold& state, const Step& step) const {
  const Vector z = land_.objective.space.moved(state.z, step.move);
  const double share = root_at(state.value + step.gain) / side.target;
  const double reach = height_at(z) / std::max(share, 1.0);
  if (share < 1.2 && reach >= side.reach) {
    side.z = z;
    side.reach = reach;
    side.open = share < 0.98 && !state.walled;
  }
}

}  // namespace demefit::inference
