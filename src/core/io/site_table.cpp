#include "core/io/site_table.h"

#include "core/io/text.h"

namespace demefit::io {
namespace {

// The first so many windows that are met stand for all.
constexpr std::size_t sampled_windows = 4096;

// Simulators and PLINK write digits for bases, so any single letter or digit will do.
bool is_base(std::string_view allele) {
  if (allele.size() != 1) return false;
  return is_digit(allele[0]) || (upper(allele[0]) >= 'A' && upper(allele[0]) <= 'Z');
}

// Whether `alt`, a list of alleles, holds one that passes `test`.
template <class Test>
bool any_allele(std::string_view alt, const Test& test) {
  while (!alt.empty()) {
    if (test(take_until(alt, ','))) return true;
  }
  return false;
}

Fate fate_of(const Record& record) {
  if (!record.passed) return Fate::filtered;
  if (is_base(record.ref) && is_base(record.alt)) return Fate::snp;
  if (is_base(record.ref) && record.alt == ".") return Fate::invariant;
  if (any_allele(record.alt, [](std::string_view allele) { return allele == "*"; })) {
    return Fate::star;
  }
  return record.alt.find(',') == std::string_view::npos ? Fate::indel : Fate::multiallelic;
}

}  // namespace

SiteTable::SiteTable(std::size_t populations, const Regions* callable)
    : most_copies(populations), callable_(callable), key_(populations + 1) {}

int SiteTable::contig_index(std::string_view name) {
  const auto [entry, is_new] =
      contig_indices_.try_emplace(std::string(name), static_cast<int>(contigs.size()));
  if (is_new) contigs.emplace_back(name);
  return entry->second;
}

Fate SiteTable::classify(const Record& record) {
  if (contig_ < 0 || record.contig != contigs[contig_]) {
    contig_ = contig_index(record.contig);
    if (callable_ != nullptr) {
      const auto found = callable_->find(record.contig);
      intervals_ = found == callable_->end() ? nullptr : &found->second;
    }
  }
  Fate fate = fate_of(record);
  const double end = std::max(record.position, fate == Fate::invariant ? record.end : 0);
  sites_ = end - record.position + 1;
  if (intervals_ != nullptr) {
    offset_ = callable_through(*intervals_, end);
    sites_ = offset_ - callable_through(*intervals_, record.position - 1);
  }
  if (callable_ != nullptr && (intervals_ == nullptr || sites_ == 0)) {
    fate = Fate::outside;
  } else if (!is_used(fate) && is_base(record.ref) && any_allele(record.alt, is_base)) {
    ++lost_snps;
  }
  ++records[static_cast<std::size_t>(fate)];
  return fate;
}

void SiteTable::add(const Record& record, Fate fate, const Copies* copies) {
  std::string_view tag = record.ancestral;
  tag = take_until(tag, '|');
  const char ancestral = is_base(tag) ? upper(tag[0]) : '\0';
  const char ref = upper(record.ref[0]);
  for (std::size_t p = 0; p < most_copies.size(); ++p) {
    most_copies[p] = std::max(most_copies[p], copies[p].all);
    if (fate == Fate::snp) {
      alt.push_back(copies[p].alt);
      called.push_back(copies[p].called);
    } else {
      key_[p] = copies[p].called;
    }
  }
  if (fate == Fate::snp) {
    snps.push_back({record.position, offset_, contig_, ref, upper(record.alt[0]), ancestral});
    if (!record.ancestral.empty()) ++tagged;
  } else {
    key_.back() = static_cast<int>(ancestral == ref);
    invariant[key_] += sites_;
    add_to_window(contig_, static_cast<std::uint64_t>(record.position) / 64, sites_);
  }
}

void SiteTable::add_to_window(int contig, std::uint64_t window, double sites) {
  if (windows_.size() < sampled_windows) {
    windows_[{contig, window}] += sites;
  } else if (const auto found = windows_.find({contig, window}); found != windows_.end()) {
    found->second += sites;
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
  for (const auto& [key, sites] : other.invariant) invariant[key] += sites;
  for (const auto& [window, sites] : other.windows_) {
    add_to_window(indices[window.first], window.second, sites);
  }
  for (std::size_t p = 0; p < most_copies.size(); ++p) {
    most_copies[p] = std::max(most_copies[p], other.most_copies[p]);
  }
  for (std::size_t fate = 0; fate < fate_count; ++fate) records[fate] += other.records[fate];
  lost_snps += other.lost_snps;
  tagged += other.tagged;
}

double SiteTable::bytes() const {
  constexpr std::size_t per_node = 128;
  return static_cast<double>(snps.size() * sizeof(Snp) + 2 * alt.size() * sizeof(int) +
                             invariant.size() * (per_node + key_.size() * sizeof(int)) +
                             contigs.size() * per_node);
}

double SiteTable::invariant_density() const {
  double sites = 0;
  for (const auto& window : windows_) sites += window.second;
  return windows_.empty() ? 0 : sites / static_cast<double>(windows_.size());
}

}  // namespace demefit::io
