#include <algorithm>
#include <functional>
#include <iterator>

#include "core/inference/likelihood.h"
#include "core/inference/sandwich.h"
#include "core/inference/scoring.h"
#include "glue.h"

namespace inference = demefit::inference;
using Rcpp::Named;
using Rcpp::NumericMatrix;
using Rcpp::NumericVector;

namespace {

inference::View view(const NumericMatrix& x) {
  return {x.begin(), static_cast<std::size_t>(x.nrow()), static_cast<std::size_t>(x.ncol())};
}

NumericMatrix to_r(const inference::Matrix& x) {
  return {static_cast<int>(x.rows), static_cast<int>(x.cols), x.data.begin()};
}

// Spectra and fits are lists that users can edit, so their shapes are checked before they are read.
inference::Masked masked(SEXP cells, SEXP mask, R_xlen_t length) {
  if (TYPEOF(cells) != REALSXP || TYPEOF(mask) != LGLSXP || Rf_xlength(cells) != length ||
      Rf_xlength(mask) != length) {
    Rcpp::stop("The spectrum is damaged.");
  }
  return {REAL(cells), LOGICAL(mask)};
}

const double* counts_for(const NumericVector& counts, const NumericMatrix& means) {
  if (counts.size() != means.nrow()) Rcpp::stop("The fit is damaged.");
  return counts.begin();
}

inference::Cells as_cells(const Rcpp::IntegerVector& position, int length,
                          const double* share = nullptr) {
  const auto outside = [&](int cell) { return cell < 1 || cell > length; };
  if (std::any_of(position.begin(), position.end(), outside)) Rcpp::stop("The fit is damaged.");
  return {position.begin(), share, static_cast<std::size_t>(position.size())};
}

}  // namespace

// `share` is empty for unfolded data. `misid` and `theta` have a value for each column.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_observe(const Rcpp::NumericMatrix& spectra,
                                const Rcpp::IntegerVector& position,
                                const Rcpp::NumericVector& share, const Rcpp::NumericVector& misid,
                                const Rcpp::NumericVector& theta) {
  const auto cells =
      as_cells(position, spectra.nrow(), share.size() == position.size() ? share.begin() : nullptr);
  const auto columns = view(spectra);
  NumericMatrix means(Rcpp::no_init(static_cast<int>(cells.count), spectra.ncol()));
  for (std::size_t j = 0; j < columns.cols; ++j) {
    inference::observe(columns.column(j), columns.rows, cells, misid.begin()[j], theta.begin()[j],
                       means.begin() + j * cells.count);
  }
  return means;
}

// A row of kernels and a row of scales, with a column for each column of `means`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_likelihoods(const Rcpp::NumericVector& counts,
                                    const Rcpp::NumericMatrix& means, bool rescale) {
  const auto columns = view(means);
  NumericMatrix result(Rcpp::no_init(2, means.ncol()));
  double* out = result.begin();
  for (std::size_t j = 0; j < columns.cols; ++j) {
    const auto value =
        inference::likelihood(counts_for(counts, means), columns.column(j), columns.rows, rescale);
    out[2 * j] = value.kernel;
    out[2 * j + 1] = value.scale;
  }
  return result;
}

// [[Rcpp::export(rng = false)]]
double cpp_log_likelihood(SEXP counts, SEXP mask, SEXP means, SEXP means_mask, bool rescale) {
  const R_xlen_t length = Rf_xlength(counts);
  return inference::log_likelihood(masked(counts, mask, length), masked(means, means_mask, length),
                                   static_cast<std::size_t>(length), rescale);
}

// [[Rcpp::export(rng = false)]]
double cpp_optimal_theta(SEXP counts, SEXP mask, SEXP means, SEXP means_mask) {
  const R_xlen_t length = Rf_xlength(counts);
  const auto [seen, expected] =
      inference::shared_totals(masked(counts, mask, length), masked(means, means_mask, length),
                               static_cast<std::size_t>(length));
  return seen / expected;
}

// `stack` holds one or more spectra of `length` cells, and keeps its dimensions.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_misidentify(const Rcpp::NumericVector& stack, int length, double misid) {
  NumericVector mixed(Rcpp::no_init(stack.size()));
  for (R_xlen_t first = 0; first + length <= stack.size(); first += length) {
    inference::misidentify(stack.begin() + first, length, misid, mixed.begin() + first);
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

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_residuals(const Rcpp::NumericVector& counts,
                                  const Rcpp::NumericVector& means,
                                  const Rcpp::NumericVector& dispersion, bool anscombe) {
  if (means.size() != counts.size() || dispersion.size() != counts.size()) {
    Rcpp::stop("The fit is damaged.");
  }
  NumericVector result(Rcpp::no_init(counts.size()));
  inference::residuals(counts.begin(), means.begin(), dispersion.begin(),
                       static_cast<std::size_t>(counts.size()), anscombe, result.begin());
  return result;
}

// [[Rcpp::export(rng = false)]]
double cpp_log_factorials(const Rcpp::NumericVector& counts) {
  return inference::log_factorials(counts.begin(), static_cast<std::size_t>(counts.size()));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_score(const Rcpp::NumericVector& counts, const Rcpp::NumericMatrix& means,
                     const Rcpp::NumericMatrix& offsets, bool rescale) {
  const auto score =
      inference::score(counts_for(counts, means), {view(means), view(offsets)}, rescale);
  return Rcpp::List::create(Named("value") = score.value.kernel, Named("scale") = score.value.scale,
                            Named("means") = score.means, Named("slopes") = to_r(score.slopes),
                            Named("gradient") = score.gradient,
                            Named("information") = to_r(score.information));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_excess_information(const Rcpp::NumericVector& counts,
                                           const Rcpp::NumericMatrix& means,
                                           const Rcpp::NumericMatrix& offsets,
                                           const Rcpp::NumericMatrix& pairs) {
  return to_r(inference::excess_information(counts_for(counts, means), {view(means), view(offsets)},
                                            view(pairs)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_scoring_step(const Rcpp::NumericMatrix& information,
                            const std::vector<double>& gradient, const Rcpp::NumericMatrix& normals,
                            const std::vector<double>& slack, double radius, double damping) {
  const auto step =
      inference::scoring_step(view(information), gradient, {view(normals), slack}, radius, damping);
  return Rcpp::List::create(Named("move") = step.move, Named("gain") = step.gain,
                            Named("damping") = step.damping, Named("cut_off") = step.cut_off);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_score_covariance(const Rcpp::NumericMatrix& slopes,
                                         const Rcpp::IntegerVector& position,
                                         const Rcpp::NumericMatrix& replicates) {
  return to_r(demefit::interruptibly([&] {
    return inference::score_covariance(view(slopes), as_cells(position, replicates.nrow()),
                                       view(replicates));
  }));
}

// Matrices that are absent have no columns.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sandwich(const Rcpp::NumericMatrix& basis, const Rcpp::NumericMatrix& observed,
                        const Rcpp::NumericMatrix& variance, const Rcpp::NumericMatrix& inherited) {
  const auto result =
      inference::sandwich(view(basis), view(observed), view(variance), view(inherited));
  return Rcpp::List::create(Named("inverse") = to_r(result.inverse),
                            Named("covariance") = to_r(result.covariance),
                            Named("observed") = result.observed);
}
