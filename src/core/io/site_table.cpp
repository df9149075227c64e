#include "core/io/site_table.h"

#include <bitset>

#include "core/io/text.h"

namespace demefit::io {
namespace {

// The first so many windows that are met stand for all.
constexpr std::size_t sampled_windows = 4096;
constexpr std::uint64_t all_bits = ~std::uint64_t{0};

double bits_in(std::uint64_t word) { return static_cast<double>(std::bitset<64>(word).count()); }

const std::vector<Interval>* intervals_of(const Regions* regions, std::string_view contig) {
  if (regions == nullptr) return nullptr;
  const auto found = regions->find(contig);
  return found == regions->end() ? nullptr : &found->second;
}

double sites_within(const std::vector<Interval>* intervals, const Stretch& stretch) {
  if (intervals == nullptr) return 0;
  return callable_through(*intervals, stretch.last) -
         callable_through(*intervals, stretch.first - 1);
}

// A simulator rounds positions, so only its ID tells two of its sites apart.
std::uint32_t spelling_of(const Record& record, bool rounded) {
  if (!rounded && record.ref.size() == 1) return 0;
  const std::hash<std::string_view> hash;
  const std::size_t mixed = 31 * hash(record.ref) + hash(rounded ? record.id : record.alt);
  return static_cast<std::uint32_t>(mixed) | 1U;
}

std::uint8_t at_most_255(std::size_t value) {
  return static_cast<std::uint8_t>(std::min<std::size_t>(value, 255));
}

}  // namespace

SiteTable::SiteTable(std::size_t populations, const Regions* callable)
    : evidence(populations),
      most_copies(populations),
      callable_(callable),
      pattern_(populations + 1) {}

void SiteTable::start_file(std::shared_ptr<const Roster> roster) {
  site_ = {};
  site_.codes.assign(padded(roster->groups.size()), missing_call);
  marked_totals_ = {};
  ReadTotals reads = std::move(totals.reads);
  totals = Tally(std::move(roster));
  totals.reads = std::move(reads);
}

SiteTable SiteTable::empty_copy() const {
  SiteTable copy(most_copies.size(), callable_);
  copy.options = options;
  if (totals.roster) copy.start_file(totals.roster);
  return copy;
}

int SiteTable::contig_index(std::string_view name) {
  const auto [entry, is_new] =
      contig_indices_.try_emplace(std::string(name), static_cast<int>(contigs.size()));
  if (is_new) {
    contigs.emplace_back(name);
    intervals_.push_back(intervals_of(callable_, name));
  }
  return entry->second;
}

void SiteTable::enter_contig(std::string_view name) {
  if (contig_ >= 0 && name == contigs[contig_]) return;
  contig_ = contig_index(name);
  contested_ = intervals_of(options.contested, name);
  stretch_open_ = false;
}

double SiteTable::callable_sites(const Stretch& stretch) const {
  return callable_ == nullptr ? stretch.last - stretch.first + 1
                              : sites_within(intervals_[stretch.contig], stretch);
}

std::size_t SiteTable::classify(const Record& record) {
  enter_contig(record.contig);
  alleles_.read(record);
  used_.clear();
  counted_ = marked_ = false;
  const Fate kind = alleles_.kind();
  const Fate fate = record.passed ? kind : Fate::filtered;
  if (alleles_.changes().empty()) {
    const double last = std::max(record.position, kind == Fate::invariant ? record.end : 0);
    span_ = {contig_, record.position, last};
    sites_ = callable_sites(span_);
    ++tally(sites_ > 0 ? fate : Fate::outside);
    if (sites_ == 0 || kind != Fate::invariant) return 0;
    if (record.passed) return 1;
    add_invariant(record);
    return 0;
  }
  for (const Change& change : alleles_.changes()) {
    const double position = record.position + static_cast<double>(change.offset);
    if (callable_sites({contig_, position, position}) == 0) {
      ++tally(Fate::outside);
    } else if (fate == Fate::snp && change.alt != several_bases) {
      used_.push_back(change);
    } else {
      add_snp(record, change, fate == Fate::snp ? Fate::multiallelic : fate);
      marked_ = kind == Fate::snp && record.genotyped && record.ref.size() == 1 &&
                change.alt != several_bases;
    }
  }
  return used_.size();
}

void SiteTable::start_site(bool thorough) {
  site_.thorough = thorough;
  site_.has_reads = site_.has_likelihoods = false;
  site_.others.clear();
}

void SiteTable::add_marked() {
  if (!marked_totals_.roster) marked_totals_ = Tally(totals.roster);
  marked_totals_.add(site_, strictness());
  const auto minor = [](const Genotypes& all) { return std::min(all.alt, all.called - all.alt); };
  const int written = minor(marked_totals_.written);
  const Recalled& all = marked_totals_.recalled.back();
  marked.push_back(site_.has_reads
                       ? MarkedSnp{written, minor(all), std::min(all.ref_reads, all.alt_reads)}
                       : MarkedSnp{written, written, ample_reads});
}

void SiteTable::add_snp(const Record& record, const Change& change, Fate fate) {
  for (std::size_t p = 0; p < most_copies.size(); ++p) {
    const Copies copies = copies_in(p);
    most_copies[p] = std::max(most_copies[p], copies.all);
    alt.push_back(copies.alt);
    called.push_back(copies.called);
  }
  if (counted_) unread += totals.unread;
  evidence.add(counted_ ? &totals : nullptr, site_.has_reads);
  if (options.keep_calls && fate == Fate::snp) {
    const auto samples = static_cast<std::ptrdiff_t>(roster().groups.size());
    if (!counted_) std::fill_n(site_.codes.begin(), samples, not_diploid);
    calls.insert(calls.end(), site_.codes.begin(), site_.codes.begin() + samples);
  }
  const bool rounded = record.rounded || alleles_.numbered();
  snps.push_back({record.position + static_cast<double>(change.offset), contig_,
                  spelling_of(record, rounded), change.ref, change.alt, change.ancestral, fate,
                  at_most_255(record.ref.size()), at_most_255(change.offset), rounded});
  stretch_open_ = false;
  if (fate != Fate::snp) return;
  tagged += static_cast<double>(!record.ancestral.empty());
  ungenotyped += static_cast<double>(!record.genotyped);
  if (record.depth == 0) return;
  const double depth = std::min<double>(record.depth, most_reads);
  const auto [count, samples, reads, squares] = site_depths;
  site_depths = {count + 1, samples + static_cast<double>(roster().groups.size()), reads + depth,
                 squares + depth * depth};
}

void SiteTable::add_invariant(const Record& record) {
  for (std::size_t p = 0; p < most_copies.size(); ++p) {
    most_copies[p] = std::max(most_copies[p], copies_in(p).all);
    pattern_[p] = copies_in(p).called;
  }
  pattern_.back() = ref_is_ancestral(record) ? tagged_ancestral : untagged;
  if (!record.passed) pattern_.back() = failed_filter;
  if (sites_within(contested_, span_) > 0) {
    held.push_back({span_, pattern_, 0});
  } else {
    invariant[pattern_] += sites_;
  }
  if (stretch_open_ && span_.first > stretches.back().last) {
    stretches.back().last = span_.last;
  } else {
    stretches.push_back(span_);
  }
  stretch_open_ = true;

  // The first two windows of a block are enough to show that its sites are adjacent.
  const auto first = static_cast<std::uint64_t>(span_.first);
  const auto last = static_cast<std::uint64_t>(span_.last);
  for (std::uint64_t window = first / 64; window <= std::min(last / 64, first / 64 + 1); ++window) {
    const std::uint64_t from = window == first / 64 ? all_bits << first % 64 : all_bits;
    const std::uint64_t to = window == last / 64 ? all_bits >> (63 - last % 64) : all_bits;
    mark_window({contig_, window}, from & to);
  }
}

void SiteTable::mark_window(Window window, std::uint64_t sites) {
  if (windows_.size() < sampled_windows) {
    windows_[window] |= sites;
  } else if (const auto found = windows_.find(window); found != windows_.end()) {
    found->second |= sites;
  }
}

void SiteTable::append(const SiteTable& other) {
  std::vector<int> indices;
  indices.reserve(other.contigs.size());
  for (const std::string& name : other.contigs) indices.push_back(contig_index(name));
  for (Snp snp : other.snps) {
    snp.contig = indices[snp.contig];
    snps.push_back(snp);
  }
  alt.insert(alt.end(), other.alt.begin(), other.alt.end());
  called.insert(called.end(), other.called.begin(), other.called.end());
  evidence.append(other.evidence);
  marked.insert(marked.end(), other.marked.begin(), other.marked.end());
  calls.insert(calls.end(), other.calls.begin(), other.calls.end());
  for (const auto& [pattern, sites] : other.invariant) invariant[pattern] += sites;
  for (const auto& [contig, first, last] : other.stretches) {
    stretches.push_back({indices[contig], first, last});
  }
  for (const HeldRecord& record : other.held) {
    const auto& [contig, first, last] = record.sites;
    held.push_back({{indices[contig], first, last}, record.pattern, file_ends.size()});
  }
  for (const auto& [window, sites] : other.windows_) {
    mark_window({indices[window.first], window.second}, sites);
  }
  for (std::size_t p = 0; p < most_copies.size(); ++p) {
    most_copies[p] = std::max(most_copies[p], other.most_copies[p]);
  }
  for (std::size_t fate = 0; fate < fate_count; ++fate) records[fate] += other.records[fate];
  totals.samples += other.totals.samples;
  totals.reads += other.totals.reads;
  for (std::size_t i = 0; i < site_depths.size(); ++i) site_depths[i] += other.site_depths[i];
  tagged += other.tagged;
  ungenotyped += other.ungenotyped;
  unread += other.unread;
}

void SiteTable::keep_only(const std::vector<bool>& kept) {
  std::size_t row = 0;
  std::size_t left = 0;
  for (std::size_t& end : file_ends) {
    for (; row < end; ++row) left += static_cast<std::size_t>(kept[row]);
    end = left;
  }
  keep_rows(snps, 1, kept);
  keep_rows(alt, most_copies.size(), kept);
  keep_rows(called, most_copies.size(), kept);
  evidence.keep_only(kept);
}

void SiteTable::check_size(double memory_limit) const {
  constexpr std::size_t per_node = 128;
  const std::size_t per_pattern = per_node + pattern_.size() * sizeof(int);
  const std::size_t bytes = snps.size() * sizeof(Snp) + 2 * alt.size() * sizeof(int) +
                            evidence.bytes() + marked.size() * sizeof(MarkedSnp) +
                            stretches.size() * sizeof(Stretch) + contigs.size() * per_node +
                            (invariant.size() + held.size()) * per_pattern;
  if (static_cast<double>(bytes) <= memory_limit) return;
  throw InputError(
      "The counts outgrow the memory limit. Choose fewer populations or chromosomes, or raise "
      "options(demefit.memory_limit = ).");
}

Spacing SiteTable::spacing() const {
  if (windows_.empty()) return {0, 0};
  auto windows = windows_;
  for (const Snp& snp : snps) {
    const auto position = static_cast<std::uint64_t>(snp.position);
    const auto found = windows.find({snp.contig, position / 64});
    if (found != windows.end()) found->second |= std::uint64_t{1} << position % 64;
  }
  constexpr std::uint64_t every_third = 0x9249249249249249;
  const auto pairs_of = [](double sites) { return sites * (sites - 1) / 2; };
  double sites = 0;
  double adjacent = 0;
  double pairs = 0;
  double in_frame = 0;
  for (const auto& window : windows) {
    const std::uint64_t bits = window.second;
    sites += bits_in(bits << 1U);
    adjacent += bits_in(bits & (bits << 1U));
    pairs += pairs_of(bits_in(bits));
    for (unsigned frame = 0; frame < 3; ++frame) {
      in_frame += pairs_of(bits_in(bits & (every_third << frame)));
    }
  }
  return {adjacent / std::max(sites, 1.0), in_frame / std::max(pairs, 1.0)};
}

}  // namespace demefit::io
