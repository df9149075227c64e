// Matrices, objectives and charts as they cross between R and src/core/inference.
#pragma once

#include "core/inference/objective.h"
#include "glue.h"

namespace demefit {

inline inference::View view(const Rcpp::NumericMatrix& x) {
  return {x.begin(), static_cast<std::size_t>(x.nrow()), static_cast<std::size_t>(x.ncol())};
}

// A matrix, or a vector as one column, which R keeps for as long as it is shared. NULL is empty.
inline inference::Shared share(SEXP x) {
  if (Rf_isNull(x) != FALSE) return {};
  const auto kept = std::make_shared<const Rcpp::NumericVector>(x);
  const auto rows = static_cast<std::size_t>(Rf_nrows(x));
  return {{kept->begin(), rows, static_cast<std::size_t>(Rf_ncols(x))}, kept};
}

inline Rcpp::NumericMatrix to_r(const inference::View& x) {
  return {static_cast<int>(x.rows), static_cast<int>(x.cols), x.data};
}

inline Rcpp::NumericMatrix to_r(const inference::Matrix& x) { return to_r(x.view()); }

inline Rcpp::IntegerVector as_positions(const inference::Indices& indices) {
  Rcpp::IntegerVector positions(indices.begin(), indices.end());
  for (int& position : positions) ++position;
  return positions;
}

// The result of on_scale() in R.
inference::Objective as_objective(const Rcpp::List& scaled);

// Charts are as score_at() in R describes them.
inference::Chart as_chart(const Rcpp::List& chart, const inference::Objective& objective);
Rcpp::List chart_to_r(const inference::Chart& chart);

}  // namespace demefit
