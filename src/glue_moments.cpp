#include <climits>
#include <optional>
#include <vector>

#include "core/moments/marginals.h"
#include "core/moments/solver.h"
#include "glue_history.h"

namespace {

namespace moments = demefit::moments;

// A plan is the guide's values, followed by the fields of its effort.
constexpr int kEffortFields = 6;

std::optional<moments::Guide> read_guide(SEXP plan, const moments::Points& points) {
  if (Rf_isNull(plan) || points.count == 0) return std::nullopt;
  if (TYPEOF(plan) != REALSXP) return moments::Guide{points.values, std::nullopt};
  if (Rf_xlength(plan) != static_cast<R_xlen_t>(points.size) + kEffortFields ||
      REAL(plan)[0] != 0) {
    Rcpp::stop("The plan is another model's.");
  }
  const double* fields = REAL(plan) + points.size;
  const auto field = [&](int i, double least, double most) {
    if (!(fields[i] >= least && fields[i] <= most)) Rcpp::stop("The plan is damaged.");
    return fields[i];
  };
  // The upper limits are well beyond what error control can reach.
  const auto whole = [&](int i, int least, int most) {
    return static_cast<int>(field(i, least, most));
  };
  const int family = whole(0, 0, 1);
  return moments::Guide{
      REAL(plan),
      moments::Effort{static_cast<moments::Family>(family), field(1, 1, 1000), whole(2, -1, 50),
                      whole(3, 0, 50), field(4, 1, 100), whole(5, family, 500)}};
}

Rcpp::NumericVector write_plan(const double* values, std::size_t size,
                               const moments::Effort& effort) {
  std::vector<double> plan(values, values + size);
  plan.insert(plan.end(),
              {static_cast<double>(effort.family), effort.depth, 1.0 * effort.refinement,
               1.0 * effort.implicit_refinement, effort.series_depth, 1.0 * effort.powers});
  return Rcpp::wrap(plan);
}

// `copies` is NULL for the joint spectrum of all the samples.
moments::Marginals read_marginals(SEXP copies, const std::vector<demefit::Sample>& samples) {
  moments::Marginals marginals;
  const std::size_t rows = samples.size();
  if (Rf_isNull(copies)) {
    marginals.emplace_back();
    for (const demefit::Sample& sample : samples) marginals[0].push_back(sample.copies);
  } else if (TYPEOF(copies) == INTSXP && XLENGTH(copies) % rows == 0) {
    const int* end = INTEGER(copies) + XLENGTH(copies);
    for (const int* first = INTEGER(copies); first != end; first += rows) {
      marginals.emplace_back(first, first + rows);
    }
  }
  double all = marginals.empty() ? HUGE_VAL : 0;
  for (const moments::Marginal& marginal : marginals) {
    double cells = 1;
    for (const int each : marginal) cells *= each >= 0 ? each + 1.0 : HUGE_VAL;
    all += cells > 1 ? cells : HUGE_VAL;
  }
  if (all > INT_MAX) Rcpp::stop("The solver is damaged: its `shape` or `marginals` has changed.");
  return marginals;
}

}  // namespace

// Returns a matrix of spectra, or one number: the bytes that they would need beyond the limit.
// [[Rcpp::export(rng = false)]]
SEXP cpp_solve_spectra(SEXP solver, SEXP copies, SEXP points, double tolerance, SEXP plan,
                       double memory_limit) {
  if (!(tolerance > 1e-15 && tolerance < 1)) Rcpp::stop("The tolerance must be from 1e-15 to 1.");
  const demefit::StatedProgram stated = demefit::read_solver(solver);
  const demefit::Program& program = stated.program;
  const moments::Marginals marginals = read_marginals(copies, program.samples);
  const std::vector<double> values = stated.expressions.evaluate(points);
  const moments::Points sets{values.data(), stated.expressions.size(),
                             values.size() / stated.expressions.size()};
  const std::optional<moments::Guide> guide = read_guide(plan, sets);
  const moments::Settings settings{tolerance, memory_limit, demefit::widest_simd()};
  Rcpp::NumericMatrix spectra = Rcpp::no_init_matrix(
      static_cast<int>(moments::cell_count(marginals)), static_cast<int>(sets.count));
  try {
    const std::vector<moments::Outcome> outcomes = demefit::interruptibly(
        [&] { return moments::solve(program, marginals, sets, guide, settings, spectra.begin()); });
    demefit::add_problems(outcomes, spectra);
    if (guide && outcomes[0].problem.empty()) {
      spectra.attr("plan") = write_plan(outcomes[0].guided ? guide->values : sets.values, sets.size,
                                        outcomes[0].effort);
    }
  } catch (const demefit::TooLarge& large) {
    return Rcpp::wrap(large.bytes);
  }
  return spectra;
}

// [[Rcpp::export(rng = false)]]
double cpp_solver_cost(SEXP solver, SEXP copies, SEXP point, double tolerance,
                       double memory_limit) {
  const auto [program, expressions] = demefit::read_solver(solver);
  const std::vector<double> values = expressions.evaluate(point);
  if (values.size() != expressions.size()) Rcpp::stop("A cost is that of one point.");
  return moments::estimate_seconds(program, read_marginals(copies, program.samples), values.data(),
                                   {tolerance, memory_limit, demefit::widest_simd()});
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_floor_cells(const Rcpp::NumericMatrix& spectra) {
  Rcpp::NumericMatrix floored = Rcpp::clone(spectra);
  for (R_xlen_t j = 0; j < floored.ncol(); ++j) {
    moments::floor_cells(floored.begin() + j * floored.nrow(), floored.nrow());
  }
  return floored;
}

// [[Rcpp::export(rng = false)]]
double cpp_cell_floor() { return moments::kCellFloor; }

// [[Rcpp::export(rng = false)]]
int cpp_widest_simd() { return static_cast<int>(demefit::widest_simd()); }
