// The matrices that take one population's ideal sample to its called and projected one.
#pragma once

#include <cstddef>
#include <tuple>
#include <vector>

#include "core/calls/individual.h"
#include "core/calls/table.h"

namespace demefit::calls {

struct Population {
  std::size_t ploidy;
  std::size_t ideal;           // gene copies in the ideal spectrum
  std::size_t size;            // and in the observed one
  std::vector<double> called;  // the chances of 0, 1, ... called individuals at a site
  std::vector<double> depths;  // the chances of 1, 2, ... reads; empty for perfect calls

  // The weights that its matrices may leave out. Reads give them long tails, which halve their
  // speed, and depths are never known so exactly.
  [[nodiscard]] double negligible() const { return depths.empty() ? 1e-15 : 1e-10; }
};

// Called copies and reads of one allele. As a rule, it is the least that a site must have of both.
struct Support {
  std::size_t calls = 0;
  std::size_t reads = 0;

  [[nodiscard]] bool meets(const Support& rule) const {
    return calls >= rule.calls && reads >= rule.reads;
  }
};

// The support for each allele, counted no further than the rule asks.
struct Tally {
  Support derived;
  Support ancestral;

  [[nodiscard]] auto key() const {
    return std::tie(derived.calls, derived.reads, ancestral.calls, ancestral.reads);
  }
  bool operator<(const Tally& other) const { return key() < other.key(); }
};

// The sites at which the derived allele fails the rule, or with `both`, at which both alleles do.
struct Loss {
  Support rule;
  bool both;

  [[nodiscard]] Tally sum(const Tally& a, const Tally& b) const;
  [[nodiscard]] bool holds(const Tally& tally) const {
    return !tally.derived.meets(rule) && !(both && tally.ancestral.meets(rule));
  }
};

// A row for each observed count, up to the last that is not empty, and a column for each ideal one.
using Matrix = std::vector<Band>;

void add_matrix(Matrix& sum, const Matrix& matrix, double factor);

// The matrix for the sites to whose tally this population adds `tally`.
struct Part {
  Tally tally;
  Matrix matrix;
};

// For all sites. It needs only `size` ideal copies, unless the individuals are polyploid.
Matrix whole_matrix(const Population& population, const Individual& individual);

// For the sites that this population does not save from `loss`.
std::vector<Part> lost_parts(const Population& population, const Individual& individual,
                             const Loss& loss);

}  // namespace demefit::calls
