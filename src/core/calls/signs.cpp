#include "core/calls/signs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>

#include "core/calls/rare_sites.h"

namespace demefit::calls {
namespace {

// Tests read this many counts in a row.
constexpr std::size_t span = 7;
using Counts = std::array<double, span>;

// The relative error that a count is allowed however large it is, for slight flaws are everywhere.
constexpr double slack = 0.005;

// Whatever the history, a sample of n copies is binomial given the allele's frequency x. So
// m(j) = count(j) / C(n, j) are moments of the odds s = x / (1 - x), and for any polynomial q the
// sum of m(first + i) times the coefficients of q(s)^2 is at least 0. Those coefficients alternate
// if q has positive roots. This finds the q of degree 1 to 3 that takes the sum furthest below 0.
class Zigzag {
 public:
  Zigzag(const Counts& counts, std::size_t first, std::size_t length, std::size_t copies,
         double dispersion)
      : length_(length) {
    double scale = 1;
    for (std::size_t i = 0; i < length; ++i) {
      const std::size_t j = first + i;
      moments_[i] = counts[i] * scale;
      // A count beyond the middle repeats one before it.
      const double repeats = 2 * (first + length - 1) >= copies ? 2 : 1;
      variances_[i] =
          (repeats * dispersion * (counts[i] + 1) + std::pow(slack * counts[i], 2)) * scale * scale;
      scale *= static_cast<double>(j + 1) / static_cast<double>(copies - j);
    }
    double odds = 0.4 * static_cast<double>(first) / static_cast<double>(copies);
    for (double& root : roots_) root = odds *= 1.6;
  }

  [[nodiscard]] double most(const Counts& square = {1}, std::size_t terms = 1,
                            std::size_t lowest_root = 0) const {
    double sum = 0;
    double variance = 0;
    for (std::size_t i = 0; i < terms; ++i) {
      sum += square[i] * moments_[i];
      variance += square[i] * square[i] * variances_[i];
    }
    double excess = sum < 0 ? -sum / std::sqrt(variance) : 0;
    for (std::size_t r = lowest_root; terms + 2 <= length_ && r < roots_.size(); ++r) {
      Counts longer{};
      for (std::size_t i = 0; i < terms; ++i) {
        longer[i] += square[i] * roots_[r] * roots_[r];
        longer[i + 1] -= square[i] * 2 * roots_[r];
        longer[i + 2] += square[i];
      }
      excess = std::max(excess, most(longer, terms + 2, r + 1));
    }
    return excess;
  }

 private:
  std::size_t length_;
  Counts moments_{};
  Counts variances_{};
  std::array<double, 9> roots_{};
};

// Tests the counts from `first` on along one axis: of the alleles that the other populations lack,
// of those that they share, and of all. Lines with a masked cell are left out.
double axis_excess(const Cells& cells, std::size_t stride, std::size_t extent, std::size_t first,
                   double dispersion) {
  const std::size_t last = spectra::cell_count(cells.shape) - 1;
  const std::size_t length = std::min(span, extent - 1 - first);
  std::array<Counts, 3> sums{};
  for (std::size_t slab = 0; slab <= last; slab += stride * extent) {
    for (std::size_t start = slab; start < slab + stride; ++start) {
      Counts line{};
      bool masked = false;
      for (std::size_t i = 0; i < length; ++i) {
        const std::size_t cell = start + (first + i) * stride;
        masked = masked || cells.mask[cell] != 0 || cells.mask[last - cell] != 0;
        line[i] = cells.counts[cell] + cells.counts[last - cell];
      }
      for (std::size_t i = 0; i < length && !masked; ++i) {
        sums[start == 0 ? 0 : 1][i] += line[i];
        sums[2][i] += line[i];
      }
    }
  }
  double excess = 0;
  for (std::size_t i = 0; i < (cells.shape.size() == 1 ? 1 : sums.size()); ++i) {
    excess = std::max(excess, Zigzag(sums[i], first, length, extent - 1, dispersion).most());
  }
  return excess;
}

// The sites with 1, 2, ... copies along one axis, up to the first masked cell: of the alleles that
// the other populations lack, or else of `all` with so many minor copies.
std::vector<double> axis_counts(const Cells& cells, std::size_t stride, std::size_t extent,
                                bool all) {
  const std::size_t last = spectra::cell_count(cells.shape) - 1;
  std::vector<double> sites;
  for (std::size_t count = 1; count <= std::min<std::size_t>(8, all ? extent / 2 - 1 : extent - 2);
       ++count) {
    double sum = 0;
    for (std::size_t slab = count * stride; slab <= last; slab += all ? stride * extent : last) {
      for (std::size_t cell = slab; cell < slab + (all ? stride : 1); ++cell) {
        if (cells.mask[cell] != 0 || cells.mask[last - cell] != 0) return sites;
        sum += cells.counts[cell] + cells.counts[last - cell];
      }
    }
    sites.push_back(sum);
  }
  return sites;
}

InbredFit line_fit(const std::vector<double>& sites, std::size_t copies, double dispersion) {
  if (sites.size() < 4) return {};
  const auto misfit = [&](double doubled) {
    const Sampling sampling{static_cast<double>(copies), doubled, {}};
    const auto bins = count_bins(static_cast<int>(sites.size()));
    return RareSites(bins, sites, sampling, dispersion, slack).history_misfit();
  };
  const double outbred = misfit(0);
  if (outbred < 1) return {};
  double least = outbred;
  // A share F / (2 - F) of the carriers of a rare allele have two copies.
  for (const double f : {0.12, 0.2, 0.27, 0.33, 0.39, 0.45, 0.52, 0.6}) {
    const double next = misfit(f / (2 - f));
    if (next >= least) break;
    least = next;
  }
  // Counts that fit neither are that much more variable than was thought. Half of the counts go to
  // fit the history.
  return {(outbred - least) / std::max(least / (static_cast<double>(sites.size()) / 2), 1.0),
          least};
}

}  // namespace

InbredFit inbred_fit(const Cells& cells, double dispersion) {
  InbredFit best;
  for (const bool all : {true, false}) {
    InbredFit sum;
    std::size_t stride = 1;
    for (const std::size_t extent : cells.shape) {
      const auto fit = line_fit(axis_counts(cells, stride, extent, all), extent - 1, dispersion);
      // A population gains about this much by chance, at most.
      if (fit.gain > 1) sum = {sum.gain + fit.gain - 1, std::max(sum.misfit, fit.misfit)};
      stride *= extent;
    }
    if (sum.gain > best.gain) best = sum;
    if (cells.shape.size() == 1) break;
  }
  return best;
}

std::vector<double> minor_counts(const Cells& cells, bool varying) {
  const std::size_t count = spectra::cell_count(cells.shape);
  std::vector<int> totals(count);
  spectra::derived_totals(cells.shape, totals.data());
  std::vector<double> sites(totals.back() / 2);
  const auto has_fixed = [&](std::size_t cell) {
    for (const std::size_t extent : cells.shape) {
      if (cell % extent == extent - 1) return true;
      cell /= extent;
    }
    return false;
  };
  for (std::size_t cell = 1; cell < count; ++cell) {
    const auto total = static_cast<std::size_t>(totals[cell]);
    const std::size_t mirror = count - 1 - cell;
    if (total > sites.size() || (varying && has_fixed(cell))) continue;
    sites[total - 1] += cells.mask[cell] != 0 || cells.mask[mirror] != 0
                            ? std::numeric_limits<double>::quiet_NaN()
                            : cells.counts[cell] + cells.counts[mirror];
  }
  return sites;
}

double even_excess(const Cells& cells, double dispersion) {
  const std::size_t last = spectra::cell_count(cells.shape) - 1;
  double excess = 0;
  std::size_t stride = 1;
  for (const std::size_t extent : cells.shape) {
    // Where rare cells are masked, the test is made again from the first odd count beyond them.
    std::size_t beyond = 1;
    for (std::size_t j = 1; 2 * j < extent; ++j) {
      if (cells.mask[j * stride] != 0 || cells.mask[last - j * stride] != 0) beyond = (j + 1) | 1U;
    }
    if (extent > 4) excess = std::max(excess, axis_excess(cells, stride, extent, 1, dispersion));
    if (beyond > 1 && extent > beyond + 3) {
      excess = std::max(excess, axis_excess(cells, stride, extent, beyond, dispersion));
    }
    stride *= extent;
  }
  return excess;
}

}  // namespace demefit::calls
