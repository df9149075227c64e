#include <algorithm>
#include <cstring>
#include <functional>
#include <limits>

#include "core/spectra/blocks.h"
#include "core/spectra/linkage.h"
#include "core/spectra/screen.h"
#include "core/spectra/site_counts.h"
#include "core/spectra/statistics.h"
#include "core/spectra/transform.h"
#include "glue.h"

using demefit::require;
using demefit::spectra::cell_count;
using demefit::spectra::Shape;
using demefit::spectra::SiteCounts;

namespace {

Shape as_shape(const Rcpp::IntegerVector& extents, int least = 1) {
  double cells = 1;
  for (const int extent : extents) {
    require(extent >= least);
    cells *= extent;
  }
  require(extents.size() > 0 && cells <= static_cast<double>(R_XLEN_T_MAX));
  return {extents.begin(), extents.end()};
}

Shape shape_of(SEXP array) {
  SEXP extents = Rf_getAttrib(array, R_DimSymbol);
  require(TYPEOF(extents) == INTSXP);
  return as_shape(extents);
}

// How many spectra of `shape` there are in `cells`.
std::size_t stacked_in(const Rcpp::NumericVector& cells, const Shape& shape) {
  require(cells.size() % cell_count(shape) == 0);
  return cells.size() / cell_count(shape);
}

void check_calls(const Rcpp::IntegerMatrix& derived, const Rcpp::IntegerMatrix& called) {
  require(derived.size() > 0 && derived.nrow() == called.nrow() && derived.ncol() == called.ncol());
}

SiteCounts site_counts(const Rcpp::IntegerMatrix& derived, const Rcpp::IntegerMatrix& called) {
  check_calls(derived, called);
  return {derived.begin(), called.begin(), static_cast<std::size_t>(derived.nrow()),
          static_cast<std::size_t>(derived.ncol())};
}

// `level` is empty if there is only one.
demefit::spectra::CalledSites called_sites(const Rcpp::IntegerMatrix& derived,
                                           const Rcpp::IntegerMatrix& called,
                                           const Rcpp::IntegerVector& level, int levels) {
  check_calls(derived, called);
  require(levels > 0 && (level.size() == 0 || level.size() == derived.nrow()));
  return {derived.begin(),
          called.begin(),
          level.size() == 0 ? nullptr : level.begin(),
          static_cast<std::size_t>(derived.nrow()),
          static_cast<std::size_t>(derived.ncol()),
          static_cast<std::size_t>(levels)};
}

Rcpp::NumericMatrix level_table(const std::vector<double>& table, int levels) {
  return {levels, static_cast<int>(table.size() / levels), table.begin()};
}

SEXP field(SEXP list, const char* name) {
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t i = 0; i < Rf_xlength(names); ++i) {
    if (std::strcmp(CHAR(STRING_ELT(names, i)), name) == 0) return VECTOR_ELT(list, i);
  }
  return R_NilValue;
}

bool is_numeric(SEXP x) { return (TYPEOF(x) == REALSXP || TYPEOF(x) == INTSXP) && !Rf_isObject(x); }

bool are_names(SEXP x, R_xlen_t count) {
  if (TYPEOF(x) != STRSXP || Rf_xlength(x) != count) return false;
  return std::find(STRING_PTR_RO(x), STRING_PTR_RO(x) + count, NA_STRING) ==
         STRING_PTR_RO(x) + count;
}

// What is wrong with the layout of a spectrum, or "". It does not read the cells.
const char* sfs_fault(SEXP x) {
  if (TYPEOF(x) != VECSXP) return "it is not a list";
  SEXP counts = field(x, "counts");
  SEXP shape = Rf_getAttrib(counts, R_DimSymbol);
  if (!is_numeric(counts) || TYPEOF(shape) != INTSXP ||
      *std::min_element(INTEGER(shape), INTEGER(shape) + Rf_xlength(shape)) < 2) {
    return "its counts are not a numeric array with an axis for each population";
  }
  SEXP mask = field(x, "mask");
  SEXP mask_shape = Rf_getAttrib(mask, R_DimSymbol);
  if (TYPEOF(mask) != LGLSXP || Rf_xlength(mask_shape) != Rf_xlength(shape) ||
      !std::equal(INTEGER(shape), INTEGER(shape) + Rf_xlength(shape), INTEGER(mask_shape))) {
    return "its mask is not a logical array shaped like its counts";
  }
  SEXP folded = field(x, "folded");
  if (TYPEOF(folded) != LGLSXP || Rf_xlength(folded) != 1 || LOGICAL(folded)[0] == NA_LOGICAL) {
    return "it does not say whether it is folded";
  }
  SEXP populations = field(x, "populations");
  if (populations != R_NilValue && !are_names(populations, Rf_xlength(shape))) {
    return "it does not have one name for each population";
  }
  SEXP length = field(x, "sequence_length");
  if (length != R_NilValue &&
      !(is_numeric(length) && Rf_xlength(length) == 1 && Rf_asReal(length) > 0)) {
    return "its sequence length is not a positive number";
  }
  SEXP blocks = field(x, "blocks");
  if (blocks != R_NilValue && !(is_numeric(blocks) && Rf_isMatrix(blocks) &&
                                Rf_nrows(blocks) == Rf_xlength(counts) && Rf_ncols(blocks) > 0)) {
    return "its blocks are not a numeric matrix with a row for each cell";
  }
  return "";
}

}  // namespace

// [[Rcpp::export(rng = false)]]
std::string cpp_sfs_fault(SEXP x) { return sfs_fault(x); }

// Whether `x` is a whole spectrum in the format `version`, as nearly all are.
// [[Rcpp::export(rng = false)]]
bool cpp_is_current_sfs(SEXP x, int version) {
  if (!Rf_inherits(x, "demefit_sfs") || *sfs_fault(x) != 0) return false;
  SEXP stored = field(x, "format_version");
  return TYPEOF(stored) == INTSXP && Rf_xlength(stored) == 1 && INTEGER(stored)[0] == version;
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_derived_totals(const Rcpp::IntegerVector& shape) {
  Rcpp::IntegerVector totals(Rcpp::no_init(static_cast<R_xlen_t>(cell_count(as_shape(shape)))));
  demefit::spectra::derived_totals(as_shape(shape), totals.begin());
  return totals;
}

// Folding is `shares * (x + rev(x))`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_fold_shares(const Rcpp::IntegerVector& shape) {
  Rcpp::NumericVector shares(Rcpp::no_init(static_cast<R_xlen_t>(cell_count(as_shape(shape)))));
  demefit::spectra::fold_shares(as_shape(shape), shares.begin());
  return shares;
}

// `cells` holds one spectrum or a stack of them, and keeps its dimensions.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_fold_cells(const Rcpp::NumericVector& cells,
                                   const Rcpp::IntegerVector& shape) {
  Rcpp::NumericVector folded(Rcpp::no_init(cells.size()));
  const std::size_t stacked = stacked_in(cells, as_shape(shape));
  demefit::spectra::fold(as_shape(shape), stacked, cells.begin(), folded.begin());
  folded.attr("dim") = cells.attr("dim");
  return folded;
}

// [[Rcpp::export(rng = false)]]
Rcpp::LogicalVector cpp_fold_mask(const Rcpp::LogicalVector& mask) {
  Rcpp::LogicalVector folded(Rcpp::no_init(mask.size()));
  demefit::spectra::fold_mask(shape_of(mask), mask.begin(), folded.begin());
  folded.attr("dim") = mask.attr("dim");
  return folded;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_survey_cells(const Rcpp::NumericVector& cells, const Rcpp::LogicalVector& mask) {
  require(cells.size() == mask.size());
  const auto found = demefit::spectra::survey(shape_of(cells), cells.begin(), mask.begin());
  return Rcpp::List::create(Rcpp::Named("total") = found.total,
                            Rcpp::Named("beyond_fold") = found.beyond_fold,
                            Rcpp::Named("has_unusable") = found.has_unusable);
}

// An array of `shape` for each column of `weights`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_weighted_blocks(const Rcpp::NumericMatrix& blocks,
                               const Rcpp::NumericMatrix& weights,
                               const Rcpp::IntegerVector& shape) {
  require(stacked_in(blocks, as_shape(shape)) == static_cast<std::size_t>(blocks.ncol()) &&
          blocks.size() > 0 && weights.nrow() == blocks.ncol());
  Rcpp::List arrays(weights.ncol());
  std::vector<double*> sums;
  for (auto&& array : arrays) {
    Rcpp::NumericVector cells(Rcpp::no_init(blocks.nrow()));
    cells.attr("dim") = shape;
    sums.push_back(cells.begin());
    array = cells;
  }
  demefit::interruptibly([&] {
    demefit::spectra::weighted_sums(blocks.nrow(), blocks.ncol(), blocks.begin(), weights.begin(),
                                    sums);
  });
  return arrays;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_project_cells(const Rcpp::NumericVector& cells,
                                      const Rcpp::IntegerVector& from,
                                      const Rcpp::IntegerVector& to) {
  require(std::equal(to.begin(), to.end(), from.begin(), from.end(), std::less_equal<>()));
  const std::size_t stacked = stacked_in(cells, as_shape(from));
  Rcpp::NumericVector projected(
      Rcpp::no_init(static_cast<R_xlen_t>(stacked * cell_count(as_shape(to)))));
  demefit::interruptibly([&] {
    demefit::spectra::project(as_shape(from), as_shape(to), stacked, cells.begin(),
                              projected.begin());
  });
  return projected;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sfs_statistics(const Rcpp::NumericVector& cells, const Rcpp::IntegerVector& shape,
                              const std::vector<std::string>& labels) {
  require(stacked_in(cells, as_shape(shape, 2)) == 1 &&
          labels.size() == static_cast<std::size_t>(shape.size()));
  const auto rows = demefit::interruptibly(
      [&] { return demefit::spectra::summarise(as_shape(shape), cells.begin()); });
  using demefit::spectra::Summary;
  const auto column = [&](double Summary::*field) {
    return Rcpp::NumericVector(Rcpp::NumericVector::import_transform(
        rows.begin(), rows.end(),
        [&](const Summary& row) { return std::isnan(row.*field) ? NA_REAL : row.*field; }));
  };
  Rcpp::CharacterVector names(rows.size());
  for (R_xlen_t i = 0; i < names.size(); ++i) {
    std::string name;
    for (const std::size_t p : rows[i].populations) name += (name.empty() ? "" : ", ") + labels[p];
    names[i] = Rcpp::String(name, CE_UTF8);
  }
  return Rcpp::List::create(Rcpp::Named("population") = names,
                            Rcpp::Named("segregating_sites") = column(&Summary::segregating_sites),
                            Rcpp::Named("pi") = column(&Summary::pi),
                            Rcpp::Named("watterson_theta") = column(&Summary::watterson_theta),
                            Rcpp::Named("tajima_d") = column(&Summary::tajima_d),
                            Rcpp::Named("fst") = column(&Summary::fst));
}

// For each population: the sites, and the variable sites, at sample sizes 0, 1, ...
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_projection_yields(const Rcpp::IntegerMatrix& derived,
                                 const Rcpp::IntegerMatrix& called) {
  return demefit::interruptibly([&] {
    const SiteCounts counts = site_counts(derived, called);
    Rcpp::List yields(derived.ncol());
    for (int p = 0; p < derived.ncol(); ++p) {
      const auto yield = counts.yield(p);
      yields[p] = Rcpp::List::create(Rcpp::Named("sites") = yield.sites,
                                     Rcpp::Named("variable") = yield.variable);
    }
    return yields;
  });
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_best_sample_sizes(const Rcpp::IntegerMatrix& derived,
                                          const Rcpp::IntegerMatrix& called,
                                          const Rcpp::IntegerVector& largest) {
  require(largest.size() == derived.ncol());
  const auto sizes = demefit::interruptibly(
      [&] { return site_counts(derived, called).best_sizes(as_shape(largest)); });
  return {sizes.begin(), sizes.end()};
}

// Screened, with the counts that pass. `rule` and `stricter` are the least copies and reads. The
// reads of each allele may be empty if they ask for none.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_screen_sites(const Rcpp::IntegerMatrix& derived, const Rcpp::IntegerMatrix& called,
                            const Rcpp::IntegerVector& level, int levels,
                            const Rcpp::IntegerVector& derived_reads,
                            const Rcpp::IntegerVector& ancestral_reads,
                            const std::vector<int>& rule, const std::vector<int>& stricter) {
  const auto counts = called_sites(derived, called, level, levels);
  demefit::spectra::AlleleReads reads{};
  if (rule.at(1) > 0) {
    require(derived_reads.size() == derived.size() && ancestral_reads.size() == derived.size());
    reads = {derived_reads.begin(), ancestral_reads.begin()};
  }
  Rcpp::IntegerMatrix kept_derived = Rcpp::no_init_matrix(derived.nrow(), derived.ncol());
  Rcpp::IntegerMatrix kept_called = Rcpp::no_init_matrix(derived.nrow(), derived.ncol());
  const auto found =
      demefit::spectra::screen(counts, reads, {rule[0], rule[1]}, {stricter.at(0), stricter.at(1)},
                               kept_derived.begin(), kept_called.begin());
  return Rcpp::List::create(Rcpp::Named("derived") = kept_derived,
                            Rcpp::Named("called") = kept_called,
                            Rcpp::Named("sites") = level_table(found.sites, levels),
                            Rcpp::Named("passed") = level_table(found.passed, levels),
                            Rcpp::Named("passed_stricter") = found.passed_stricter);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_called_tables(const Rcpp::IntegerMatrix& derived, const Rcpp::IntegerMatrix& called,
                             const Rcpp::IntegerVector& level, int levels,
                             const std::vector<int>& sizes, const std::vector<double>& weights) {
  const auto counts = called_sites(derived, called, level, levels);
  require(sizes.size() == counts.populations);
  const auto tables = demefit::spectra::called_tables(counts, sizes, weights);
  Rcpp::List result(tables.size());
  for (R_xlen_t p = 0; p < result.size(); ++p) result[p] = level_table(tables[p], levels);
  return result;
}

// `contigs` count from 0. What is not known is empty.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_assign_blocks(std::vector<int> contigs, std::vector<double> positions,
                             std::vector<double> offsets, std::vector<double> lengths, int wanted,
                             int most) {
  require(wanted >= 0 && most >= 0);
  const auto blocks = demefit::spectra::assign_blocks(
      {std::move(contigs), std::move(positions), std::move(offsets), std::move(lengths)}, wanted,
      most);
  return Rcpp::List::create(Rcpp::Named("of_site") = blocks.of_site,
                            Rcpp::Named("count") = static_cast<int>(blocks.count),
                            Rcpp::Named("length") = blocks.length);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_project_sites(const Rcpp::IntegerMatrix& derived, const Rcpp::IntegerMatrix& called,
                             const Rcpp::IntegerVector& shape, const Rcpp::IntegerVector& blocks,
                             int block_count) {
  require(blocks.size() == derived.nrow() && std::is_sorted(blocks.begin(), blocks.end()) &&
          shape.size() == derived.ncol() && block_count > 0 &&
          cell_count(as_shape(shape)) <= std::numeric_limits<int>::max());
  Rcpp::NumericMatrix stack(static_cast<int>(cell_count(as_shape(shape))), block_count);
  const std::size_t used = demefit::interruptibly([&] {
    return site_counts(derived, called)
        .project(as_shape(shape), blocks.begin(), block_count, stack.begin());
  });
  return Rcpp::List::create(Rcpp::Named("stack") = stack,
                            Rcpp::Named("used") = static_cast<double>(used));
}

// [[Rcpp::export(rng = false)]]
double cpp_linkage_reach(const Rcpp::IntegerVector& contigs, const Rcpp::NumericVector& positions,
                         const Rcpp::IntegerVector& blocks, const Rcpp::IntegerMatrix& derived,
                         const Rcpp::IntegerMatrix& called) {
  check_calls(derived, called);
  const R_xlen_t sites = derived.nrow();
  require(contigs.size() == sites && positions.size() == sites && blocks.size() == sites);
  return demefit::spectra::linkage_reach(
      {contigs.begin(), positions.begin(), blocks.begin(), derived.begin(), called.begin(),
       static_cast<std::size_t>(sites), static_cast<std::size_t>(derived.ncol())});
}
