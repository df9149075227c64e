#include <cstddef>
#include <utility>
#include <vector>

#include "core/calls/observer.h"
#include "core/calls/signs.h"
#include "glue.h"

using demefit::require;
using demefit::calls::Cells;
using demefit::calls::Observer;

namespace {

using Numbers = std::vector<double>;

// `design` is from calls_design(), which has checked its values.
Observer* new_observer(const Rcpp::List& design) {
  const auto whole = [](SEXP x) { return static_cast<std::size_t>(Rcpp::as<int>(x)); };
  std::vector<demefit::calls::Population> populations;
  for (const Rcpp::List axis : Rcpp::as<Rcpp::List>(design["axes"])) {
    populations.push_back({whole(axis["ploidy"]), whole(axis["ideal"]), whole(axis["size"]),
                           Rcpp::as<Numbers>(axis["called"]), Rcpp::as<Numbers>(axis["depths"])});
  }
  return new Observer(std::move(populations),
                      {whole(design["least_count"]), whole(design["least_reads"])},
                      {design["error"], design["assumed_error"]});
}

Cells as_cells(const Rcpp::NumericVector& counts, const Rcpp::LogicalVector& mask) {
  const auto shape = Rcpp::as<std::vector<int>>(counts.attr("dim"));
  require(mask.size() == counts.size());
  return {{shape.begin(), shape.end()}, counts.begin(), mask.begin()};
}

}  // namespace

// `inbreeding` has a row for each population, and a column for each of `values`. The environment
// `cache` keeps the matrices between calls; they are built again after it has been saved or sent.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_observe_calls(const Rcpp::NumericMatrix& values,
                                      const Rcpp::NumericMatrix& inbreeding,
                                      const Rcpp::List& design, const Rcpp::Environment& cache) {
  SEXP kept = cache.get("observer");
  if (TYPEOF(kept) != EXTPTRSXP || R_ExternalPtrAddr(kept) == nullptr) {
    cache.assign("observer", Rcpp::XPtr<Observer>(new_observer(design)));
  }
  Observer& observer = *Rcpp::XPtr<Observer>(cache.get("observer"));
  require(static_cast<std::size_t>(values.nrow()) == observer.ideal_cells() &&
          inbreeding.ncol() == values.ncol() && inbreeding.nrow() == Rf_length(design["axes"]));
  Rcpp::NumericMatrix observed(
      Rcpp::no_init(static_cast<int>(observer.observed_cells()), values.ncol()));
  demefit::interruptibly([&] {
    observer.observe(values.ncol(), values.begin(), inbreeding.begin(), observed.begin());
  });
  return observed;
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_minor_counts(const Rcpp::NumericVector& counts,
                                     const Rcpp::LogicalVector& mask, bool varying) {
  return demefit::calls::minor_counts(as_cells(counts, mask), varying);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_inbred_fit(const Rcpp::NumericVector& counts, const Rcpp::LogicalVector& mask,
                          double dispersion) {
  const auto [gain, misfit] = demefit::calls::inbred_fit(as_cells(counts, mask), dispersion);
  return Rcpp::List::create(Rcpp::Named("gain") = gain, Rcpp::Named("misfit") = misfit);
}

// [[Rcpp::export(rng = false)]]
double cpp_even_excess(const Rcpp::NumericVector& counts, const Rcpp::LogicalVector& mask,
                       double dispersion) {
  return demefit::calls::even_excess(as_cells(counts, mask), dispersion);
}
