// The Poisson likelihood of a spectrum, and its derivatives from differences between spectra.
#pragma once

#include <cstddef>
#include <utility>

#include "core/inference/matrix.h"

namespace demefit::inference {

// The cells that enter a likelihood, as positions from 1 in the whole spectrum. `share` is null
// for unfolded data. For folded data it is each cell's part of its own and its mirror's sum.
struct Cells {
  const int* position;
  const double* share;
  std::size_t count;
};

// Writes theta times what the data would show of `spectrum` in `cells`, when the ancestral allele
// is mistaken at a fraction `misid` of sites.
void observe(const double* spectrum, std::size_t length, const Cells& cells, double misid,
             double theta, double* means);

struct Likelihood {
  double kernel;  // The log-likelihood without its factorials; -Inf for means that are NaN.
  double scale;   // What the means were multiplied by.
};

// With `rescale`, the means are first multiplied by the theta that fits best.
Likelihood likelihood(const double* counts, const double* means, std::size_t cells, bool rescale);

// A spectrum with its mask, in which anything but 0 hides a cell.
struct Masked {
  const double* cells;
  const int* mask;
};

// The two totals over the cells that neither spectrum hides.
std::pair<double, double> shared_totals(Masked counts, Masked means, std::size_t length);

// The whole log-likelihood over those cells.
double log_likelihood(Masked counts, Masked means, std::size_t length, bool rescale);

// (1 - misid) * spectrum + misid * its mirror.
void misidentify(const double* spectrum, std::size_t length, double misid, double* mixed);

// Pearson's or Anscombe's residuals, divided by the root of each cell's `dispersion`.
void residuals(const double* counts, const double* means, const double* dispersion,
               std::size_t cells, bool anscombe, double* result);

// The sum of log Gamma(count + 1).
double log_factorials(const double* counts, std::size_t cells);

// The columns of `means` are a centre, then a move of offsets(j, 0) in each parameter j, and then,
// if `offsets` has a second column, a move of offsets(j, 1) in each.
struct Stencil {
  View means;
  View offsets;
};

struct Score {
  Likelihood value{};
  Vector means;        // At the centre, rescaled.
  Matrix slopes;       // d log(mean) / d parameter, for each cell.
  Vector gradient;     // Of the log-likelihood.
  Matrix information;  // Expected.
};

// With `rescale`, theta follows the parameters, so these belong to the profile likelihood.
// A parameter whose moves are NaN gets slopes of zero.
Score score(const double* counts, const Stencil& stencil, bool rescale);

// The observed information less the expected one. The stencil has two moves for each parameter,
// and `pairs` a column for each i < j, j varying slowest, with the first moves of both.
Matrix excess_information(const double* counts, const Stencil& stencil, const View& pairs);

}  // namespace demefit::inference
