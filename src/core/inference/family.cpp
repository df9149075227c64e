#include "core/inference/family.h"

#include <limits>

#include "core/inference/algebra.h"

namespace demefit::inference {

namespace {

Likelihood normal_likelihood(const Term& term, const double* means, bool rescale) {
  const auto seen = as_eigen(term.observed).col(0).array();
  const auto mean = as_eigen(View{means, term.rows(), 1}).col(0).array();
  const auto variance = as_eigen(term.fixed_variance).col(0).array();
  const double scale =
      rescale ? (seen * mean / variance).sum() / (mean * mean / variance).sum() : 1;
  const double squares = ((seen - scale * mean).square() / variance).sum();
  return {std::isnan(squares) ? -std::numeric_limits<double>::infinity() : -squares / 2, scale};
}

}  // namespace

Likelihood Term::value(const double* means, bool rescale) const {
  Likelihood result = is_normal() ? normal_likelihood(*this, means, rescale)
                                  : likelihood(observed.data, means, rows(), rescale);
  result.kernel += constant;
  return result;
}

}  // namespace demefit::inference
