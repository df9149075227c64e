#include "core/inference/branches.h"
#include "glue_inference.h"

namespace inference = demefit::inference;
using demefit::require;
using demefit::to_r;
using inference::Vector;
using Rcpp::List;
using Rcpp::Named;

namespace {

inference::Matrix as_places(const Rcpp::NumericMatrix& x, const inference::Space& space) {
  inference::Matrix places(x.nrow(), x.ncol());
  require(places.rows == space.lower.size());
  places.data.assign(x.begin(), x.end());
  return places;
}

// The latest come first, since they know best how far their model serves.
List visits_to_r(const std::vector<inference::Visit>& met, std::size_t count) {
  inference::Matrix places(count, 0);
  Vector values;
  List charts;
  for (auto visit = met.rbegin(); visit != met.rend(); ++visit) {
    places.add_column(visit->z.data());
    values.push_back(visit->value);
    const auto& station = visit->station;
    if (!station) continue;
    List chart = demefit::chart_to_r(station->chart);
    chart.push_back(station->radius, "radius");
    charts.push_back(chart);
  }
  return List::create(Named("z") = to_r(places), Named("value") = values, Named("charts") = charts);
}

// What `seek(landscape, side, stations)` changes in a side.
template <class Seek>
List seek_side(const List& scaled, const Rcpp::Function& heights, const List& search,
               const List& given, const List& charts, const Seek& seek) {
  const auto objective = demefit::as_objective(scaled);
  const auto heights_at = [&](const inference::View& z) {
    auto result = Rcpp::as<Vector>(heights(to_r(z)));
    require(result.size() == z.cols);
    return result;
  };
  const inference::Landscape landscape{objective, search["tolerance"], search["maximum"],
                                       search["longest"], heights_at};
  inference::Side side{given["target"],
                       given["step"],
                       given["z"],
                       given["reach"],
                       given["open"],
                       given["tries"],
                       as_places(given["path"], objective.space),
                       {}};
  std::vector<inference::Station> stations;
  for (const List chart : charts) {
    stations.push_back({demefit::as_chart(chart, objective)});
    if (chart.containsElementNamed("radius")) stations.back().radius = chart["radius"];
  }
  seek(landscape, side, stations);
  return List::create(Named("z") = side.z, Named("reach") = side.reach, Named("open") = side.open,
                      Named("tries") = side.tries, Named("path") = to_r(side.path),
                      Named("met") = visits_to_r(side.met, side.path.rows));
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_search_side(const Rcpp::List& scaled, const Rcpp::Function& heights,
                           const Rcpp::List& search, const Rcpp::List& side,
                           const Rcpp::List& charts, const std::vector<double>& beyond) {
  return seek_side(scaled, heights, search, side, charts, [&](auto& land, auto& own, auto& from) {
    require(beyond.empty() || beyond.size() == own.path.rows);
    inference::search_side(land, own, beyond, from, search["irregular"]);
  });
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_scout_side(const Rcpp::List& scaled, const Rcpp::Function& heights,
                          const Rcpp::List& search, const Rcpp::List& side,
                          const Rcpp::List& charts, const Rcpp::NumericMatrix& places,
                          double spacings) {
  return seek_side(scaled, heights, search, side, charts, [&](auto& land, auto& own, auto& from) {
    inference::scout_side(land, own, from, as_places(places, land.objective.space), spacings);
  });
}

// The chart at `z` that secants estimate from `chart`, with its `drift`. Only tests call this:
// poor secants would slow a profile without changing its limits.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_secant_chart(const Rcpp::List& scaled, const Rcpp::List& chart,
                            const std::vector<double>& z, double tolerance) {
  const auto objective = demefit::as_objective(scaled);
  require(z.size() == objective.space.lower.size());
  const inference::Trial trial{objective.value_at(z, tolerance, {}), 1, std::nullopt};
  inference::Wear wear;
  List result = demefit::chart_to_r(
      inference::secant_chart(objective, demefit::as_chart(chart, objective), trial, wear));
  result.push_back(wear.drift, "drift");
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_spaced_columns(const Rcpp::NumericMatrix& places) {
  return demefit::as_positions(inference::spaced_columns(demefit::view(places)));
}

// [[Rcpp::export(rng = false)]]
bool cpp_passes(double height, double reach) { return inference::passes(height, reach); }

// [[Rcpp::export(rng = false)]]
double cpp_scouts_width() { return inference::scouts_width; }
