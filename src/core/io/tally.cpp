#include "core/io/tally.h"

#include <algorithm>
#include <cmath>

namespace demefit::io {
namespace {

constexpr int bins = ReadTotals::bins;
// No caller loses a site with so many reads of each allele.
constexpr int safe_reads = 10;

// By a CallCode's last four bits.
constexpr std::array<Kinds, 16> kind_of{
    Kinds{1, 0, 0, 0}, Kinds{0, 1, 0, 0}, Kinds{0, 0, 1, 0}, Kinds{},
    Kinds{0, 0, 0, 1}, Kinds{0, 0, 0, 1}, Kinds{},           Kinds{},
    Kinds{},           Kinds{},           Kinds{},           Kinds{},
    Kinds{},           Kinds{},           Kinds{},           Kinds{0, 0, 0, 1}};

// m of d reads favour the heterozygote if 2^-d > e^m (1 - e)^(d - m), that is, if m / d is above
// log(2 (1 - e)) / log((1 - e) / e). That is kept here in units of 2^-32.
const auto least_share = static_cast<std::int64_t>(0x1p32 * std::log(2 * (1 - assumed_error)) /
                                                   std::log((1 - assumed_error) / assumed_error));

int likeliest_genotype(int ref, int alt) {
  const auto least = static_cast<int>((least_share * (ref + alt)) >> 32);
  return static_cast<int>(alt > least) + static_cast<int>(ref <= least);
}

std::size_t cell(std::int64_t row, std::int64_t column) {
  return static_cast<std::size_t>(row * bins + std::min<std::int64_t>(column, bins - 1));
}

std::uint8_t capped(std::int64_t reads) {
  return static_cast<std::uint8_t>(std::min<std::int64_t>(reads, ample_reads));
}

template <class Value>
void add_each(std::vector<Value>& sums, const std::vector<Value>& values) {
  sums.resize(std::max(sums.size(), values.size()));
  for (std::size_t i = 0; i < values.size(); ++i) sums[i] += values[i];
}

}  // namespace

Roster::Roster(std::vector<int> groups, const std::vector<bool>& haploid, std::size_t populations)
    : groups(std::move(groups)), members(populations + 1) {
  for (std::size_t sample = 0; sample < this->groups.size(); ++sample) {
    members[this->groups[sample]].push_back(sample);
    if (haploid[sample] && !left_out(sample)) pseudo_haploid.push_back(sample);
  }
}

void SampleTotals::operator+=(const SampleTotals& other) {
  snps += other.snps;
  kinds.resize(std::max(kinds.size(), other.kinds.size()));
  for (std::size_t i = 0; i < other.kinds.size(); ++i) kinds[i] += other.kinds[i];
  extras.resize(std::max(extras.size(), other.extras.size()));
  for (std::size_t i = 0; i < other.extras.size(); ++i) {
    const Extra& more = other.extras[i];
    extras[i].reads += more.reads;
    extras[i].with_depth += more.with_depth;
    extras[i].other_calls += more.other_calls;
    extras[i].other_heterozygous += more.other_heterozygous;
    extras[i].other_ploidy = std::max(extras[i].other_ploidy, more.other_ploidy);
  }
}

void ReadTotals::operator+=(const ReadTotals& other) {
  add_each(depths, other.depths);
  add_each(free_depths, other.free_depths);
  add_each(balance, other.balance);
  add_each(mirror, other.mirror);
  with_alleles += other.with_alleles;
  contradicted += other.contradicted;
}

Tally::Tally(std::shared_ptr<const Roster> roster)
    : roster(std::move(roster)),
      copies(this->roster->members.size()),
      heterozygotes(copies.size()),
      recalled(copies.size()) {
  samples.kinds.resize(this->roster->groups.size());
}

void Tally::add(SiteCalls& calls, bool imputed) {
  written = {};
  unread = 0;
  samples.snps += static_cast<double>(calls.thorough);
  if (calls.has_reads && !imputed) set_aside_unread(calls);
  const std::size_t groups = copies.size() - (calls.thorough ? 0 : 1);
  for (std::size_t group = 0; group < groups; ++group) sum_group(calls, group);
  add_others(calls);
  for (std::size_t group = 0; group < groups; ++group) {
    written.alt += copies[group].alt;
    written.called += copies[group].called;
  }
  if (calls.thorough && calls.has_reads) recall(calls);
  for (const std::size_t sample : roster->pseudo_haploid) {
    const CallCode code = calls.codes[sample];
    if (code == not_diploid || code == 1) continue;
    const int whole = static_cast<int>(code <= 2);
    copies[roster->groups[sample]] += {-static_cast<int>(code == 2), -whole, -1};
    heterozygotes[roster->groups[sample]] = unknown;
  }
}

void Tally::set_aside_unread(SiteCalls& calls) {
  const auto set_aside = [&](std::size_t sample, const Copies& call) {
    written.alt += call.alt;
    written.called += call.called;
    unread += static_cast<int>(call.called > 0 && !roster->left_out(sample));
  };
  for (std::size_t sample = 0; sample < calls.reads.size(); ++sample) {
    if (calls.reads[sample].depth != 0 || calls.codes[sample] == not_diploid) continue;
    set_aside(sample, copies_of(calls.codes[sample]));
    calls.codes[sample] = missing_call;
  }
  for (auto& [sample, call] : calls.others) {
    if (calls.reads[sample].depth != 0) continue;
    set_aside(sample, call);
    call.alt = call.called = 0;
  }
}

void Tally::sum_group(const SiteCalls& calls, std::size_t group) {
  const std::vector<std::size_t>& members = roster->members[group];
  const CallCode* const codes = calls.codes.data();
  Kinds sum{};
  if (calls.thorough) {
    Kinds* const kinds = samples.kinds.data();
    for (const std::size_t sample : members) {
      const Kinds kind = kind_of[codes[sample] & 15U];
      sum += kind;
      kinds[sample] += kind;
    }
  } else {
    for (const std::size_t sample : members) sum += kind_of[codes[sample] & 15U];
  }
  copies[group] = {static_cast<int>(sum[1] + 2 * sum[2]),
                   static_cast<int>(2 * (sum[0] + sum[1] + sum[2])),
                   static_cast<int>(2 * (members.size() - sum[3]))};
  heterozygotes[group] = static_cast<int>(sum[1]);
  written.heterozygotes += heterozygotes[group];
  if (sum[3] == 0) return;
  for (const std::size_t sample : members) {
    if (codes[sample] != 4 && codes[sample] != 5) continue;
    copies[group] += copies_of(codes[sample]);
    heterozygotes[group] = unknown;
  }
}

void Tally::add_others(const SiteCalls& calls) {
  if (!calls.others.empty()) samples.extras.resize(roster->groups.size());
  for (const auto& [sample, call] : calls.others) {
    copies[roster->groups[sample]] += call;
    if (!calls.thorough || call.called == 0) continue;
    heterozygotes[roster->groups[sample]] = unknown;
    SampleTotals::Extra& extra = samples.extras[sample];
    ++extra.other_calls;
    extra.other_heterozygous += static_cast<int>(call.alt > 0 && call.alt < call.called);
    extra.other_ploidy = std::max(extra.other_ploidy, call.all);
    if (!calls.has_reads || calls.reads[sample].depth == unknown) continue;
    extra.reads += calls.reads[sample].depth;
    ++extra.with_depth;
  }
}

void Tally::recall(SiteCalls& calls) {
  if (calls.has_likelihoods) infer_reads(calls);
  if (reads.depths.empty()) {
    samples.extras.resize(roster->groups.size());
    reads.depths.resize(copies.size() * bins);
    reads.free_depths.resize(copies.size() * bins);
    reads.balance.resize(cell(bins, 0));
    reads.mirror.resize(cell(bins, 0));
  }
  ReadSums site;
  Recalled all;
  for (std::size_t group = 0; group < copies.size(); ++group) {
    const ReadSums sums = recall_group(calls, group);
    site = {site.ref + sums.ref, site.alt + sums.alt, site.surplus + sums.surplus};
    Recalled& found = recalled[group];
    all.alt += found.alt;
    all.called += found.called;
    all.heterozygotes += found.heterozygotes;
    if (heterozygotes[group] == unknown) found.heterozygotes = unknown;
  }
  all.ref_reads = capped(site.ref);
  all.alt_reads = capped(site.alt);
  recalled.back() = all;
  if (site.alt < ample_reads) {
    ++reads.mirror[cell(std::min<std::int64_t>(site.alt, bins - 1), site.alt + site.surplus)];
  }
  // Collapsed paralogs have twice the depth, and most samples heterozygous.
  const bool paralog = all.called >= 16 && all.heterozygotes > 0.3 * all.called;
  if (!paralog && std::min(site.ref, site.alt) >= safe_reads) add_free_calls(calls, site);
}

// A call that is not a whole diploid one, or does not give its reads, stands as it is.
Tally::ReadSums Tally::recall_group(SiteCalls& calls, std::size_t group) {
  ReadSums sums;
  Genotypes found;
  Copies replaced;
  int with_alleles = 0;
  int contradicted = 0;
  std::int64_t* const depths = &reads.depths[group * bins];
  const CallCode* const codes = calls.codes.data();
  Reads* const all_reads = calls.reads.data();
  SampleTotals::Extra* const extras = samples.extras.data();
  for (const std::size_t sample : roster->members[group]) {
    const auto code = static_cast<int>(codes[sample]);
    if (code > 2) continue;
    Reads& call = all_reads[sample];
    int depth = call.ref + call.alt;
    int genotype = code;
    if (depth > 0) {
      genotype = likeliest_genotype(call.ref, call.alt);
      ++with_alleles;
      contradicted += static_cast<int>((genotype ^ code) == 2);
      sums.ref += call.ref;
      sums.alt += call.alt;
      sums.surplus += std::int64_t{genotype & 1} * (call.ref - call.alt);
    } else if (depth == 0 && call.depth <= 0) {
      replaced += copies_of(code);
      continue;
    } else {
      depth = call.depth;
      call.ref = call.alt = unknown;
      sums.ref += code < 2 ? ample_reads : 0;
      sums.alt += code > 0 ? ample_reads : 0;
    }
    found.alt += genotype - code;
    found.heterozygotes += genotype & 1;
    if (depth <= 0) continue;
    ++depths[std::min(depth, bins - 1)];
    extras[sample].reads += depth;
    ++extras[sample].with_depth;
  }
  found.alt += copies[group].alt - replaced.alt;
  found.called = copies[group].called - replaced.called;
  recalled[group] = {found, capped(sums.ref), capped(sums.alt)};
  reads.with_alleles += with_alleles;
  reads.contradicted += contradicted;
  return sums;
}

void Tally::add_free_calls(const SiteCalls& calls, const ReadSums& site) {
  const std::int64_t most_ref = site.ref - safe_reads;
  const std::int64_t most_alt = site.alt - safe_reads;
  std::int64_t* const depths = reads.free_depths.data();
  std::int64_t* const balance = reads.balance.data();
  const int* group = roster->groups.data();
  const CallCode* code = calls.codes.data();
  for (const Reads& call : calls.reads) {
    const int depth = std::max(call.ref + call.alt, 0);
    const bool free = depth > 0 && call.ref <= most_ref && call.alt <= most_alt;
    const std::int64_t weight = static_cast<int>(*code++ <= 2) & static_cast<int>(free);
    depths[cell(*group++, depth)] += weight;
    if (free && depth < bins) balance[cell(call.ref, call.alt)] += weight;
  }
}

}  // namespace demefit::io
