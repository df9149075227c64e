#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "core/linkage/feed.h"
#include "core/linkage/meter.h"
#include "core/linkage/statistics.h"
#include "glue_io.h"

namespace {

namespace linkage = demefit::linkage;
namespace io = demefit::io;
using demefit::require;

// A column of `sites`, which keeps it alive.
SEXP column(const Rcpp::List& sites, const char* name, int type) {
  SEXP values = sites[name];
  require(TYPEOF(values) == type && Rf_xlength(values) == Rf_xlength(sites["contig"]));
  return values;
}

linkage::Sites read_sites(const Rcpp::List& list) {
  SEXP contig = column(list, "contig", INTSXP);
  const linkage::Sites sites{static_cast<std::size_t>(Rf_xlength(contig)), INTEGER(contig),
                             REAL(column(list, "position", REALSXP)),
                             REAL(column(list, "morgans", REALSXP))};
  for (std::size_t i = 0; i < sites.count; ++i) {
    require(std::isfinite(sites.position[i] + sites.morgans[i]) && sites.contig[i] >= 0);
    if (i == 0 || sites.contig[i] > sites.contig[i - 1]) continue;
    require(sites.contig[i] == sites.contig[i - 1] && sites.position[i] >= sites.position[i - 1] &&
            sites.morgans[i] >= sites.morgans[i - 1]);
  }
  return sites;
}

void check_edges(const std::vector<double>& edges) {
  const auto disordered = [](double a, double b) { return !(a < b); };
  require(edges.size() > 1 &&
          std::adjacent_find(edges.begin(), edges.end(), disordered) == edges.end());
}

// R counts individuals from 1, and has NA for one that is absent.
linkage::Members read_members(const Rcpp::List& list, std::size_t samples) {
  auto members = Rcpp::as<linkage::Members>(list);
  require(!members.empty());
  for (std::vector<int>& own : members) {
    require(!own.empty());
    for (int& sample : own) {
      require(sample == NA_INTEGER || (sample > 0 && static_cast<std::size_t>(sample) <= samples));
      sample = sample == NA_INTEGER ? -1 : sample - 1;
    }
  }
  return members;
}

// A column for each site.
Rcpp::RawMatrix as_bytes(const std::vector<std::uint64_t>& genotypes, std::size_t words) {
  Rcpp::RawMatrix bytes = Rcpp::no_init_matrix(static_cast<int>(words * sizeof(std::uint64_t)),
                                               static_cast<int>(genotypes.size() / words));
  if (!genotypes.empty()) std::memcpy(bytes.begin(), genotypes.data(), bytes.size());
  return bytes;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_count_pairs(const Rcpp::List& sites, const std::vector<double>& edges) {
  check_edges(edges);
  const linkage::Sites places = read_sites(sites);
  return demefit::interruptibly([&] { return linkage::count_pairs(places, edges); });
}

// `calls` has a column for each site, and so has the result.
// [[Rcpp::export(rng = false)]]
Rcpp::RawMatrix cpp_pack_genotypes(const Rcpp::RawMatrix& calls, const Rcpp::List& members) {
  const linkage::Members rows = read_members(members, calls.nrow());
  const std::size_t words = linkage::packed_words(rows);
  const auto sites = static_cast<std::size_t>(calls.ncol());
  std::vector<std::uint64_t> packed(words * sites);
  for (std::size_t site = 0; site < sites; ++site) {
    linkage::pack_calls(rows, calls.begin() + site * calls.nrow(), &packed[site * words]);
  }
  return as_bytes(packed, words);
}

// The sums, with a column for each block. `survey` and `sites` are described in R/ld-survey.R.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_sum_pairs(const Rcpp::List& survey, const Rcpp::List& sites,
                                  const Rcpp::RawMatrix& genotypes) {
  const linkage::Survey plan{read_sites(sites), INTEGER(column(sites, "block", INTSXP)),
                             Rcpp::as<std::vector<double>>(survey["edges"]),
                             Rcpp::as<std::vector<double>>(survey["strides"])};
  const int* columns = INTEGER(column(sites, "column", INTSXP));
  const linkage::Members members = read_members(survey["members"], INT_MAX);
  const int blocks = survey["blocks"];
  const auto bytes = static_cast<std::size_t>(genotypes.nrow());
  check_edges(plan.edges);
  require(plan.strides.size() + 1 == plan.edges.size() &&
          bytes == sizeof(std::uint64_t) * linkage::packed_words(members));
  for (const double stride : plan.strides) require(stride >= 1 && stride <= INT_MAX);
  const auto populations = static_cast<double>(members.size());
  const double each = linkage::Statistics::count(populations) -
                      populations * (populations + 1) / 2 + linkage::kDistanceSums;
  const double rows = each * static_cast<double>(plan.strides.size());
  require(rows <= INT_MAX, "There would be over 2^31 statistics.");
  linkage::Planes planes(members, plan.sites.count);
  const int held = genotypes.ncol();
  for (std::size_t site = 0; site < plan.sites.count; ++site) {
    require(plan.block[site] < blocks && columns[site] > 0 && columns[site] <= held);
    planes.set(site, genotypes.begin() + bytes * (columns[site] - 1));
  }
  Rcpp::NumericMatrix sums(static_cast<int>(rows), blocks);
  return demefit::interruptibly([&] {
    linkage::sum_pairs(plan, planes, demefit::widest_simd(), sums.begin());
    return sums;
  });
}

// As cpp_scan_calls(), where each input also has its `members`. The result also has the packed
// `genotypes`, the sites that are `not_diploid`, and the `stride` and `sorted` of the Feed. `take`
// is NULL, or is called with such a list for each batch but the last.
// [[Rcpp::export(rng = false)]]
SEXP cpp_scan_genotypes(const Rcpp::List& inputs, int populations,
                        const std::vector<std::string>& bed, bool imputed, double limit,
                        const Rcpp::Function& progress, int least_depth, double least_balance,
                        double most, SEXP take) {
  require(most >= 1 && inputs.size() > 0);
  std::vector<io::CallFile> files;
  std::vector<linkage::Members> members;
  for (const Rcpp::List input : inputs) {
    files.push_back(demefit::as_call_file(input, populations));
    members.push_back(read_members(input["members"], files.back().groups.size()));
    require(members.back().size() == static_cast<std::size_t>(populations) &&
            linkage::packed_words(members.back()) == linkage::packed_words(members[0]));
  }
  return demefit::reading([&] {
    const auto regions = bed.empty() ? io::Regions() : io::parse_bed(io::read_text(bed[0], limit));
    const auto as_list = [&](const linkage::Batch& batch, const std::vector<io::CallFile>& read) {
      Rcpp::List list = demefit::scanned_list(batch.table, batch.merged, regions, read);
      list["genotypes"] = as_bytes(batch.genotypes, linkage::packed_words(members[0]));
      list["not_diploid"] = batch.not_diploid;
      return list;
    };
    std::function<void(const linkage::Batch&)> hand_over;
    if (Rf_isNull(take) == 0) {
      hand_over = [&, call = Rcpp::Function(take)](const auto& batch) { call(as_list(batch, {})); };
    }
    io::SiteTable table(populations, bed.empty() ? nullptr : &regions);
    table.options.imputed = imputed;
    table.options.strictness = {least_depth, least_balance};
    linkage::Feed feed(std::move(table), static_cast<std::size_t>(std::min(most, 0x1p53)),
                       hand_over);
    for (std::size_t i = 0; i < files.size(); ++i) {
      const auto report = [&](double bytes) { progress(static_cast<int>(i) + 1, bytes); };
      report(0);
      feed.read(files[i], members[i], limit, report);
    }
    Rcpp::List list = as_list(feed.finish(), files);
    list["stride"] = feed.stride();
    list["sorted"] = feed.sorted();
    return list;
  });
}
