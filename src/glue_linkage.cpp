#include <algorithm>
#include <climits>
#include <cmath>
#include <optional>
#include <vector>

#include "core/history/history.h"
#include "core/linkage/expected.h"
#include "core/linkage/statistics.h"
#include "core/runtime/too_large.h"
#include "glue_history.h"

namespace {

namespace linkage = demefit::linkage;

// A plan is the values that it suits, followed by its largest rho and its level.
std::optional<linkage::Plan> read_plan(SEXP plan, std::size_t values) {
  if (TYPEOF(plan) != REALSXP) return std::nullopt;
  if (Rf_xlength(plan) != static_cast<R_xlen_t>(values) + 2 || REAL(plan)[0] != 0) {
    Rcpp::stop("The plan is another model's.");
  }
  const double rho = REAL(plan)[values];
  const double level = REAL(plan)[values + 1];
  if (!(rho >= 0 && level >= 1 && level <= linkage::kFinestLevel)) {
    Rcpp::stop("The plan is damaged.");
  }
  return linkage::Plan{REAL(plan), rho, static_cast<int>(level)};
}

Rcpp::NumericVector write_plan(const linkage::Plan& plan, std::size_t values) {
  std::vector<double> numbers(plan.values, plan.values + values);
  numbers.insert(numbers.end(), {plan.rho, 1.0 * plan.level});
  return Rcpp::wrap(numbers);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::CharacterVector cpp_ld_names(int populations) {
  if (populations < 1 || populations > demefit::kMaxAxes) Rcpp::stop("Too many populations.");
  const linkage::Statistics statistics(populations);
  Rcpp::CharacterVector names(statistics.size());
  for (int i = 0; i < statistics.size(); ++i) names[i] = statistics[i].name();
  return names;
}

// `rho` is a vector for all points, or a matrix with a column for each. Returns a matrix of
// statistics, or one number: the bytes that they would need beyond the limit.
// [[Rcpp::export(rng = false)]]
SEXP cpp_solve_ld(SEXP solver, SEXP points, const Rcpp::NumericVector& rho, double tolerance,
                  SEXP plan, double memory_limit) {
  const demefit::StatedProgram stated = demefit::read_solver(solver);
  const std::vector<double> values = stated.expressions.evaluate(points);
  const std::size_t size = stated.expressions.size();
  const std::size_t count = values.size() / size;
  const auto valid = [](double value) { return value >= 0 && value < HUGE_VAL; };
  if (rho.size() == 0 || !std::all_of(rho.begin(), rho.end(), valid)) {
    Rcpp::stop("Each rho must be 0 or more.");
  }
  const bool own_rho = Rf_isMatrix(rho) != 0;
  if (own_rho && static_cast<std::size_t>(Rf_ncols(rho)) != count) {
    Rcpp::stop("Each point needs its values of rho.");
  }
  const linkage::Settings settings{static_cast<std::size_t>(Rf_nrows(rho)), tolerance, memory_limit,
                                   demefit::widest_simd()};
  const double rows =
      static_cast<double>(settings.rho_count) *
      linkage::Statistics::count(static_cast<double>(stated.program.samples.size()));
  // A data frame of them takes three more columns.
  const double bytes = sizeof(double) * rows * static_cast<double>(count + 4);
  if (bytes > memory_limit) return Rcpp::wrap(bytes);
  if (rows > INT_MAX) Rcpp::stop("There would be over 2^31 statistics.");
  Rcpp::NumericMatrix statistics =
      Rcpp::no_init_matrix(static_cast<int>(rows), static_cast<int>(count));
  std::vector<linkage::Point> list;
  for (std::size_t j = 0; j < count; ++j) {
    list.push_back({&values[j * size], rho.begin() + (own_rho ? j * settings.rho_count : 0),
                    statistics.begin() + j * statistics.nrow()});
  }
  const bool planned = Rf_isNull(plan) == 0;
  const std::optional<linkage::Plan> earlier = read_plan(plan, size);
  try {
    const std::vector<linkage::Outcome> outcomes = demefit::interruptibly(
        [&] { return linkage::expect(stated.program, list, planned, earlier, settings); });
    if (planned && count > 0 && outcomes[0].problem.empty()) {
      statistics.attr("plan") = write_plan(outcomes[0].plan, size);
    }
    demefit::add_problems(outcomes, statistics);
  } catch (const demefit::TooLarge& large) {
    return Rcpp::wrap(large.bytes);
  }
  return statistics;
}
