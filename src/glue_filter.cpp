#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/calls/filter.h"
#include "core/calls/minor_spectrum.h"
#include "glue.h"

using demefit::require;
using demefit::calls::Snp;
using Rcpp::IntegerVector;

namespace {

// The SNPs at `rows`, from 1, that vary and have `least_reads` of each allele.
std::vector<Snp> snps_at(const Rcpp::List& all, const IntegerVector& rows, int least_reads) {
  const IntegerVector minor = all["minor"];
  const IntegerVector called = all["called"];
  const IntegerVector heterozygotes = all["heterozygotes"];
  const IntegerVector alt_reads = least_reads > 0 ? all["alt_reads"] : all["minor"];
  const IntegerVector ref_reads = least_reads > 0 ? all["ref_reads"] : all["minor"];
  const R_xlen_t count = minor.size();
  require(called.size() == count && heterozygotes.size() == count && alt_reads.size() == count &&
          ref_reads.size() == count);
  std::vector<Snp> snps(rows.size());
  std::size_t kept = 0;
  for (const int row : rows) {
    require(row > 0 && row <= count);
    const int i = row - 1;
    const int reads = std::min(alt_reads.begin()[i], ref_reads.begin()[i]);
    snps[kept] = {minor.begin()[i], called.begin()[i], heterozygotes.begin()[i]};
    kept += static_cast<std::size_t>(minor.begin()[i] > 0 && reads >= least_reads);
  }
  snps.resize(kept);
  return snps;
}

}  // namespace

// The shares of rare alleles' `carriers` that are homozygous, and of `sites` at which all are.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_homozygous_shares(const Rcpp::List& all, const Rcpp::IntegerVector& rows) {
  const std::vector<Snp> snps = snps_at(all, rows, 0);
  const auto sites = std::count_if(snps.begin(), snps.end(),
                                   [](const Snp& snp) { return snp.heterozygotes == 0; });
  return Rcpp::NumericVector::create(
      Rcpp::Named("carriers") = demefit::calls::doubled_share(snps),
      Rcpp::Named("sites") = static_cast<double>(sites) / std::max<double>(rows.size(), 1));
}

// `all` and `written` have every SNP as it was called again and as the file has it.
// [[Rcpp::export(rng = false)]]
int cpp_least_count(const Rcpp::List& all, const Rcpp::List& written,
                    const Rcpp::IntegerVector& rows, int least_reads, double doubled,
                    const std::vector<double>& seen, double shared_by_kin) {
  const IntegerVector alt = written["alt"];
  const IntegerVector minor = written["minor"];
  const IntegerVector called = written["called"];
  const IntegerVector recalled = all["minor"];
  require(called.size() == minor.size() && recalled.size() == minor.size());
  const auto emptied = static_cast<double>(std::count(alt.begin(), alt.end(), 0));
  const double sampled = static_cast<double>(rows.size()) / static_cast<double>(alt.size());
  return demefit::calls::least_count(
      {snps_at(all, rows, least_reads), minor.begin(), called.begin(), recalled.begin(),
       static_cast<int>(minor.size()), doubled, seen, emptied * sampled, shared_by_kin});
}

// MinorSpectrum::blurred_edge() of the outbred `sites` at the counts 1, 2, ... of `copies`.
// [[Rcpp::export(rng = false)]]
int cpp_blurred_edge(std::vector<double> sites, double copies, double dispersion,
                     double tolerated) {
  require(2.0 * static_cast<double>(sites.size()) < copies);
  sites.insert(sites.begin(), 0);
  return demefit::calls::MinorSpectrum(sites, {copies, 0, {}}, [=](int) { return dispersion; })
      .blurred_edge(1, {0, false, tolerated});
}

// RareSites::history_misfit() of the `sites` at the counts 1, 2, ... 9 or fewer.
// [[Rcpp::export(rng = false)]]
double cpp_history_misfit(const std::vector<double>& sites, double copies, double doubled,
                          double dispersion, double slack) {
  require(!sites.empty() && sites.size() <= 9);
  const auto bins = demefit::calls::count_bins(static_cast<int>(sites.size()));
  return demefit::calls::RareSites(bins, sites, {copies, doubled, {}}, dispersion, slack)
      .history_misfit();
}
