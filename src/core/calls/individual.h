// What is seen of one individual, given the ideal gene copies that stand for it.
// vignette("calls") derives this and the rest of this folder.
#pragma once

#include <cstddef>
#include <vector>

#include "core/calls/quality.h"

namespace demefit::calls {

// Called copies of the derived allele, and reads of each allele up to a cap.
struct Seen {
  std::size_t call = 0;
  std::size_t derived_reads = 0;
  std::size_t ancestral_reads = 0;
};

// `chances[u]` is the chance of `seen` when u of the individual's copies are derived.
struct Outcome {
  Seen seen;
  std::vector<double> chances;
};

// All that can be seen of an individual. Its ploidy is one less than the length of `chances`.
using Individual = std::vector<Outcome>;

// How reads became calls.
struct Calling {
  double error;  // the chance that a read shows the other allele
  double assumed_error;
  QualityFilter filter;
};

// An individual whose genotype is the likeliest one given its reads. `depths` has the chances of
// 1, 2, ... reads, and is empty for perfect calls. Reads are counted up to `cap`.
Individual sequenced(std::size_t ploidy, const std::vector<double>& depths, const Calling& calling,
                     std::size_t cap);

// The same, with reads counted only up to the lower caps in `most`.
Individual capped(const Individual& individual, const Seen& most);

// The same, when any two of its copies are one with chance `inbreeding`.
Individual inbred(Individual individual, double inbreeding);

}  // namespace demefit::calls
