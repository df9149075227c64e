// A filter takes rare sites away: wholly, if the file is as the filter left it, and in part, if
// calls or samples were removed afterwards. bench/detection.R has the rates that the limits give.
#include "core/calls/filter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>

#include "core/calls/rare_sites.h"

namespace demefit::calls {
namespace {

using Numbers = std::vector<double>;
constexpr std::size_t blocks = 20;
// No real spectrum follows a simple shape more closely than this.
constexpr double slack = 0.02;

template <class Value>
Value quantile(std::vector<Value> values, double share) {
  const auto rank = std::max(std::ceil(share * static_cast<double>(values.size())), 1.0) - 1;
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

// The sites that have each number of called copies.
class CalledCopies {
 public:
  explicit CalledCopies(const std::vector<Snp>& snps) {
    for (const Snp& snp : snps) {
      if (snp.called >= static_cast<int>(up_to_.size())) up_to_.resize(snp.called + 1);
      ++up_to_[snp.called];
    }
    std::partial_sum(up_to_.begin(), up_to_.end(), up_to_.begin());
  }
  [[nodiscard]] int quantile(double share) const {
    const auto at = std::lower_bound(up_to_.begin(), up_to_.end(), share * up_to_.back());
    return static_cast<int>(at - up_to_.begin());
  }

 private:
  std::vector<int> up_to_;
};

// The sites at 0, 1, ... `most` minor copies, if each number of carriers were equally common.
Numbers flat_spectrum(int most, const FileSnps& file) {
  Numbers sites(std::max(most, 1) + 1, 1 - file.doubled);
  sites[0] = 1;
  for (std::size_t count = 2; count < sites.size(); ++count) {
    sites[count] = (1 - file.doubled) * sites[count - 1] + file.doubled * sites[count - 2];
  }
  sites[0] = 0;
  for (std::size_t i = 0; i < std::min(file.seen.size(), sites.size() - 1); ++i) {
    sites[i + 1] *= file.seen[i];
  }
  return sites;
}

// The sites below the fold, among those with at least `least_called` copies.
class MinorSpectrum {
 public:
  MinorSpectrum(const FileSnps& file, int least_called, int copies);

  // After a crash, a chromosome is copied from a few founders, and the counts that none of them has
  // are nearly empty. This is the variance of a count about its neighbours, over a Poisson one, if
  // that is clearly above 1.
  [[nodiscard]] double raggedness() const;
  // The count from which 98% of sites passed a filter that is blurred beyond `edge`; else `edge`.
  // `missing` is the share of calls that are. A file that was `cut` needs less proof.
  [[nodiscard]] int blurred_edge(int edge, double missing, bool cut) const;
  [[nodiscard]] double singletons() const { return sites_[1]; }

 private:
  void discount_doubletons(const FileSnps& file, double heterozygous);
  [[nodiscard]] RareSites rare_sites(int most, double dispersion) const;
  [[nodiscard]] double clustering(int most) const;
  [[nodiscard]] int first_peak() const;
  [[nodiscard]] double rare_level(int peak) const;

  Sampling sampling_;
  int most_;
  Numbers flat_;
  Numbers sites_;
  std::vector<std::array<int, blocks>> by_block_;
};

MinorSpectrum::MinorSpectrum(const FileSnps& file, int least_called, int copies)
    : sampling_{static_cast<double>(copies), file.doubled, file.seen},
      most_((copies - 1) / 2),
      flat_(flat_spectrum(most_, file)),
      sites_(std::max(most_, 2) + 2),
      by_block_(sites_.size()) {
  int heterozygous = 0;
  int any_heterozygote = 0;
  const std::size_t count = file.sure.size();
  for (std::size_t block = 0; block < blocks; ++block) {
    for (std::size_t i = block * count / blocks; i < (block + 1) * count / blocks; ++i) {
      const Snp& snp = file.sure[i];
      const int counted = static_cast<int>(snp.called >= least_called);
      by_block_[std::min(snp.minor, most_ + 1)][block] += counted;
      heterozygous += counted & static_cast<int>(snp.minor == 2 && snp.heterozygotes != 0);
      any_heterozygote |= static_cast<int>(snp.heterozygotes > 0);
    }
  }
  std::transform(by_block_.begin(), by_block_.end(), sites_.begin(),
                 [](const auto& row) { return std::accumulate(row.begin(), row.end(), 0); });
  if (file.doubled > 0 || any_heterozygote != 0) discount_doubletons(file, heterozygous);
}

void MinorSpectrum::discount_doubletons(const FileSnps& file, double heterozygous) {
  // An individual of another population is homozygous for many alleles that no other sample has.
  const double odds = 2 * file.doubled / std::pow(1 - file.doubled, 2) + 1 / (sampling_.copies - 2);
  const double homozygous = (heterozygous + 1) * odds;
  sites_[2] = std::min(sites_[2], heterozygous + homozygous + 2 * std::sqrt(homozygous));
  // A parent's own allele is as likely to be in one of its n children as in none, n times over.
  const double inherited = std::min(file.shared_by_kin * heterozygous, 3 * sites_[1]);
  sites_[1] += inherited;
  sites_[2] -= inherited;
}

// A median is not moved by an edge or a bump; a chi-squared's is 0.455.
double MinorSpectrum::raggedness() const {
  const int step = sampling_.doubled > 0.2 ? 2 : 1;
  Numbers squares;
  for (int count = 1 + step; count + step <= most_; ++count) {
    const auto around = [&](const auto& at) { return at(count - step) + at(count + step); };
    const double all = sites_[count] + around([&](int k) { return sites_[k]; });
    // A smooth spectrum bends by something between a flat one and a neutral one.
    const double flat = flat_[count] / (flat_[count] + around([&](int k) { return flat_[k]; }));
    const double neutral =
        flat_[count] / (flat_[count] + around([&](int k) { return flat_[k] * count / k; }));
    const double due = all * std::clamp(sites_[count] / all, std::min(neutral, flat), flat);
    if (all > 0) squares.push_back(std::pow(sites_[count] - due, 2) / (all * flat * (1 - flat)));
  }
  const double ragged = squares.size() >= 5 ? quantile(squares, 0.5) / 0.455 : 1;
  return ragged > 4 ? ragged : 1;
}

// Linked sites come in clusters, by as much as the blocks of the genome differ.
double MinorSpectrum::clustering(int most) const {
  using Row = Eigen::Array<int, 1, blocks>;
  const std::vector<Bin> bins = count_bins(most);
  Eigen::ArrayXXd table = Eigen::ArrayXXd::Zero(static_cast<Eigen::Index>(bins.size()), blocks);
  for (Eigen::Index bin = 0; bin < table.rows(); ++bin) {
    for (int count = bins[bin].first; count <= bins[bin].last; ++count) {
      table.row(bin) += Row::Map(by_block_[count].data()).cast<double>();
    }
  }
  const Eigen::VectorXd rows = table.rowwise().sum();
  const Eigen::RowVectorXd columns = table.colwise().sum();
  const Eigen::ArrayXXd due = rows * columns / std::max(table.sum(), 1.0);
  const auto free = ((rows.array() > 0).count() - 1) * ((columns.array() > 0).count() - 1);
  const double scatter = ((table - due).square() / due.max(1e-300)).sum();
  return std::max(scatter / std::max(static_cast<double>(free), 1.0), 1.0);
}

RareSites MinorSpectrum::rare_sites(int most, double dispersion) const {
  const std::vector<Bin> bins = count_bins(most);
  Numbers sums;
  for (const Bin& bin : bins) {
    sums.push_back(std::accumulate(&sites_[bin.first], &sites_[bin.last + 1], 0.0));
  }
  return {bins, sums, sampling_, dispersion, slack};
}

// The count at which the sites stop rising. A bump further on is no sign of a filter.
int MinorSpectrum::first_peak() const {
  const std::vector<Bin> bins = count_bins(most_);
  const auto sum = [](const Numbers& values, int first, int last) {
    return std::accumulate(values.begin() + first, values.begin() + last + 1, 0.0);
  };
  // Inbreeding makes counts alternate, so they are then taken in pairs.
  const auto level = [&](const Bin& bin) {
    const int last = std::min(std::max(bin.last, bin.first + (sampling_.doubled > 0.2)), most_);
    return sum(sites_, bin.first, last) / sum(flat_, bin.first, last);
  };
  const double strays = 0.01 * sum(sites_, 1, most_);
  for (auto bin = bins.begin(); bin != bins.end(); ++bin) {
    double ahead = 0;
    for (auto later = bin + 1; later != bins.end() && later->first <= 2 * bin->first; ++later) {
      ahead = std::max(ahead, level(*later));
    }
    if (level(*bin) >= 0.9 * ahead && sum(sites_, 1, bin->last) > strays) return bin->first;
  }
  return 1;
}

// The sites well before the `peak`, over what those beyond it lead one to expect. A bump from a few
// hybrids or migrants falls away again and leaves 1 or more. After a filter there are far fewer.
double MinorSpectrum::rare_level(int peak) const {
  const auto level = [&](int first, int last) {
    double sites = 0;
    double neutral = 0;
    for (int count = first; count <= last; ++count) {
      const double carriers = std::max(count / (1 + sampling_.doubled), 1.0);
      sites += sites_[count];
      neutral += flat_[count] / (carriers * (sampling_.copies - count));
    }
    return sites / neutral;
  };
  const int first = std::min(std::max(std::min(2 * peak + 1, most_ - 2), peak + 1), most_);
  const int width = std::min(std::max(4 * peak, 6), most_) - first + 1;
  const int parts = std::min(width, 4);
  Numbers beyond;
  for (int part = 0; part < parts; ++part) {
    beyond.push_back(level(first + part * width / parts, first + (part + 1) * width / parts - 1));
  }
  return level(1, std::max(peak / 2, 1)) / quantile(beyond, 0.5);
}

int MinorSpectrum::blurred_edge(int edge, double missing, bool cut) const {
  if (most_ < 3) return edge;
  const int peak = first_peak();
  if ((edge > 1 && peak <= edge) || !(rare_level(peak) < 0.85)) return edge;
  const int most = std::min(3 * peak + 6, most_);
  const RareSites rare = rare_sites(most, std::max(clustering(most), raggedness()));
  const double history = rare.history_misfit();
  const double unfiltered = cut ? rare.power_misfit({1, 0}) : history;
  constexpr double proof = 9;
  if (unfiltered < proof) return edge;

  std::vector<std::pair<double, Filter>> fits;
  double best = unfiltered;
  for (const double lost :
       {0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.9, 0.97}) {
    // The copies that a site at the edge keeps are about as many as the peak.
    const double low = std::max(std::max(0.8 * peak - 2, 0.2) / (1 - lost), 2.0);
    const double high = (1.5 * peak + 2) / (1 - lost);
    for (int step = 0, before = 0; step < 24; ++step) {
      const auto count = static_cast<int>(std::lround(low * std::pow(high / low, step / 23.0)));
      if (count == std::exchange(before, count)) continue;
      // To have lost more than the missing calls, the file must have lost samples too.
      const double doubt = lost > missing + 0.05 ? 2 : 0;
      fits.emplace_back(rare.power_misfit({count, lost}) + doubt, Filter{count, lost});
      best = std::min(best, fits.back().first);
    }
  }
  // Structure fits neither, so the filter must leave little unexplained.
  if (best > std::min({unfiltered - proof, 0.35 * unfiltered, history + 4})) return edge;
  // The most cautious of the fits that are as good.
  for (const auto& [misfit, filter] : fits) {
    while (misfit < best + 1 && rare.passed(filter, edge) < 0.98) ++edge;
  }
  return edge;
}

// The least count, or the least frequency times the most copies, if it is no chance that no site is
// rarer. Each site up to twice its edge could have been below it.
int sharp_edge(const FileSnps& file, const MinorSpectrum& spectrum) {
  const int copies = *std::max_element(file.called, file.called + file.count);
  int least = copies;
  double rarest = 1;
  for (int i = 0; i < file.count; ++i) {
    if (file.minor[i] == 1 && file.called[i] == copies) return 1;
    if (file.minor[i] == 0) continue;
    least = std::min(least, file.minor[i]);
    rarest = std::min(rarest, file.minor[i] / static_cast<double>(file.called[i]));
  }
  Numbers below = flat_spectrum(copies / 2, file);
  std::partial_sum(below.begin(), below.end(), below.begin());
  std::vector<int> called;
  const auto edge_at = [&](int n) {
    return std::max(least, static_cast<int>(std::ceil(rarest * n - 1e-9)));
  };
  double chance = 0;
  for (int i = 0; i < file.count; ++i) {
    if (file.minor[i] == 0) continue;
    called.push_back(file.called[i]);
    const int edge = edge_at(file.called[i]);
    if (file.minor[i] > 2 * edge || chance < -100) continue;
    chance += std::log1p(-below[edge - 1] / below[std::min(2 * edge, file.called[i] / 2)]);
  }
  if (chance / std::min(spectrum.raggedness(), 10.0) > std::log(1e-4)) return 1;
  return edge_at(quantile(called, 0.995));
}

// The filter saw the caller's genotypes, and calling them again can find more copies: all but 3% of
// the sites near the edge gain no more than this.
int recalled_gain(const FileSnps& file, int edge) {
  std::vector<int> gains{0};
  for (int i = 0; i < file.count; ++i) {
    const int minor = file.minor[i];
    if (minor == edge || minor == edge + 1) gains.push_back(file.recalled[i] - minor);
  }
  return std::max(quantile(gains, 0.97), 0);
}

// Losing calls may hide a filter's rise altogether. But a site below the edge must have lost a
// carrier, so it lacks about one call more than others. Gives the first count that does not.
int lost_carriers_edge(const FileSnps& file, int most) {
  if (most < 6) return 1;
  const int step = file.doubled > 0.5 ? 2 : 1;
  // Up to each count, in steps.
  Numbers found(most + 2);
  Numbers calls(most + 2);
  double squares = 0;
  for (const Snp& snp : file.sure) {
    const int count = (std::min(snp.minor, most + 1) + step - 1) >> (step - 1);
    ++found[count];
    calls[count] += snp.called / 2.0;
    squares += snp.called / 2.0 * (snp.called / 2.0);
  }
  for (Numbers* sums : {&found, &calls})
    std::partial_sum(sums->begin(), sums->end(), sums->begin());
  const double spread = squares / found.back() - std::pow(calls.back() / found.back(), 2);
  int edge = 1;
  for (int count = 1; 3 * count <= most / step; ++count) {
    const std::size_t last = 3 * static_cast<std::size_t>(count);
    const double own = found[count] - found[count - 1];
    const double later = found[last] - found[count];
    const double gap =
        (calls[last] - calls[count]) / later - (calls[count] - calls[count - 1]) / own;
    const double error = std::sqrt(spread * (1 / own + 1 / later));
    // Where sites differ much in their calls, history and errors of calling make such gaps too.
    // And among relatives, a rare allele has more carriers to lose.
    const double least_gap = (0.25 + 0.02 * spread) / (1 - file.shared_by_kin);
    if (gap > std::max(least_gap, (edge > 1 ? 2 : 3.5) * error)) {
      edge = count * step + 1;
    } else if (own >= 50) {
      break;
    }
  }
  return edge;
}

// The very best called sites may have needed one copy more than the rest, if the blurred filter was
// on frequency. This is their least count, but for two strays.
int fullest_edge(const FileSnps& file) {
  std::vector<int> called;
  for (int i = 0; i < file.count; ++i) {
    if (file.minor[i] > 0) called.push_back(file.called[i]);
  }
  if (called.size() < 1000) return 1;
  const int fullest = quantile(called, 1 - 59.5 / static_cast<double>(called.size()));
  std::vector<int> minor;
  for (int i = 0; i < file.count; ++i) {
    if (file.minor[i] > 0 && file.called[i] >= fullest) minor.push_back(file.minor[i]);
  }
  return quantile(minor, 2.5 / static_cast<double>(minor.size()));
}

// Whether samples were removed, as the SNPs show that lost every carrier, beyond those that missing
// calls explain. Where they are over three times the singletons, the file had rare alleles to lose:
// by Good and Turing, singletons over such SNPs is the mean count that one of them is due.
bool was_cut(const FileSnps& file, double missing, double singletons) {
  const double ratio = file.emptied / singletons;
  return ratio > 0.12 + 2 * missing / (1 - missing) && ratio < 3;
}

}  // namespace

double doubled_share(const std::vector<Snp>& snps) {
  struct Sums {
    int sites = 0;
    double heterozygotes = 0;
    double expected = 0;
  };
  Sums rare;
  Sums all;
  for (const auto& [minor, called, heterozygotes] : snps) {
    if (minor == 0) continue;
    const double expected = minor / (called - 1.0) * (called - minor);
    // Lone carriers are left out, as filters keep only the homozygous ones.
    const int is_rare = static_cast<int>(minor + heterozygotes >= 4 && 4 * minor <= called);
    rare = {rare.sites + is_rare, rare.heterozygotes + is_rare * heterozygotes,
            rare.expected + is_rare * expected};
    all = {all.sites + 1, all.heterozygotes + heterozygotes, all.expected + expected};
  }
  const Sums& sums = rare.sites >= 20 ? rare : all;
  const double deficit = sums.sites > 0 ? 1 - sums.heterozygotes / sums.expected : 0;
  return std::clamp(deficit / (2 - deficit), 0.0, 0.999);
}

int least_count(const FileSnps& file) {
  if (file.sure.size() < 20) return 1;
  const CalledCopies called(file.sure);
  const MinorSpectrum spectrum(file, 0, called.quantile(0.25));
  int least = sharp_edge(file, spectrum);
  if (least > 1) least += recalled_gain(file, least);
  const double missing = 1 - called.quantile(0.5) / static_cast<double>(called.quantile(1));
  least = spectrum.blurred_edge(least, missing, was_cut(file, missing, spectrum.singletons()));
  // A filter on frequency bites hardest where most is called, and later losses blur it least there.
  const int fullest = called.quantile(0.75);
  if (fullest > called.quantile(0.25)) {
    least = MinorSpectrum(file, fullest, fullest).blurred_edge(least, missing, false);
  }
  if (called.quantile(1e-9) < called.quantile(1)) {
    least = std::max(least, lost_carriers_edge(file, called.quantile(0.1) / 2));
  }
  const auto is_rarer = [&](const Snp& snp) { return snp.minor < least; };
  if (least > 1 && std::any_of(file.sure.begin(), file.sure.end(), is_rarer)) {
    least = std::max(least, fullest_edge(file));
  }
  return least;
}

}  // namespace demefit::calls
