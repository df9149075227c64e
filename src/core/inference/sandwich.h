// The variance of the score among replicate spectra, and the sandwich covariance.
#pragma once

#include "core/inference/likelihood.h"
#include "core/inference/matrix.h"

namespace demefit::inference {

// The covariance, about their own mean, of the scores of the columns of `replicates`, which are
// whole spectra. `slopes` has a row for each of `cells`.
Matrix score_covariance(const View& slopes, const Cells& cells, const View& replicates);

struct Sandwich {
  Matrix inverse;         // Of the information.
  Matrix covariance;      // inverse * variance * inverse
  bool observed = false;  // Whether the observed information was fit to use.
};

// Works within the span of `basis`, whose columns have unit expected information and are
// orthogonal under it. The observed information is used if it shows a clear maximum. An empty
// `variance` stands for unlinked sites, where it equals the information. `inherited` is added.
Sandwich sandwich(const View& basis, const View& observed, const View& variance,
                  const View& inherited);

}  // namespace demefit::inference
