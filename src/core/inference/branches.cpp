#include "core/inference/branches.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace demefit::inference {

namespace {

// The places of `heights` from the highest down, with NaN last.
Indices ranking(const Vector& heights) {
  Indices order(heights.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::fmax(heights[a], -infinity) > std::fmax(heights[b], -infinity);
  });
  return order;
}

// Of many stations, only the earliest and those where the quantity is highest are worth weighing.
std::vector<Station> short_list(const Landscape& landscape, std::vector<Station> stations) {
  constexpr std::size_t earliest = 8;
  constexpr std::size_t most = 40;
  if (stations.size() <= most) return stations;
  Matrix places(stations.front().chart.z.size(), 0);
  for (const Station& station : stations) places.add_column(station.chart.z.data());
  Vector heights = landscape.heights(places.view());
  std::fill_n(heights.begin(), earliest, infinity);
  const Indices order = ranking(heights);
  std::vector<Station> chosen;
  chosen.reserve(most);
  for (std::size_t k = 0; k < most; ++k) chosen.push_back(std::move(stations[order[k]]));
  return chosen;
}

struct Prospect {
  Foothold state;
  Outlook outlook;
};

// The stations, from the one whose step of `span` promises most.
std::vector<Prospect> prospects(const Contour& contour, const std::vector<Station>& stations,
                                double span) {
  std::vector<Prospect> result;
  for (Foothold& state : contour.footholds(stations)) {
    Outlook outlook = contour.outlook(state, span);
    result.push_back({std::move(state), std::move(outlook)});
  }
  std::stable_sort(result.begin(), result.end(), [](const Prospect& a, const Prospect& b) {
    return a.outlook.height > b.outlook.height;
  });
  return result;
}

}  // namespace

void search_side(const Landscape& landscape, Side& side, const Vector& beyond,
                 std::vector<Station> stations, bool irregular) {
  constexpr int steps = 100;
  const Contour contour(landscape, side.target);
  if (!beyond.empty()) {
    const Chart chart = landscape.objective.chart_at(beyond, landscape.tolerance);
    const auto never = [](const Foothold&) { return false; };
    if (std::isfinite(chart.value)) {
      contour.follow(side, contour.footholds({{chart}}).front(), never, steps);
    }
  }
  stations = short_list(landscape, std::move(stations));
  for (const Prospect& start : prospects(contour, stations, chart_spacing)) {
    if (side.tries == 0) break;
    const std::size_t known = side.path.cols;
    const double reach = side.reach;
    // A branch is worth following while it may pass the limit, and has not joined a known one.
    const auto is_new = [&](const Vector& z) {
      return irregular && is_distant({side.path.data.data(), z.size(), known}, z);
    };
    if (known > 0 && !(is_new(start.state.z) && passes(start.outlook.hope, reach))) continue;
    const auto hopeless = [&](const Foothold& state) {
      if (known == 0 || passes(state.height, reach)) return false;
      return !(is_new(state.z) && passes(contour.outlook(state, chart_spacing).hope, reach));
    };
    contour.follow(side, start.state, hopeless, steps);
    if (!passes(side.reach, reach)) --side.tries;
  }
}

void scout_side(const Landscape& landscape, Side& side, const std::vector<Station>& stations,
                Matrix places, double spacings) {
  constexpr double span = 3 * chart_spacing;
  const Contour contour(landscape, scouts_width * side.target);
  const auto on_map = [&](const Vector& z) {
    return !is_distant(places.view(), z, spacings * chart_spacing);
  };
  const auto hopeless = [&](const Foothold& at) { return on_map(contour.outlook(at, span).z); };
  int tries = 3;
  for (const Prospect& start : prospects(contour, stations, span)) {
    if (on_map(start.outlook.z)) continue;
    contour.follow(side, start.state, hopeless, 25);
    if (--tries == 0) break;
    for (std::size_t k = 0; k < side.path.cols; ++k) places.add_column(side.path.column(k));
  }
  side.reach = infinity;
}

}  // namespace demefit::inference
