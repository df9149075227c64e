// A filter takes rare sites away: wholly, if the file is as the filter left it, and in part, if
// calls or samples were removed afterwards. bench/detection.R has the rates that the limits give.
#include "core/calls/filter.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>

#include "core/calls/minor_spectrum.h"

namespace demefit::calls {
namespace {

using Numbers = std::vector<double>;
constexpr int blocks = 20;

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

// The sites at each minor count below the fold in each block of the genome, among those with at
// least `least_called` copies. Most of them have `copies`.
class BlockCounts {
 public:
  BlockCounts(const FileSnps& file, int least_called, int copies)
      : file_(file),
        copies_(copies),
        most_((copies - 1) / 2),
        sites_(Table::Zero(most_ + 2, blocks)) {
    const std::size_t count = file.sure.size();
    for (int block = 0; block < blocks; ++block) {
      for (std::size_t i = block * count / blocks; i < (block + 1) * count / blocks; ++i) {
        const Snp& snp = file.sure[i];
        const int counted = static_cast<int>(snp.called >= least_called);
        sites_(std::min(snp.minor, most_ + 1), block) += counted;
        shared_ += counted & static_cast<int>(snp.minor == 2 && snp.heterozygotes != 0);
        heterozygotes_ = heterozygotes_ || snp.heterozygotes > 0;
      }
    }
  }

  [[nodiscard]] MinorSpectrum spectrum() const {
    Numbers sites(most_ + 1);
    for (int count = 1; count <= most_; ++count) sites[count] = sites_.row(count).sum();
    if (most_ >= 2 && (file_.doubled > 0 || heterozygotes_)) discount_doubletons(sites);
    return {std::move(sites),
            {static_cast<double>(copies_), file_.doubled, file_.seen},
            [this](int most) { return clustering(most); }};
  }

 private:
  using Table = Eigen::ArrayXXi;

  void discount_doubletons(Numbers& sites) const {
    // An individual of another population is homozygous for many alleles that no other sample has.
    const double odds = 2 * file_.doubled / std::pow(1 - file_.doubled, 2) + 1.0 / (copies_ - 2);
    const double homozygous = (shared_ + 1) * odds;
    sites[2] = std::min(sites[2], shared_ + homozygous + 2 * std::sqrt(homozygous));
    // A parent's own allele is n times as likely to be in one of its n children as in none. This
    // allows for three.
    const double inherited = std::min(file_.shared_by_kin * shared_, 3 * sites[1]);
    sites[1] += inherited;
    sites[2] -= inherited;
  }

  // Linked sites come in clusters, by as much as the blocks of the genome differ.
  [[nodiscard]] double clustering(int most) const {
    const std::vector<Bin> bins = count_bins(most);
    Eigen::ArrayXXd table(bins.size(), blocks);
    for (Eigen::Index bin = 0; bin < table.rows(); ++bin) {
      const auto [first, last] = bins[bin];
      table.row(bin) = sites_.middleRows(first, last - first + 1).colwise().sum().cast<double>();
    }
    const Eigen::VectorXd rows = table.rowwise().sum();
    const Eigen::RowVectorXd columns = table.colwise().sum();
    const Eigen::ArrayXXd due = rows * columns / std::max(table.sum(), 1.0);
    const auto free = ((rows.array() > 0).count() - 1) * ((columns.array() > 0).count() - 1);
    const double scatter = ((table - due).square() / due.max(1e-300)).sum();
    return std::max(scatter / std::max(static_cast<double>(free), 1.0), 1.0);
  }

  const FileSnps& file_;
  int copies_;
  int most_;
  Table sites_;
  int shared_ = 0;  // the doubletons that two samples carry
  bool heterozygotes_ = false;
};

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
  Numbers below = flat_spectrum(copies / 2, file.doubled, file.seen);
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
  const BlockCounts counts(file, 0, called.quantile(0.25));
  const MinorSpectrum spectrum = counts.spectrum();
  int least = sharp_edge(file, spectrum);
  if (least > 1) least += recalled_gain(file, least);
  const double missing = 1 - called.quantile(0.5) / static_cast<double>(called.quantile(1));
  least = spectrum.blurred_edge(least, {missing, was_cut(file, missing, spectrum.singletons())});
  // A filter on frequency bites hardest where most is called, and later losses blur it least there.
  const int fullest = called.quantile(0.75);
  if (fullest > called.quantile(0.25)) {
    least = BlockCounts(file, fullest, fullest).spectrum().blurred_edge(least, {missing});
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
