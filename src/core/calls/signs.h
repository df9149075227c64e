// What the rare cells of a spectrum show of its past, when it has no record of it.
#pragma once

#include <vector>

#include "core/spectra/transform.h"

namespace demefit::calls {

// An unfolded spectrum, or a folded one with nothing masked beyond the fold.
struct Cells {
  spectra::Shape shape;
  const double* counts;
  const int* mask;
};

// The sites with 1, 2, ... copies of the minor allele in all, up to half of all copies, or NaN
// where a cell is masked. With several populations, `varying` leaves out the sites at which one of
// them is fixed for that allele, since divergence piles those up.
std::vector<double> minor_counts(const Cells& cells, bool varying);

// By how many standard errors the even counts of rare alleles exceed what any history allows, in
// the population where they do so most. Each count's variance is `dispersion` times its mean.
double even_excess(const Cells& cells, double dispersion);

// How much better the rare counts of each population fit a history with inbreeding than any history
// without.
struct InbredFit {
  double gain = 0;    // in chi-squared, summed over the populations
  double misfit = 0;  // the most that is left in one of those that gain
};
InbredFit inbred_fit(const Cells& cells, double dispersion);

}  // namespace demefit::calls
