#include "core/inference/climb.h"
#include "glue_inference.h"

namespace inference = demefit::inference;
using demefit::require;
using demefit::share;
using demefit::to_r;
using inference::Vector;
using Rcpp::List;
using Rcpp::Named;

namespace {

inference::Term as_term(const List& term) {
  const List family = term["family"];
  inference::Term result{share(term["observed"]), share(family["variance"]), term["constant"]};
  require(result.rows() > 0 &&
          (!result.is_normal() || result.fixed_variance.rows == result.rows()));
  return result;
}

std::vector<inference::Term> as_terms(const List& terms) {
  std::vector<inference::Term> result;
  for (const List term : terms) result.push_back(as_term(term));
  require(!result.empty());
  return result;
}

// A matrix for each term, all with the same columns.
std::vector<inference::Shared> as_means(const List& means,
                                        const std::vector<inference::Term>& terms) {
  require(static_cast<std::size_t>(means.size()) == terms.size());
  std::vector<inference::Shared> result;
  for (const inference::Term& term : terms) {
    result.push_back(share(means[static_cast<R_xlen_t>(result.size())]));
    require(result.back().rows == term.rows() && result.back().cols == result.front().cols &&
            result.back().cols > 0);
  }
  return result;
}

inference::Space as_space(const List& space) {
  inference::Space result{space["lower"], space["upper"], share(space["normals"]), space["floor"]};
  require(result.lower.size() == result.upper.size() &&
          result.normals.rows == result.lower.size() && result.normals.cols == result.floor.size());
  return result;
}

inference::Plans as_plans(const List& plans) { return {std::make_shared<const List>(plans)}; }

Rcpp::RObject plans_to_r(const inference::Plans& plans) {
  if (plans.made) return SEXP{*static_cast<const List*>(plans.made.get())};
  return plans.wanted ? Rf_mkString("first") : R_NilValue;
}

// A predictor that gave no plan is asked for one the next time.
inference::Plans plans_of(const List& means) {
  List plans(means.size());
  for (R_xlen_t i = 0; i < means.size(); ++i) {
    const Rcpp::RObject plan = Rf_getAttrib(means[i], Rf_install("plan"));
    plans[i] = plan.isNULL() ? plans_to_r({}) : plan;
  }
  return as_plans(plans);
}

Rcpp::NumericVector column_to_r(const inference::View& x) { return {x.data, x.data + x.rows}; }

const Vector& checked(const Vector& z, const inference::Space& space) {
  require(z.size() == space.lower.size());
  return z;
}

}  // namespace

namespace demefit {

inference::Objective as_objective(const List& scaled) {
  const List space = scaled["space"];
  inference::Objective objective{as_terms(scaled["terms"]), space["profiled"], as_space(space), {}};
  require(objective.profiled.size() == objective.terms.size());
  objective.predict = [means_at = Rcpp::Function(scaled["means"]), terms = objective.terms](
                          const inference::View& z, double tolerance,
                          const inference::Plans& plans) {
    const List means = means_at(to_r(z), tolerance, plans_to_r(plans));
    inference::Prediction prediction{as_means(means, terms), plans_of(means)};
    require(prediction.means.front().cols == z.cols);
    return prediction;
  };
  return objective;
}

inference::Chart as_chart(const List& chart, const inference::Objective& objective) {
  inference::Chart result;
  result.z = checked(chart["z"], objective.space);
  result.value = chart["value"];
  result.means = share(chart["means"]);
  result.plans = as_plans(chart["plans"]);
  result.slopes = share(chart["slopes"]);
  result.variance = share(chart["variance"]);
  result.gradient = checked(chart["gradient"], objective.space);
  const std::size_t count = result.z.size();
  const std::size_t rows = objective.rows();
  result.information = inference::Matrix(count, count);
  result.information.data = Rcpp::as<Vector>(chart["information"]);
  if (chart.containsElementNamed("bends")) result.bends = share(chart["bends"]);
  require(result.means.rows == rows && result.variance.rows == rows && result.slopes.rows == rows &&
          result.slopes.cols == count && result.information.data.size() == count * count);
  require(result.bends.cols == 0 ||
          (result.bends.rows == rows && result.bends.cols == count * (count + 1) / 2));
  return result;
}

List chart_to_r(const inference::Chart& chart) {
  return List::create(
      Named("z") = chart.z, Named("value") = chart.value, Named("means") = column_to_r(chart.means),
      Named("plans") = plans_to_r(chart.plans), Named("slopes") = to_r(chart.slopes),
      Named("variance") = column_to_r(chart.variance), Named("gradient") = chart.gradient,
      Named("information") = to_r(chart.information));
}

}  // namespace demefit

// The log-likelihood for each column of `means`. With `rescale`, each is first multiplied by the
// factor that fits best.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_term_values(const Rcpp::List& term, SEXP means, bool rescale) {
  const auto own = as_term(term);
  const auto columns = share(means);
  require(columns.rows == own.rows());
  Vector values(columns.cols);
  for (std::size_t k = 0; k < columns.cols; ++k) {
    values[k] = own.value(columns.column(k), rescale).kernel;
  }
  return values;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_link_rises(const Rcpp::List& terms, const Rcpp::List& means) {
  const auto own = as_terms(terms);
  return to_r(inference::link_rises(own, as_means(means, own)));
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_within_bounds(const Rcpp::List& space, const std::vector<double>& z) {
  const auto own = as_space(space);
  return own.within_bounds(checked(z, own));
}

// [[Rcpp::export(rng = false)]]
double cpp_value_at(const Rcpp::List& scaled, const std::vector<double>& z, double tolerance) {
  const auto objective = demefit::as_objective(scaled);
  return objective.value_at(checked(z, objective.space), tolerance, {nullptr, false}).value;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_score_at(const Rcpp::List& scaled, const std::vector<double>& z, double tolerance,
                        double step, int moves) {
  require(moves == 1 || moves == 2);
  const auto objective = demefit::as_objective(scaled);
  const auto found = objective.moves_at(checked(z, objective.space), step, moves, tolerance, {});
  List chart = demefit::chart_to_r(objective.chart_of(found));
  chart.push_back(to_r(found.offsets), "offsets");
  if (moves == 2) {
    chart.push_back(to_r(inference::link_rises(objective.terms, found.prediction.means)), "rises");
  }
  return chart;
}

// The chart at `z`, for slopes that are already known.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_with_slopes(const Rcpp::List& scaled, const std::vector<double>& z, double tolerance,
                           const Rcpp::NumericMatrix& slopes) {
  const auto objective = demefit::as_objective(scaled);
  const auto known = share(slopes);
  require(known.rows == objective.rows() && known.cols == z.size());
  const auto point = objective.value_at(checked(z, objective.space), tolerance, {});
  return demefit::chart_to_r(objective.with_slopes(point, known));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_climb(const Rcpp::List& scaled, const std::vector<double>& z,
                     const Rcpp::List& control, double enough, const Rcpp::Function& minimize,
                     const Rcpp::Function& report) {
  const auto objective = demefit::as_objective(scaled);
  const auto in_r = [&](const inference::Loss& loss, std::size_t count, double box) {
    inference::Loss own = loss;
    // R can keep the pointer after this call, as in the frames of an error.
    const Rcpp::XPtr<inference::Loss> lent(&own, false);
    const std::shared_ptr<void> recall(nullptr, [&](void*) { R_ClearExternalPtr(lent); });
    minimize(lent, static_cast<int>(count), box);
  };
  const auto [top, gain, iterations] = inference::climb(
      objective, checked(z, objective.space),
      {control["tolerance"], control["precision"], enough, control["iterations"], in_r, report});
  return List::create(Named("z") = top.z, Named("value") = top.value, Named("gain") = gain,
                      Named("iterations") = iterations, Named("factors") = top.factors,
                      Named("means") = column_to_r(top.means),
                      Named("information") = to_r(top.information));
}

// The `loss` that cpp_climb() lends to its minimiser, at `u`. NULL tells it to stop.
// [[Rcpp::export(rng = false)]]
SEXP cpp_loss_at(SEXP loss, const std::vector<double>& u) {
  const Vector result = (*Rcpp::XPtr<inference::Loss>(loss))(u);
  return result.empty() ? R_NilValue : Rcpp::wrap(result);
}
