#include "core/spectra/screen.h"

#include <algorithm>
#include <cstdint>

#include "core/spectra/site_counts.h"

namespace demefit::spectra {
namespace {

std::int64_t row_sum(const CalledSites& counts, const int* matrix, std::size_t site) {
  std::int64_t sum = 0;
  for (std::size_t p = 0; p < counts.populations; ++p) sum += matrix[p * counts.sites + site];
  return sum;
}

// Where a site belongs in a table, if it has so many `copies`.
std::size_t cell_of(const CalledSites& counts, std::size_t site, std::int64_t copies) {
  const int level = counts.level == nullptr ? 1 : counts.level[site];
  if (level < 1 || static_cast<std::size_t>(level) > counts.levels || copies < 0 ||
      copies > most_copies) {
    refuse_counts();
  }
  return static_cast<std::size_t>(copies) * counts.levels + level - 1;
}

void add_to(std::vector<double>& table, std::size_t levels, std::size_t cell, double weight) {
  if (cell >= table.size()) table.resize((cell / levels + 1) * levels);
  table[cell] += weight;
}

}  // namespace

Screened screen(const CalledSites& counts, const AlleleReads& reads, Rule rule, Rule stricter,
                int* derived, int* called) {
  Screened found;
  for (std::size_t site = 0; site < counts.sites; ++site) {
    const std::int64_t copies = row_sum(counts, counts.called, site);
    const std::int64_t carried = row_sum(counts, counts.derived, site);
    if (carried < 0 || carried > copies) refuse_counts();
    const std::int64_t minor_reads = reads.derived == nullptr
                                         ? 0
                                         : std::min(row_sum(counts, reads.derived, site),
                                                    row_sum(counts, reads.ancestral, site));
    const auto passes = [&](Rule least) {
      return static_cast<int>(std::min(carried, copies - carried) >= least.copies) &
             static_cast<int>(minor_reads >= least.reads);
    };
    const int passed = passes(rule);
    const std::size_t cell = cell_of(counts, site, copies);
    add_to(found.sites, counts.levels, cell, 1);
    add_to(found.passed, counts.levels, cell, passed);
    found.passed_stricter += passes(stricter);
    for (std::size_t at = site; at < counts.sites * counts.populations; at += counts.sites) {
      derived[at] = passed * counts.derived[at];
      called[at] = passed * counts.called[at];
    }
  }
  return found;
}

std::vector<std::vector<double>> called_tables(const CalledSites& counts,
                                               const std::vector<int>& sizes,
                                               const std::vector<double>& weights) {
  std::vector<std::vector<double>> tables(counts.populations);
  for (std::size_t site = 0; site < counts.sites; ++site) {
    const auto called = [&](std::size_t p) { return counts.called[p * counts.sites + site]; };
    bool enough = true;
    for (std::size_t p = 0; p < counts.populations; ++p) enough &= called(p) >= sizes[p];
    if (!enough) continue;
    const double weight =
        weights.empty() ? 1
                        : weights.at(cell_of(counts, site, row_sum(counts, counts.called, site)));
    for (std::size_t p = 0; p < counts.populations; ++p) {
      add_to(tables[p], counts.levels, cell_of(counts, site, called(p)), weight);
    }
  }
  return tables;
}

}  // namespace demefit::spectra
