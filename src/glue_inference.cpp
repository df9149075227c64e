#include "glue_inference.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>

#include "core/inference/likelihood.h"
#include "core/inference/sandwich.h"
#include "core/inference/score.h"
#include "core/inference/scoring.h"

namespace inference = demefit::inference;
using demefit::require;
using demefit::to_r;
using demefit::view;
using Rcpp::Named;
using Rcpp::NumericMatrix;
using Rcpp::NumericVector;

// In glue_spectra.cpp.
bool cpp_is_current_sfs(SEXP x, int version);

namespace {

inference::Masked masked(const Rcpp::List& spectrum, R_xlen_t length) {
  SEXP cells = spectrum["counts"];
  SEXP mask = spectrum["mask"];
  require(TYPEOF(cells) == REALSXP && TYPEOF(mask) == LGLSXP && Rf_xlength(cells) == length &&
          Rf_xlength(mask) == length);
  return {REAL(cells), LOGICAL(mask)};
}

// Positions from 1 in R, as indices below `length`.
inference::Indices as_indices(const Rcpp::IntegerVector& positions, int length) {
  inference::Indices indices;
  indices.reserve(static_cast<std::size_t>(positions.size()));
  for (const int position : positions) {
    require(position >= 1 && position <= length);
    indices.push_back(static_cast<std::size_t>(position - 1));
  }
  return indices;
}

}  // namespace

// Whether both are whole spectra in the format `version`, whose cells can be compared as they are.
// [[Rcpp::export(rng = false)]]
bool cpp_are_alike(SEXP data, SEXP expected, int version) {
  if (!cpp_is_current_sfs(data, version) || !cpp_is_current_sfs(expected, version)) return false;
  const Rcpp::List ours(data);
  const Rcpp::List theirs(expected);
  const auto same = [](SEXP a, SEXP b) { return R_compute_identical(a, b, 0) != FALSE; };
  const auto shape = [](SEXP counts) { return Rf_getAttrib(counts, R_DimSymbol); };
  return !ours.containsElementNamed("calls") && ours.containsElementNamed("populations") &&
         theirs.containsElementNamed("populations") &&
         same(ours["populations"], theirs["populations"]) &&
         same(ours["folded"], theirs["folded"]) &&
         same(shape(ours["counts"]), shape(theirs["counts"]));
}

// [[Rcpp::export(rng = false)]]
double cpp_log_likelihood(const Rcpp::List& data, const Rcpp::List& means, bool rescale) {
  const R_xlen_t length = Rf_xlength(data["counts"]);
  return inference::log_likelihood(masked(data, length), masked(means, length),
                                   static_cast<std::size_t>(length), rescale);
}

// [[Rcpp::export(rng = false)]]
double cpp_optimal_theta(const Rcpp::List& data, const Rcpp::List& means) {
  const R_xlen_t length = Rf_xlength(data["counts"]);
  const auto [seen, expected] = inference::shared_totals(
      masked(data, length), masked(means, length), static_cast<std::size_t>(length));
  return seen / expected;
}

// `stack` holds spectra of `length` cells, and keeps its dimensions. `misid` is recycled over them.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_misidentify(const Rcpp::NumericVector& stack, int length,
                                    const Rcpp::NumericVector& misid) {
  require(length >= 1 && stack.size() % length == 0 && misid.size() > 0);
  NumericVector mixed(Rcpp::no_init(stack.size()));
  for (R_xlen_t j = 0; j < stack.size() / length; ++j) {
    inference::misidentify(stack.begin() + j * length, length, misid[j % misid.size()],
                           mixed.begin() + j * length);
  }
  mixed.attr("dim") = stack.attr("dim");
  return mixed;
}

// The mask that hides a cell if `mask` hides it or its mirror.
// [[Rcpp::export(rng = false)]]
Rcpp::LogicalVector cpp_mirrored_mask(const Rcpp::LogicalVector& mask) {
  const auto mirror = std::make_reverse_iterator(mask.end());
  if (std::equal(mask.begin(), mask.begin() + mask.size() / 2, mirror)) return mask;
  Rcpp::LogicalVector both = Rcpp::clone(mask);
  std::transform(mask.begin(), mask.end(), mirror, both.begin(), std::logical_or<>());
  return both;
}

// An array like `counts`, with NA outside the cells at `position`, to which the vectors belong.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_residuals(const Rcpp::NumericVector& counts,
                                  const Rcpp::IntegerVector& position,
                                  const Rcpp::NumericVector& means,
                                  const Rcpp::NumericVector& dispersion, bool anscombe) {
  const R_xlen_t cells = position.size();
  const R_xlen_t length = counts.size();
  require(means.size() == cells && (dispersion.size() == cells || dispersion.size() == 1));
  const R_xlen_t stride = dispersion.size() == cells ? 1 : 0;
  NumericVector result(length, NA_REAL);
  for (R_xlen_t i = 0; i < cells; ++i) {
    const int cell = position.begin()[i];
    require(cell >= 1 && cell <= length);
    result.begin()[cell - 1] = inference::residual(counts.begin()[cell - 1], means.begin()[i],
                                                   dispersion.begin()[i * stride], anscombe);
  }
  result.attr("dim") = counts.attr("dim");
  return result;
}

// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_pooled_bins(const std::vector<double>& means, double least) {
  require(std::none_of(means.begin(), means.end(), [](double x) { return std::isnan(x); }));
  return inference::pooled_bins(means, least);
}

// [[Rcpp::export(rng = false)]]
double cpp_log_factorials(const Rcpp::NumericVector& counts) {
  return inference::log_factorials(counts.begin(), static_cast<std::size_t>(counts.size()));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_scoring_step(const Rcpp::NumericMatrix& information,
                            const std::vector<double>& gradient, const Rcpp::NumericMatrix& normals,
                            const std::vector<double>& slack, double radius, double damping) {
  const auto count = static_cast<int>(gradient.size());
  require(information.nrow() == count && information.ncol() == count && normals.nrow() == count &&
          normals.ncol() == static_cast<int>(slack.size()));
  const auto step = inference::scoring_step(view(information), gradient,
                                            {demefit::share(normals), slack}, radius, damping);
  return Rcpp::List::create(Named("move") = step.move, Named("gain") = step.gain);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_squares_in_cone(const Rcpp::NumericMatrix& information,
                                        const Rcpp::NumericMatrix& points, int bounded) {
  const int count = points.nrow();
  require(information.nrow() == count && information.ncol() == count && bounded >= 0 &&
          bounded <= count);
  return inference::squares_in_cone(view(information), view(points),
                                    static_cast<std::size_t>(bounded));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_column_scores(const Rcpp::NumericMatrix& slopes,
                                      const Rcpp::NumericMatrix& stack,
                                      const Rcpp::IntegerVector& rows) {
  require(slopes.nrow() == rows.size() && stack.nrow() > 0);
  const auto indices = as_indices(rows, stack.nrow());
  return to_r(demefit::interruptibly(
      [&] { return inference::column_scores(view(slopes), view(stack), indices); }));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_group_deviations(const Rcpp::NumericMatrix& stack,
                                         const Rcpp::IntegerVector& rows,
                                         const Rcpp::IntegerVector& groups, int count) {
  require(groups.size() == stack.ncol() && count >= 1);
  return to_r(inference::group_deviations(view(stack), as_indices(rows, stack.nrow()),
                                          as_indices(groups, count),
                                          static_cast<std::size_t>(count)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_bends(const Rcpp::NumericMatrix& single, const Rcpp::NumericMatrix& paired,
                              const Rcpp::NumericMatrix& offsets) {
  const int count = offsets.nrow();
  require(offsets.ncol() == 2 && single.ncol() == 2 * count && paired.nrow() == single.nrow() &&
          paired.ncol() == count * (count - 1) / 2);
  return to_r(inference::bends_of(view(single), view(paired), view(offsets)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_first_equal(const Rcpp::NumericMatrix& x) {
  return demefit::as_positions(inference::first_equal(view(x)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_split_directions(const Rcpp::NumericMatrix& information,
                                const std::vector<double>& strides, double least) {
  require(information.nrow() == information.ncol() &&
          information.nrow() == static_cast<int>(strides.size()));
  const auto parts = inference::split_directions(view(information), strides, least);
  return Rcpp::List::create(Named("basis") = to_r(parts.basis), Named("flat") = to_r(parts.flat));
}

// `observed` has no columns if it is absent.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sandwich(const Rcpp::NumericMatrix& basis, const Rcpp::NumericMatrix& observed,
                        const Rcpp::NumericMatrix& variance, bool unlinked) {
  require(variance.nrow() == variance.ncol() && variance.nrow() >= basis.nrow() &&
          observed.nrow() == observed.ncol() &&
          (observed.ncol() == 0 || observed.ncol() == basis.nrow()));
  const auto result = inference::sandwich(view(basis), view(observed), view(variance), unlinked);
  return Rcpp::List::create(Named("inverse") = to_r(result.inverse),
                            Named("covariance") = to_r(result.covariance));
}
