#include <cstddef>
#include <utility>
#include <vector>

#include "core/calls/observer.h"
#include "core/calls/prior.h"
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
  const demefit::calls::Support rule{whole(design["least_count"]), whole(design["least_reads"])};
  const demefit::calls::Calling calling{
      design["error"], design["assumed_error"],
      demefit::calls::QualityFilter({design["least_depth"], design["least_balance"]})};
  const Rcpp::NumericVector shares = design["shares"];
  std::vector<demefit::calls::SiteClass> classes;
  for (int i = 0; i < shares.size(); ++i) {
    std::vector<demefit::calls::Population> populations;
    for (const Rcpp::List axis : Rcpp::as<Rcpp::List>(design["axes"])) {
      const auto column = [&](const char* name) {
        const Rcpp::NumericMatrix matrix = axis[name];
        require(i < matrix.ncol());
        return Numbers(matrix.column(i).begin(), matrix.column(i).end());
      };
      populations.push_back({whole(axis["ploidy"]), whole(axis["ideal"]), whole(axis["size"]),
                             column("called"), column("depths")});
    }
    classes.push_back({shares[i], std::move(populations)});
  }
  return new Observer(std::move(classes), rule, calling);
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
double cpp_assumed_error() { return demefit::calls::assumed_error; }

// The share that a QualityFilter keeps of the calls with `first` and `second` reads of the alleles.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_kept_shares(const std::vector<int>& first, const std::vector<int>& second,
                                    int least_depth, double least_balance = 0) {
  require(first.size() == second.size() && least_depth >= 0);
  const demefit::calls::QualityFilter filter({least_depth, least_balance});
  Numbers shares(first.size());
  for (std::size_t i = 0; i < shares.size(); ++i) {
    require(first[i] >= 0 && second[i] >= 0);
    shares[i] = filter.kept(first[i], second[i]);
  }
  return shares;
}

// flatten_prior() at each SNP. `counts` has matrices of `alt`, `called` and `heterozygotes`, with a
// column for each population and a last one for all samples. `depths` has a matrix for each
// population, whose column for a SNP is its `level`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_flatten_prior(const Rcpp::List& counts, const Rcpp::IntegerVector& level,
                             const Rcpp::IntegerVector& seed, const Rcpp::List& depths,
                             const std::vector<double>& inbreeding) {
  Rcpp::IntegerMatrix alt = Rcpp::clone(Rcpp::as<Rcpp::IntegerMatrix>(counts["alt"]));
  Rcpp::IntegerMatrix mixed = Rcpp::clone(Rcpp::as<Rcpp::IntegerMatrix>(counts["heterozygotes"]));
  const Rcpp::IntegerMatrix called = counts["called"];
  const int last = alt.ncol() - 1;
  require(last > 0 && depths.size() == last && inbreeding.size() + 1 == 1U * alt.ncol() &&
          mixed.size() == alt.size() && called.size() == alt.size() && level.size() == alt.nrow() &&
          seed.size() == alt.nrow());
  const int levels = Rf_ncols(depths[0]);
  std::vector<demefit::calls::ShallowCalls> shallow;
  for (int i = 0; i < levels * last; ++i) {
    const Rcpp::NumericMatrix own = depths[i % last];
    require(own.ncol() == levels);
    shallow.emplace_back(&own(0, i / last), own.nrow(), inbreeding[i % last]);
  }
  std::vector<demefit::calls::DiploidCounts> site(last);
  for (int i = 0; i < alt.nrow(); ++i) {
    if (level[i] < 1 || level[i] > levels) continue;
    for (int p = 0; p < last; ++p) site[p] = {alt(i, p), called(i, p), mixed(i, p)};
    demefit::calls::DiploidCounts all{alt(i, last), called(i, last), mixed(i, last)};
    demefit::calls::flatten_prior(&shallow[(level[i] - 1) * site.size()], seed[i], site, all);
    for (int p = 0; p <= last; ++p) {
      alt(i, p) = (p < last ? site[p] : all).alt;
      mixed(i, p) = (p < last ? site[p] : all).heterozygotes;
    }
  }
  return Rcpp::List::create(Rcpp::Named("alt") = alt, Rcpp::Named("called") = called,
                            Rcpp::Named("heterozygotes") = mixed);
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
