// The passes over every SNP that a spectrum of flawed calls needs. All else about a SNP's chance of
// being kept depends only on its level of depth and its called copies, so it is done on tables.
#pragma once

#include <cstddef>
#include <vector>

namespace demefit::spectra {

// The matrices have a row for each site and a column for each population, stored by column.
struct CalledSites {
  const int* derived;
  const int* called;
  const int* level;  // of depth, from 1; null if there is only one
  std::size_t sites;
  std::size_t populations;
  std::size_t levels;
};

// Like the counts, or null if a Rule asks for no reads.
struct AlleleReads {
  const int* derived;
  const int* ancestral;
};

// The least copies and reads that a site must have of each allele, over all populations.
struct Rule {
  int copies;
  int reads;
};

// The tables have a row for each level, and a column for each number of called copies from 0.
struct Screened {
  std::vector<double> sites;
  std::vector<double> passed;
  double passed_stricter = 0;
};

// Writes the counts again, with no calls at the sites that fail the `rule`.
Screened screen(const CalledSites& counts, const AlleleReads& reads, Rule rule, Rule stricter,
                int* derived, int* called);

// For each population, a table of the sites that have `sizes` called copies in all of them, by
// level and by its own called copies. Each site has its weight in a table like those of Screened,
// or 1 if `weights` is empty.
std::vector<std::vector<double>> called_tables(const CalledSites& counts,
                                               const std::vector<int>& sizes,
                                               const std::vector<double>& weights);

}  // namespace demefit::spectra
