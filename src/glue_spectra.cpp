#include "core/spectra/transform.h"
#include "glue.h"

using demefit::spectra::cell_count;
using demefit::spectra::Shape;

namespace {

Shape as_shape(const Rcpp::IntegerVector& extents) { return {extents.begin(), extents.end()}; }

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_derived_totals(const Rcpp::IntegerVector& shape) {
  Rcpp::IntegerVector totals(Rcpp::no_init(static_cast<R_xlen_t>(cell_count(as_shape(shape)))));
  demefit::spectra::derived_totals(as_shape(shape), totals.begin());
  return totals;
}

// `cells` holds one spectrum or a stack of them, and keeps its dimensions.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_fold_cells(const Rcpp::NumericVector& cells,
                                   const Rcpp::IntegerVector& shape) {
  Rcpp::NumericVector folded(Rcpp::no_init(cells.size()));
  const std::size_t stacked = cells.size() / cell_count(as_shape(shape));
  demefit::spectra::fold(as_shape(shape), stacked, cells.begin(), folded.begin());
  folded.attr("dim") = cells.attr("dim");
  return folded;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_project_cells(const Rcpp::NumericVector& cells,
                                      const Rcpp::IntegerVector& from,
                                      const Rcpp::IntegerVector& to) {
  const std::size_t stacked = cells.size() / cell_count(as_shape(from));
  Rcpp::NumericVector projected(
      Rcpp::no_init(static_cast<R_xlen_t>(stacked * cell_count(as_shape(to)))));
  demefit::interruptibly([&] {
    demefit::spectra::project(as_shape(from), as_shape(to), stacked, cells.begin(),
                              projected.begin());
  });
  return projected;
}
