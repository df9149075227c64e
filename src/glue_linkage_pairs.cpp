#include <algorithm>
#include <climits>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "core/linkage/feed.h"
#include "core/linkage/meter.h"
#include "core/linkage/too_large.h"
#include "glue_io.h"

namespace {

namespace linkage = demefit::linkage;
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
linkage::Members read_members(const Rcpp::List& list, int populations, std::size_t samples) {
  auto members = Rcpp::as<linkage::Members>(list);
  require(members.size() == static_cast<std::size_t>(populations));
  for (std::vector<int>& own : members) {
    for (int& sample : own) {
      require(sample == NA_INTEGER || (sample > 0 && static_cast<std::size_t>(sample) <= samples));
      sample = sample == NA_INTEGER ? -1 : sample - 1;
    }
  }
  return members;
}

// The sums that `feed` makes a meter gather, with a column for each block; or one number, the bytes
// that genotypes would need beyond the limit. `survey` is described in R/ld-measure.R.
SEXP measure(const Rcpp::List& survey, double limit,
             const std::function<void(linkage::Meter&, Rcpp::NumericMatrix&)>& feed) {
  const Rcpp::List sites = survey["sites"];
  const linkage::Survey plan{read_sites(sites), INTEGER(column(sites, "block", INTSXP)),
                             Rcpp::as<std::vector<double>>(survey["edges"]),
                             Rcpp::as<std::vector<double>>(survey["strides"])};
  const int populations = survey["populations"];
  const int blocks = survey["blocks"];
  const int* end = plan.block + plan.sites.count;
  check_edges(plan.edges);
  require(plan.strides.size() + 1 == plan.edges.size() && populations > 0 && end != plan.block &&
          std::is_sorted(plan.block, end) && plan.block[0] >= 0 && end[-1] < blocks);
  for (const double stride : plan.strides) require(stride >= 1 && stride <= INT_MAX);
  const double each = linkage::Statistics::count(populations) -
                      populations * (populations + 1.0) / 2 + linkage::kDistanceSums;
  const double rows = each * static_cast<double>(plan.strides.size());
  require(rows <= INT_MAX, "There would be over 2^31 statistics.");
  Rcpp::NumericMatrix sums(static_cast<int>(rows), blocks);
  return demefit::reading([&]() -> SEXP {
    try {
      linkage::Meter meter(plan, populations, limit, demefit::widest_simd(), sums.begin());
      feed(meter, sums);
      return sums;
    } catch (const linkage::TooLarge& large) {
      return Rcpp::wrap(large.bytes);
    }
  });
}

}  // namespace

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_count_pairs(const Rcpp::List& sites, const std::vector<double>& edges) {
  check_edges(edges);
  const linkage::Sites places = read_sites(sites);
  return demefit::interruptibly([&] { return linkage::count_pairs(places, edges); });
}

// `calls` has a column for each site.
// [[Rcpp::export(rng = false)]]
SEXP cpp_measure_genotypes(const Rcpp::List& survey, const Rcpp::RawMatrix& calls,
                           const Rcpp::List& members, double limit) {
  const linkage::Members rows = read_members(members, survey["populations"], calls.nrow());
  return measure(survey, limit, [&](linkage::Meter& meter, Rcpp::NumericMatrix&) {
    require(static_cast<std::size_t>(calls.ncol()) == meter.sites().count);
    for (std::size_t site = 0; site < meter.sites().count; ++site) {
      meter.add(site, rows, calls.begin() + site * calls.nrow());
    }
  });
}

// `inputs` and `progress` are as for cpp_scan_calls(), and each input also has its `members`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_measure_calls(const Rcpp::List& survey, const Rcpp::List& inputs, bool imputed,
                       double limit, const Rcpp::Function& progress) {
  const int populations = survey["populations"];
  const auto contigs = Rcpp::as<std::vector<std::string>>(survey["contigs"]);
  const int* alternate = INTEGER(column(survey["sites"], "alternate", INTSXP));
  return measure(survey, limit, [&](linkage::Meter& meter, Rcpp::NumericMatrix& sums) {
    const linkage::Sites& sites = meter.sites();
    require(static_cast<std::size_t>(sites.contig[sites.count - 1]) < contigs.size());
    linkage::Feed feed(meter, contigs, alternate);
    for (int i = 0; i < inputs.size(); ++i) {
      const Rcpp::List input = inputs[i];
      const demefit::io::CallFile file = demefit::as_call_file(input, populations);
      progress(i + 1, 0);
      feed.read(file, read_members(input["members"], populations, file.groups.size()), imputed,
                limit, [&](double bytes) { progress(i + 1, bytes); });
    }
    if (!feed.finished()) throw demefit::io::InputError("The calls changed while they were read.");
    sums.attr("not_diploid") = feed.not_diploid();
  });
}
