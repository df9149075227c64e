#include "core/io/tally.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "core/calls/draws.h"

namespace demefit::io {
namespace {

using calls::assumed_error;

constexpr int bins = ReadTotals::bins;
// No caller loses a site with so many reads of each allele.
constexpr int safe_reads = 10;

// m of d reads favour the heterozygote if 2^-d > e^m (1 - e)^(d - m), that is, if m / d is above
// log(2 (1 - e)) / log((1 - e) / e).
const auto least_share = static_cast<float>(std::log(2 * (1 - assumed_error)) /
                                            std::log((1 - assumed_error) / assumed_error));

// Loops over a Row have no branches, so that compilers turn them into vector instructions.
using Row = std::array<int, lanes>;
using CodeRow = std::array<CallCode, lanes>;

// A group's diploid calls with 0, 1 and 2 alternate copies, and its missing ones.
std::array<int, 4> count_codes(const CallCode* codes, const std::vector<Roster::Block>& blocks) {
  std::array<int, 4> counts{};
  for (auto block = blocks.begin(); block != blocks.end();) {
    std::array<Bytes, 4> sums{};
    const auto last = block + std::min<std::ptrdiff_t>(blocks.end() - block, 255 / lanes);
    for (; block != last; ++block) {
      const Bytes own = load<Bytes>(codes + block->first) | block->outside;
      sums = {sums[0] - (own == 0), sums[1] - (own == 1), sums[2] - (own == 2),
              sums[3] - (own == missing_call)};
    }
    counts = {counts[0] + sum_of(sums[0]), counts[1] + sum_of(sums[1]), counts[2] + sum_of(sums[2]),
              counts[3] + sum_of(sums[3])};
  }
  return counts;
}

std::size_t cell(std::int64_t row, std::int64_t column) {
  return static_cast<std::size_t>(row * bins + std::min<std::int64_t>(column, bins - 1));
}

std::uint8_t capped(std::int64_t reads) {
  return static_cast<std::uint8_t>(std::min<std::int64_t>(reads, ample_reads));
}

// `values` come in whole blocks of `lanes`.
template <class Value>
void add_each(std::vector<Value>& sums, const std::vector<Value>& values) {
  sums.resize(std::max(sums.size(), values.size()));
  for (std::size_t first = 0; first < values.size(); first += lanes) {
    const auto more = load<std::array<Value, lanes>>(&values[first]);
    Value* const to = &sums[first];
    for (std::size_t i = 0; i < lanes; ++i) to[i] += more[i];
  }
}

}  // namespace

Roster::Roster(std::vector<int> groups, const std::vector<bool>& haploid, std::size_t populations)
    : groups(std::move(groups)), blocks(populations + 1), members(populations + 1) {
  for (std::size_t sample = 0; sample < this->groups.size(); ++sample) {
    members[this->groups[sample]].push_back(sample);
    if (haploid[sample] && !left_out(sample)) pseudo_haploid.push_back(sample);
    std::vector<Block>& own = blocks[this->groups[sample]];
    const std::size_t first = sample - sample % lanes;
    if (own.empty() || own.back().first != first) own.push_back({~Bytes{}, first});
    own.back().outside[sample % lanes] = 0;
  }
}

void GenotypeCounts::make_room(std::size_t size, int sites) {
  if (latest_.size() < size) latest_.resize(size);
  latest_sites_ += sites;
  if (latest_sites_ <= 255) return;
  earlier_.resize(latest_.size());
  for (std::size_t i = 0; i < latest_.size(); ++i) earlier_[i] += latest_[i];
  std::fill(latest_.begin(), latest_.end(), 0);
  latest_sites_ = sites;
}

void GenotypeCounts::add(const std::vector<CallCode>& codes) {
  using Counts = std::uint8_t __attribute__((vector_size(lanes)));
  make_room(3 * codes.size(), 1);
  std::uint8_t* row = latest_.data();
  const auto count = [&](Bytes found) {
    const Counts sums = load<Counts>(row) - load<Counts>(&found);
    std::memcpy(row, &sums, lanes);
    row += lanes;
  };
  const CallCode* const end = codes.data() + codes.size();
  for (const CallCode* at = codes.data(); at != end; at += lanes) {
    const auto block = load<Bytes>(at);
    count(block == 0);
    count(block == 1);
    count(block == 2);
  }
}

void GenotypeCounts::operator+=(const GenotypeCounts& other) {
  make_room(other.latest_.size(), other.latest_sites_);
  add_each(latest_, other.latest_);
  add_each(earlier_, other.earlier_);
}

std::uint32_t GenotypeCounts::count(std::size_t sample, std::size_t copies) const {
  const std::size_t at = (sample / lanes * 3 + copies) * lanes + sample % lanes;
  return (earlier_.empty() ? 0 : earlier_[at]) + (latest_.empty() ? 0 : latest_[at]);
}

void SampleTotals::operator+=(const SampleTotals& other) {
  snps += other.snps;
  genotypes += other.genotypes;
  doubletons.insert(doubletons.end(), other.doubletons.begin(), other.doubletons.end());
  add_each(reads, other.reads);
  add_each(with_depth, other.with_depth);
  others.resize(std::max(others.size(), other.others.size()));
  for (std::size_t i = 0; i < other.others.size(); ++i) {
    const Others& more = other.others[i];
    others[i].calls += more.calls;
    others[i].heterozygous += more.heterozygous;
    others[i].ploidy = std::max(others[i].ploidy, more.ploidy);
  }
}

void ReadTotals::operator+=(const ReadTotals& other) {
  for (int level = 0; level <= levels; ++level) add_each(depths[level], other.depths[level]);
  add_each(balance, other.balance);
  add_each(mirror, other.mirror);
  with_alleles += other.with_alleles;
  inferred += other.inferred;
  contradicted += other.contradicted;
}

Tally::Tally(std::shared_ptr<const Roster> roster)
    : roster(std::move(roster)),
      copies(this->roster->members.size()),
      heterozygotes(copies.size()),
      recalled(copies.size()),
      odd_(copies.size()) {}

void Tally::add(SiteCalls& calls, calls::Strictness strictness) {
  written = {};
  unread = 0;
  samples.snps += static_cast<double>(calls.thorough);
  if (calls.has_likelihoods) infer_reads(calls);
  if (calls.has_reads && strictness.depth > 0) set_aside_shallow(calls, strictness.depth);
  if (calls.has_reads && strictness.depth > 1) set_aside_unsure(calls, strictness);
  if (calls.thorough) samples.genotypes.add(calls.codes);
  if (calls.thorough && calls.has_reads) make_room_for_reads(calls.codes.size());
  const std::size_t groups = copies.size() - (calls.thorough ? 0 : 1);
  for (std::size_t group = 0; group < groups; ++group) sum_group(calls, group);
  add_others(calls);
  for (std::size_t group = 0; group < groups; ++group) {
    written.alt += copies[group].alt;
    written.called += copies[group].called;
  }
  if (calls.thorough && written.heterozygotes == 2) add_doubleton(calls);
  if (calls.thorough && calls.has_reads) recall(calls);
  for (const std::size_t sample : roster->pseudo_haploid) {
    const CallCode code = calls.codes[sample];
    if (code == not_diploid || code == 1) continue;
    const int whole = static_cast<int>(code <= 2);
    copies[roster->groups[sample]] += {-static_cast<int>(code == 2), -whole, -1};
    heterozygotes[roster->groups[sample]] = unknown;
  }
}

void Tally::set_aside(const Copies& call, CallCode code) {
  written.alt += call.alt;
  written.called += call.called;
  written.heterozygotes += static_cast<int>(code == 1);
}

void Tally::set_aside_shallow(SiteCalls& calls, int least_depth) {
  // As an unsigned number, an unknown depth is the greatest.
  const auto shallow = [=](int depth) {
    return static_cast<unsigned>(depth) < static_cast<unsigned>(least_depth);
  };
  const auto drop = [&](std::size_t sample, const Copies& call) {
    set_aside(call, calls.codes[sample]);
    const bool had_none = call.called > 0 && calls.depths[sample] == 0;
    unread += static_cast<int>(had_none && !roster->left_out(sample));
  };
  for (std::size_t first = 0; first < calls.codes.size(); first += lanes) {
    const int* const depths = &calls.depths[first];
    CallCode* const codes = &calls.codes[first];
    int found = 0;
    for (std::size_t i = 0; i < lanes; ++i)
      found |= mask(shallow(depths[i])) & (codes[i] ^ missing_call);
    for (std::size_t i = 0; found != 0 && i < lanes; ++i) {
      if (!shallow(depths[i]) || codes[i] == not_diploid) continue;
      drop(first + i, copies_of(codes[i]));
      codes[i] = missing_call;
    }
  }
  for (auto& [sample, call] : calls.others) {
    if (!shallow(calls.depths[sample])) continue;
    drop(sample, call);
    call.alt = call.called = 0;
  }
}

// A call that gives only its depth, as at an invariant site, is taken to be a plain homozygote.
void Tally::set_aside_unsure(SiteCalls& calls, calls::Strictness strictness) {
  if (!quality_) quality_.emplace(strictness);
  const auto reads_of = [&](std::size_t sample) -> std::array<int, 2> {
    const int ref = calls.ref_reads[sample];
    return {ref < 0 ? calls.depths[sample] : ref, std::max(calls.alt_reads[sample], 0)};
  };
  std::uint64_t seed = 0;
  for (std::size_t sample = 0; sample < roster->groups.size(); ++sample) {
    if (roster->left_out(sample)) continue;
    const auto [ref, alt] = reads_of(sample);
    seed = 1'000'003 * seed + static_cast<std::uint64_t>(ref + alt);
  }
  calls::Draws draws(seed);
  for (std::size_t sample = 0; sample < roster->groups.size(); ++sample) {
    CallCode& code = calls.codes[sample];
    const auto [ref, alt] = reads_of(sample);
    if (code > 2 || ref < 0 || (!calls.thorough && roster->left_out(sample))) continue;
    if (draws.uniform() < quality_->kept(ref, alt)) continue;
    set_aside(copies_of(code), code);
    code = missing_call;
  }
}

void Tally::sum_group(const SiteCalls& calls, std::size_t group) {
  const std::vector<std::size_t>& members = roster->members[group];
  const CallCode* const codes = calls.codes.data();
  const auto [none, one, two, missing] = count_codes(codes, roster->blocks[group]);
  const int whole = none + one + two;
  copies[group] = {one + 2 * two, 2 * whole, 2 * (whole + missing)};
  odd_[group] = {};
  heterozygotes[group] = one;
  written.heterozygotes += one;
  if (whole + missing == static_cast<int>(members.size())) return;
  for (const std::size_t sample : members) {
    if (codes[sample] != 4 && codes[sample] != 5) continue;
    odd_[group] += copies_of(codes[sample]);
    heterozygotes[group] = unknown;
  }
  copies[group] += odd_[group];
}

void Tally::add_others(const SiteCalls& calls) {
  if (!calls.others.empty()) samples.others.resize(roster->groups.size());
  for (const auto& [sample, call] : calls.others) {
    copies[roster->groups[sample]] += call;
    if (!calls.thorough || call.called == 0) continue;
    odd_[roster->groups[sample]] += call;
    heterozygotes[roster->groups[sample]] = unknown;
    SampleTotals::Others& others = samples.others[sample];
    ++others.calls;
    others.heterozygous += static_cast<int>(call.alt > 0 && call.alt < call.called);
    others.ploidy = std::max(others.ploidy, call.all);
    if (!calls.has_reads || calls.depths[sample] == unknown) continue;
    samples.reads[sample] += calls.depths[sample];
    ++samples.with_depth[sample];
  }
}

void Tally::add_doubleton(const SiteCalls& calls) {
  if (std::min(written.alt, written.called - written.alt) != 2) return;
  const std::string_view codes(reinterpret_cast<const char*>(calls.codes.data()),
                               calls.codes.size());
  const std::size_t first = codes.find('\1');
  const std::size_t second = codes.find('\1', first + 1);
  // A heterozygote may have been set aside.
  if (second == std::string_view::npos) return;
  for (const std::size_t sample : {first, second}) {
    samples.doubletons.push_back(static_cast<int>(sample));
  }
}

void Tally::make_room_for_reads(std::size_t size) {
  if (!again_.codes.empty()) return;
  again_.codes.resize(size);
  again_.make_room_for_reads();
  samples.reads.resize(size);
  samples.with_depth.resize(size);
  reads.balance.resize(cell(bins, 0));
  reads.mirror.resize(cell(bins, 0));
}

void Tally::recall(SiteCalls& calls) {
  const double earlier = reads.with_alleles;
  const std::int64_t surplus = recall_samples(calls);
  if (calls.has_likelihoods) reads.inferred += reads.with_alleles - earlier;
  ReadSums site;
  Recalled all;
  for (std::size_t group = 0; group < copies.size(); ++group) {
    if (group + 1 == copies.size()) all.level = add_depths(site);
    const ReadSums sums = recall_group(group);
    site = {site.ref + sums.ref, site.alt + sums.alt, site.depth + sums.depth,
            site.with_depth + sums.with_depth};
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
    ++reads.mirror[cell(std::min<std::int64_t>(site.alt, bins - 1), site.alt + surplus)];
  }
  // Collapsed paralogs have twice the depth, and most samples heterozygous.
  const bool paralog = all.called >= 16 && all.heterozygotes > 0.3 * all.called;
  if (!paralog && std::min(site.ref, site.alt) >= safe_reads) add_free_calls(calls, site);
}

// Fills `again_`, and returns the surplus of REF over ALT reads in heterozygotes. A call that does
// not give its reads stands as it is, and one that has none is missing.
std::int64_t Tally::recall_samples(const SiteCalls& calls) {
  const float share = least_share;
  std::int64_t surplus = 0;
  for (std::size_t first = 0; first < calls.codes.size(); first += lanes) {
    auto codes = load<CodeRow>(&calls.codes[first]);
    auto depths = load<Row>(&calls.depths[first]);
    auto refs = load<Row>(&calls.ref_reads[first]);
    auto alts = load<Row>(&calls.alt_reads[first]);
    std::uint32_t* const with_depth = &samples.with_depth[first];
    int with_alleles = 0;
    int contradicted = 0;
    int more_ref = 0;
    for (std::size_t i = 0; i < lanes; ++i) {
      const int code = codes[i];
      const int ref = refs[i];
      const int alt = alts[i];
      const int both = ref + alt;
      const int whole = mask(code <= 2);
      const int deep = mask(depths[i] > 0);
      const int read = whole & mask(both > 0);
      const int stands = whole & ~read & (mask(both < 0) | deep);
      const int least = static_cast<int>(share * static_cast<float>(both));
      const int likeliest = read & (1 + mask(ref > least) - mask(alt > least));
      with_alleles -= read;
      contradicted -= read & mask((likeliest ^ code) == 2);
      more_ref += mask(likeliest == 1) & (ref - alt);
      codes[i] =
          static_cast<CallCode>(likeliest | (stands & code) | (~(read | stands) & missing_call));
      refs[i] = (read & ref) | (stands & mask(code < 2) & ample_reads);
      alts[i] = (read & alt) | (stands & mask(code > 0) & ample_reads);
      depths[i] = (read & both) | (stands & deep & depths[i]);
      with_depth[i] -= read | (stands & deep);
    }
    std::memcpy(&again_.codes[first], &codes, sizeof codes);
    std::memcpy(&again_.depths[first], &depths, sizeof depths);
    std::memcpy(&again_.ref_reads[first], &refs, sizeof refs);
    std::memcpy(&again_.alt_reads[first], &alts, sizeof alts);
    reads.with_alleles += with_alleles;
    reads.contradicted += contradicted;
    surplus += more_ref;
  }
  return surplus;
}

Tally::ReadSums Tally::recall_group(std::size_t group) {
  ReadSums sums;
  for (const std::size_t sample : roster->members[group]) {
    const int depth = again_.depths[sample];
    sums = {sums.ref + again_.ref_reads[sample], sums.alt + again_.alt_reads[sample],
            sums.depth + depth, sums.with_depth + static_cast<int>(depth > 0)};
    samples.reads[sample] += depth;
  }
  const auto [none, one, two, missing] = count_codes(again_.codes.data(), roster->blocks[group]);
  const Copies& odd = odd_[group];
  const Genotypes found{odd.alt + one + 2 * two, odd.called + 2 * (none + one + two), one};
  recalled[group] = {found, capped(sums.ref), capped(sums.alt)};
  return sums;
}

// Returns the site's level.
std::uint8_t Tally::add_depths(const ReadSums& populations) {
  if (populations.with_depth == 0) return 0;
  const float mean =
      static_cast<float>(populations.depth) / static_cast<float>(populations.with_depth);
  const int level = std::min(1 + static_cast<int>(5 * std::log2(mean)), ReadTotals::levels);
  reads.depths[level].resize((copies.size() - 1) * bins);
  const int* const depths = again_.depths.data();
  for (std::size_t group = 0; group + 1 < copies.size(); ++group) {
    std::int64_t* const counts = &reads.depths[level][group * bins];
    for (const std::size_t sample : roster->members[group]) {
      ++counts[std::min(depths[sample], bins - 1)];
    }
  }
  return static_cast<std::uint8_t>(level);
}

// Other calls go to the cell for no reads, which is then emptied.
void Tally::add_free_calls(const SiteCalls& calls, const ReadSums& site) {
  const auto most = [](std::int64_t sum) {
    return static_cast<int>(std::min<std::int64_t>(sum - safe_reads, most_reads));
  };
  const int most_ref = most(site.ref);
  const int most_alt = most(site.alt);
  std::int64_t* const balance = reads.balance.data();
  const std::size_t samples = roster->groups.size();
  for (std::size_t first = 0; first < samples; first += lanes) {
    const CallCode* const codes = &calls.codes[first];
    const int* const refs = &calls.ref_reads[first];
    const int* const alts = &calls.alt_reads[first];
    Row cells;
    for (std::size_t i = 0; i < lanes; ++i) {
      const int both = refs[i] + alts[i];
      cells[i] = mask(codes[i] <= 2) & mask(both > 0) & mask(refs[i] <= most_ref) &
                 mask(alts[i] <= most_alt) & mask(both < bins) & (refs[i] * bins + alts[i]);
    }
    for (std::size_t i = 0; i < std::min(lanes, samples - first); ++i) ++balance[cells[i]];
  }
  balance[0] = 0;
}

}  // namespace demefit::io
