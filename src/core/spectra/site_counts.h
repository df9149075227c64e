// From allele counts with missing calls to a spectrum.
#pragma once

#include <cstddef>
#include <vector>

#include "core/spectra/transform.h"

namespace demefit::spectra {

// Tables have an entry for each number of copies up to this.
constexpr int most_copies = 1 << 24;

// Throws, for counts that no reader gives.
[[noreturn]] void refuse_counts();

// For the sample sizes 0, 1, ... of one population: the sites with enough calls, and how many of
// them are expected to be variable in the subsample.
struct Yield {
  std::vector<double> sites;
  std::vector<double> variable;
};

class SiteCounts {
 public:
  // Both matrices have a row for each site and a column for each population, stored by column.
  SiteCounts(const int* derived, const int* called, std::size_t sites, std::size_t populations);

  // What `population` yields when it is taken alone.
  [[nodiscard]] Yield yield(std::size_t population) const;

  // The sample sizes, at most `largest`, that keep the most variable sites in the joint spectrum:
  // a local maximum, found one population at a time.
  [[nodiscard]] std::vector<std::size_t> best_sizes(const std::vector<std::size_t>& largest) const;

  // Adds each site with enough calls to the spectrum of its block, in a stack of `block_count`
  // that starts at zero. Sites are sorted by `blocks`. Returns how many were added.
  std::size_t project(const Shape& shape, const int* blocks, std::size_t block_count,
                      double* stack) const;

 private:
  struct Pattern {
    std::size_t derived;
    std::size_t called;
  };
  // One population's distinct counts, which are few, and which of them each site has.
  struct Column {
    std::vector<Pattern> patterns;
    std::vector<int> of_site;
  };
  // A weight of sites, and the parts of it with no derived copy and with no ancestral one.
  struct Weight {
    double all;
    double ancestral;
    double derived;
  };

  static Yield yield_of(const Column& column, const std::vector<Weight>& weights);
  [[nodiscard]] Yield joint_yield(std::size_t population,
                                  const std::vector<std::size_t>& sizes) const;

  std::size_t sites_;
  std::vector<Column> columns_;
};

}  // namespace demefit::spectra
