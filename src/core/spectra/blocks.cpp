#include "core/spectra/blocks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <stdexcept>

namespace demefit::spectra {
namespace {

constexpr double locus_span = 1000;  // a cluster of SNPs this short is one RAD locus
// Recent migrants leave tracts of a megabase or more, and blocks cut across them understate errors.
// Intervals widen to allow for few blocks, but nothing mends short ones, so the default errs long.
constexpr std::size_t snps_per_block = 5000;
constexpr std::size_t enough_contigs = 5;  // with fewer, they are cut into `few_blocks` at least
constexpr std::size_t few_blocks = 10;
constexpr std::size_t many_blocks = 100;

// The contigs laid end to end: where each SNP lies, and where each contig ends.
struct Layout {
  std::vector<double> sites;
  std::vector<double> ends;
};

bool starts_contig(const Genome& genome, std::size_t i) {
  return i == 0 || genome.contigs[i] != genome.contigs[i - 1];
}

bool is_whole(const Genome& genome) {
  const std::size_t sites = genome.contigs.size();
  const auto are_lengths = [](const std::vector<double>& values) {
    return std::all_of(values.begin(), values.end(),
                       [](double x) { return x >= 0 && x <= 0x1p53; });
  };
  if (sites == 0 || !std::is_sorted(genome.contigs.begin(), genome.contigs.end())) return false;
  if (!genome.positions.empty() && genome.positions.size() != sites) return false;
  for (std::size_t i = 0; i < genome.positions.size(); ++i) {
    if (!starts_contig(genome, i) && genome.positions[i] < genome.positions[i - 1]) return false;
  }
  if (genome.lengths.empty()) return are_lengths(genome.positions);
  return genome.contigs.front() >= 0 &&
         static_cast<std::size_t>(genome.contigs.back()) < genome.lengths.size() &&
         genome.offsets.size() == sites && are_lengths(genome.positions) &&
         are_lengths(genome.offsets) && are_lengths(genome.lengths) &&
         *std::max_element(genome.lengths.begin(), genome.lengths.end()) >= 1;
}

// A draw from the exponential distribution. The same data must always give the same blocks.
class FixedExponential {
 public:
  double operator()() { return -std::log((static_cast<double>(stream_()) + 0.5) / 0x1p32); }

 private:
  std::mt19937 stream_;  // NOLINT
};

// The sequence before each SNP. A gap far above the rest, such as a centromere or what lies before
// an extracted region, was probably not surveyed, and is shortened.
std::vector<double> surveyed_gaps(const Genome& genome) {
  std::vector<double> gaps(genome.contigs.size());
  if (genome.positions.empty()) {
    // Exponential gaps give blocks the Poisson variation in SNP numbers that unlinked sites have.
    std::generate(gaps.begin(), gaps.end(), FixedExponential());
    return gaps;
  }
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    gaps[i] = 1 + genome.positions[i] - (starts_contig(genome, i) ? 0 : genome.positions[i - 1]);
  }
  for (int pass = 0; pass < 5; ++pass) {
    const double mean =
        std::accumulate(gaps.begin(), gaps.end(), 0.0) / static_cast<double>(gaps.size());
    const double longest = std::max(20 * mean, 10 * locus_span);
    if (std::none_of(gaps.begin(), gaps.end(), [=](double gap) { return gap > longest; })) break;
    for (double& gap : gaps) gap = std::min(gap, longest);
  }
  return gaps;
}

// A file of short loci lacks those with no SNP, so blocks with equally many of its loci would hide
// some of the variance of theta, and all of it if each locus has one SNP. This is the share of loci
// that it lacks, by Chao's estimate from those with one SNP and with two; or 0 for any other file.
double unseen_share(const Genome& genome, double shortest) {
  if (shortest == 0) return 0;
  std::array<double, 3> loci{};  // with 1, 2, and more
  for (std::size_t begin = 0, end = 1; end <= genome.contigs.size(); ++end) {
    if (genome.positions[end - 1] >= shortest) return 0;
    if (end < genome.contigs.size() && !starts_contig(genome, end)) continue;
    ++loci[std::min<std::size_t>(end - begin - 1, 2)];
    begin = end;
  }
  const double seen = loci[0] + loci[1] + loci[2];
  const double unseen = loci[0] * (loci[0] - 1) / (2 * loci[1] + 2);
  // Beyond this share the variance hardly grows.
  return seen < many_blocks / 2.0 ? 0 : std::min(unseen / (seen + unseen), 0.99);
}

// A contig of unknown length counts as at least `shortest`, so that RAD loci count alike.
Layout lay_out(const Genome& genome, double shortest) {
  Layout layout;
  if (!genome.lengths.empty()) {
    std::partial_sum(genome.lengths.begin(), genome.lengths.end(), std::back_inserter(layout.ends));
    layout.sites = genome.offsets;
    for (std::size_t i = 0; i < layout.sites.size(); ++i) {
      layout.sites[i] += layout.ends[genome.contigs[i]] - genome.lengths[genome.contigs[i]];
    }
    return layout;
  }
  layout.sites = surveyed_gaps(genome);
  const double rate = -std::log(unseen_share(genome, shortest));
  FixedExponential exponential;
  double start = 0;
  double reached = 0;
  for (std::size_t i = 0; i < layout.sites.size(); ++i) {
    layout.sites[i] = reached += layout.sites[i];
    if (i + 1 < layout.sites.size() && !starts_contig(genome, i + 1)) continue;
    const double unseen_loci = std::floor(exponential() / rate);
    start = reached = std::max(reached, start + shortest * (1 + unseen_loci));
    layout.ends.push_back(reached);
  }
  return layout;
}

// The first SNP of the locus that each SNP belongs to: its own index outside short clusters.
std::vector<std::size_t> locus_starts(const Genome& genome) {
  const std::vector<double>& positions = genome.positions;
  std::vector<std::size_t> starts(genome.contigs.size());
  std::iota(starts.begin(), starts.end(), 0);
  for (std::size_t begin = 0, end = 1; end <= positions.size(); ++end) {
    if (end < positions.size() && !starts_contig(genome, end) &&
        positions[end] - positions[end - 1] <= locus_span) {
      continue;
    }
    if (positions[end - 1] - positions[begin] <= locus_span) {
      std::fill_n(&starts[begin], end - begin, begin);
    }
    begin = end;
  }
  return starts;
}

// Where each of up to `count` blocks ends. Contigs that are not much longer than a block stay
// whole.
std::vector<double> cut(const std::vector<double>& ends, std::size_t count) {
  const double total = ends.back();
  const double whole = 1.5 * total / static_cast<double>(count);
  std::vector<double> cuts;
  for (double reached = 0; reached < total && cuts.size() < count; cuts.push_back(reached)) {
    const double even = reached + (total - reached) / static_cast<double>(count - cuts.size());
    const auto end = std::lower_bound(ends.begin(), ends.end() - 1, even);
    const double start = end == ends.begin() ? 0 : *(end - 1);
    if (*end - start > whole) {
      reached = even;
    } else {
      reached = start > reached && even - start < *end - even ? start : *end;
    }
  }
  cuts.back() = total;
  return cuts;
}

// The coefficient of variation of the blocks' lengths.
double unevenness(const std::vector<double>& cuts) {
  const double mean = cuts.back() / static_cast<double>(cuts.size());
  double squares = 0;
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    squares += std::pow((cuts[i] - (i == 0 ? 0 : cuts[i - 1])) / mean - 1, 2);
  }
  return std::sqrt(squares / static_cast<double>(cuts.size()));
}

// Whole contigs fill some numbers of blocks much more evenly than others, so several are tried.
std::vector<double> choose_cuts(const Layout& layout, std::size_t most) {
  const std::size_t contigs = layout.ends.size();
  const double spread = unevenness(layout.ends);
  // As many equal contigs as these are worth: a chromosome and a few scraps count as one.
  const auto worth =
      static_cast<std::size_t>(std::lround(static_cast<double>(contigs) / (1 + spread * spread)));
  const std::size_t by_snps = layout.sites.size() / snps_per_block;
  if (spread < 0.1 && contigs >= std::max(enough_contigs, std::min(by_snps, many_blocks)) &&
      contigs <= std::min(2 * many_blocks, most)) {
    return layout.ends;
  }
  const std::size_t fewest = worth < enough_contigs ? few_blocks : std::min(worth, few_blocks);
  const std::size_t aim = std::min(most, std::clamp(std::max(worth, by_snps), fewest, many_blocks));
  std::vector<double> best = cut(layout.ends, aim);
  for (std::size_t count = aim - 1; count >= std::max(fewest, aim / 2); --count) {
    if (unevenness(best) < 0.03) break;
    std::vector<double> cuts = cut(layout.ends, count);
    if (unevenness(cuts) < 0.8 * unevenness(best)) best.swap(cuts);
  }
  return best;
}

}  // namespace

Blocks assign_blocks(const Genome& genome, std::size_t wanted, std::size_t most) {
  if (!is_whole(genome)) {
    throw std::invalid_argument("The allele counts are damaged: their places are out of order.");
  }
  const std::vector<std::size_t> starts = locus_starts(genome);
  std::size_t loci = 0;
  for (std::size_t i = 0; i < starts.size(); ++i) loci += static_cast<std::size_t>(starts[i] == i);
  // Loci are cut only when more blocks are asked for than there are loci.
  const bool keep_loci = !genome.positions.empty() && wanted <= loci;
  const Layout layout = lay_out(genome, keep_loci ? locus_span : 0);
  const std::vector<double> cuts = wanted == 0
                                       ? choose_cuts(layout, std::clamp<std::size_t>(most, 1, loci))
                                       : cut(layout.ends, wanted);

  Blocks blocks{std::vector<int>(starts.size()), cuts.size(), cuts.back()};
  std::size_t block = 0;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const double place = layout.sites[keep_loci ? starts[i] : i];
    while (block + 1 < cuts.size() && place > cuts[block]) ++block;
    blocks.of_site[i] = static_cast<int>(block);
  }
  return blocks;
}

}  // namespace demefit::spectra
