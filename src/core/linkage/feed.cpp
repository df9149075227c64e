#include "core/linkage/feed.h"

#include <algorithm>
#include <numeric>

namespace demefit::linkage {
namespace {

int diploid_copies(const Members& members, const std::uint8_t* calls) {
  int copies = 0;
  for (const std::vector<int>& own : members) {
    for (const int sample : own) {
      if (sample >= 0 && calls[sample] != io::not_diploid) {
        copies += io::copies_of(calls[sample]).called;
      }
    }
  }
  return copies;
}

}  // namespace

Feed::Feed(Meter& meter, const std::vector<std::string>& contigs, const int* alternate)
    : meter_(meter),
      alternate_(alternate),
      seen_(meter.sites().count),
      not_diploid_(contigs.size()) {
  for (std::size_t i = 0; i < contigs.size(); ++i) contigs_[contigs[i]] = static_cast<int>(i);
}

void Feed::read(const io::CallFile& file, const Members& members, bool imputed, double memory_limit,
                const std::function<void(double)>& progress) {
  io::SiteTable table(members.size(), nullptr);
  table.options.imputed = imputed;
  table.options.keep_calls = true;
  const auto report = [&](double bytes) {
    drain(table, members, file.groups.size());
    progress(bytes);
  };
  io::scan_file(file, memory_limit, report, table);
  drain(table, members, file.groups.size());
}

void Feed::drain(io::SiteTable& table, const Members& members, std::size_t samples) {
  const std::uint8_t* next_calls = table.calls.data();
  int last = -1;
  int contig = -1;
  for (std::size_t i = 0; i < table.snps.size(); ++i) {
    const io::Snp& snp = table.snps[i];
    if (snp.fate != io::Fate::snp) continue;
    const std::uint8_t* calls = std::exchange(next_calls, next_calls + samples);
    if (std::exchange(last, snp.contig) != snp.contig) {
      const auto found = contigs_.find(table.contigs[snp.contig]);
      contig = found == contigs_.end() ? -1 : found->second;
    }
    if (contig < 0) continue;
    const auto total = [&](const std::vector<int>& counts) {
      const int* row = &counts[i * members.size()];
      return std::accumulate(row, row + members.size(), 0);
    };
    const std::size_t site = claim(contig, snp, total(table.alt));
    if (site == seen_.size()) continue;
    const bool odd = std::find(calls, next_calls, io::not_diploid) != next_calls;
    if (odd && total(table.called) != diploid_copies(members, calls)) ++not_diploid_[contig];
    meter_.add(site, members, calls);
  }
  table.snps.clear();
  table.alt.clear();
  table.called.clear();
  table.calls.clear();
  table.stretches.clear();
}

std::size_t Feed::claim(int contig, const io::Snp& snp, int alternate) {
  const Sites& sites = meter_.sites();
  const auto place = [&](std::size_t i) { return std::pair{sites.contig[i], sites.position[i]}; };
  const std::pair wanted{contig, snp.position};
  const auto here = [&](std::size_t i) { return i < sites.count && place(i) == wanted; };
  std::size_t first = next_;
  if (!here(first) || (first > 0 && here(first - 1))) {
    const auto [low, high] = std::equal_range(sites.contig, sites.contig + sites.count, contig);
    first = std::lower_bound(sites.position + (low - sites.contig),
                             sites.position + (high - sites.contig), snp.position) -
            sites.position;
  }
  // A simulator's sites may share a position, and only their spelling tells them from repeats.
  if (here(first + 1) && !tied_.emplace(first, snp.spelling).second) return sites.count;
  for (std::size_t site = first; here(site); ++site) {
    if (seen_[site] || alternate_[site] != alternate) continue;
    seen_[site] = true;
    ++taken_;
    next_ = site + 1;
    return site;
  }
  return sites.count;
}

}  // namespace demefit::linkage
