#include "core/io/repeats.h"

#include <numeric>
#include <tuple>

#include "core/io/text.h"
#include "core/runtime/interrupt.h"

namespace demefit::io {
namespace {

bool starts_before(const Stretch& a, const Stretch& b) {
  return std::tie(a.contig, a.first) < std::tie(b.contig, b.first);
}

// A simulator's records at one position are separate sites, if they are spelled differently.
auto site_of(const Snp& snp) {
  return std::make_tuple(snp.contig, snp.position, snp.rounded ? snp.spelling : 0);
}

class Merger {
 public:
  explicit Merger(SiteTable& table)
      : table_(table), populations_(table.most_copies.size()), order_(table.snps.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    const auto before = [&](std::size_t a, std::size_t b) {
      return site_of(table.snps[a]) < site_of(table.snps[b]);
    };
    if (!std::is_sorted(order_.begin(), order_.end(), before)) {
      std::stable_sort(order_.begin(), order_.end(), before);
    }
  }

  Merged run() {
    merge_invariant();
    std::vector<bool> kept(order_.size());
    for (auto first = order_.cbegin(); first != order_.cend();) {
      const Snp& snp = table_.snps[*first];
      // Position 0 is how PLINK says that it knows none.
      const auto last = std::find_if(first + 1, order_.cend(), [&](std::size_t row) {
        return snp.position == 0 || site_of(table_.snps[row]) != site_of(snp);
      });
      if (last - first > 1) merge_site(first, last);
      ++table_.tally(snp.fate);
      kept[*first] = snp.fate == Fate::snp;
      if (snp.fate != Fate::snp && snp.alt != deleted_only) {
        ++merged_.lost_snps;
        if (snp.fate == Fate::filtered) ++merged_.filtered_snps;
      }
      first = last;
    }
    table_.keep_only(kept);
    table_.evidence.fill_unread(table_.alt, table_.called);
    return merged_;
  }

 private:
  using Rows = std::vector<std::size_t>::const_iterator;

  [[nodiscard]] std::size_t file_of(std::size_t row) const {
    const auto& ends = table_.file_ends;
    return std::upper_bound(ends.begin(), ends.end(), row) - ends.begin();
  }

  [[nodiscard]] InputError disagreement(int contig, double position, std::size_t file,
                                        std::size_t other_file) const {
    std::string text = " disagree about position ";
    append_number(position, text);
    text += " of " + quoted(table_.contigs[contig]) + ". ";
    if (file == other_file) {
      const std::string where = table_.file_ends.size() > 1 ? std::to_string(file + 1) : "";
      return InputError{"Two records" + (where.empty() ? "" : " of file " + where) + text +
                        "Keep one record for each site, as `bcftools norm --rm-dup exact` and "
                        "Stacks' `--ordered-export` do."};
    }
    return InputError{"Files " + std::to_string(std::min(file, other_file) + 1) + " and " +
                      std::to_string(std::max(file, other_file) + 1) + text +
                      "Give each region once. Files of different samples must be called or "
                      "merged together first."};
  }

  [[nodiscard]] InputError disagreement(std::size_t a, std::size_t b) const {
    return disagreement(table_.snps[a].contig, table_.snps[a].position, file_of(a), file_of(b));
  }

  [[nodiscard]] bool same_in(const std::vector<int>& counts, std::size_t a, std::size_t b) const {
    return std::equal(&counts[a * populations_], &counts[a * populations_] + populations_,
                      &counts[b * populations_]);
  }

  [[nodiscard]] bool same_counts(std::size_t a, std::size_t b) const {
    return same_in(table_.alt, a, b) && same_in(table_.called, a, b);
  }

  // Leaves the verdict on a site in its first row. Each file reaches its own, and they must agree.
  void merge_site(Rows first, Rows last) {
    check_interrupt();
    merged_.repeats += static_cast<double>(last - first - 1);
    for (auto start = first; start != last;) {
      const std::size_t file = file_of(*start);
      const auto end = std::find_if(start, last, [&](auto row) { return file_of(row) != file; });
      merge_within_file(start, end);
      const Snp& a = table_.snps[*first];
      const Snp& b = table_.snps[*start];
      const bool alike = a.ref == b.ref && a.alt == b.alt && a.ancestral == b.ancestral;
      if (a.fate != b.fate || (a.fate == Fate::snp && !(alike && same_counts(*first, *start)))) {
        throw disagreement(*first, *start);
      }
      start = end;
    }
  }

  void merge_within_file(Rows first, Rows last) {
    distinct_.clear();
    for (auto row = first; row != last; ++row) {
      const auto repeated = [&](std::size_t earlier) { return repeats(*row, earlier); };
      if (std::none_of(distinct_.begin(), distinct_.end(), repeated)) distinct_.push_back(*row);
    }
    for (std::size_t i = 1; i < distinct_.size(); ++i) join(*first, distinct_[i]);
  }

  // Whether a row says what an earlier one does, and is not another allele of the same site.
  [[nodiscard]] bool repeats(std::size_t row, std::size_t earlier) const {
    const Snp& a = table_.snps[earlier];
    const Snp& b = table_.snps[row];
    if (a.ref != b.ref) throw disagreement(earlier, row);
    if (a.alt != b.alt) return false;
    const bool same = a.fate == b.fate && a.ancestral == b.ancestral && same_counts(earlier, row);
    if (a.spelling != b.spelling) return same && (a.width != b.width || a.offset != b.offset);
    if (same || (a.fate != Fate::snp && b.fate != Fate::snp)) return true;
    throw disagreement(earlier, row);
  }

  // Puts together the alleles that `bcftools norm -m-` gave a record each.
  void join(std::size_t row, std::size_t other) {
    Snp& a = table_.snps[row];
    const Snp& b = table_.snps[other];
    if (a.alt != b.alt && b.alt != deleted_only) {
      a.alt = a.alt == deleted_only ? b.alt : several_bases;
    }
    if (a.fate == Fate::snp || (b.fate != Fate::snp && b.fate < a.fate)) a.fate = b.fate;
    if (a.fate == Fate::snp && a.alt == several_bases) a.fate = Fate::multiallelic;
    if (a.fate != Fate::snp) return;
    table_.evidence.join(row, other);
    // Two haplotypes carry the same base here, and each record counts the other's as REF.
    for (std::size_t p = 0; p < populations_; ++p) {
      int& alt = table_.alt[row * populations_ + p];
      alt += table_.alt[other * populations_ + p];
      const int called = table_.called[row * populations_ + p];
      if (alt > called || called != table_.called[other * populations_ + p]) {
        throw disagreement(row, other);
      }
    }
  }

  void merge_invariant() {
    auto& held = table_.held;
    std::stable_sort(held.begin(), held.end(), [](const HeldRecord& a, const HeldRecord& b) {
      return starts_before(a.sites, b.sites);
    });
    const HeldRecord* furthest = nullptr;
    for (const HeldRecord& record : held) {
      Stretch fresh = record.sites;
      if (furthest != nullptr && furthest->sites.contig == fresh.contig &&
          furthest->sites.last >= fresh.first) {
        if (furthest->pattern != record.pattern) {
          throw disagreement(fresh.contig, fresh.first, furthest->file, record.file);
        }
        fresh.first = furthest->sites.last + 1;
      }
      double sites = 0;
      if (fresh.first <= fresh.last) {
        furthest = &record;
        sites = table_.callable_sites(fresh) - variable_sites(fresh, record.file);
      }
      if (sites > 0) {
        table_.invariant[record.pattern] += sites;
      } else {
        --table_.tally(record.pattern.back() == failed_filter ? Fate::filtered : Fate::invariant);
        ++merged_.repeats;
      }
    }
    held.clear();
  }

  // How many sites of an invariant record of `file` have a variant record too. Within one file that
  // is what splitting leaves of <NON_REF> or of an allele that no sample has, and the variant wins.
  [[nodiscard]] double variable_sites(const Stretch& stretch, std::size_t file) const {
    const auto place = [&](std::size_t row) {
      return std::make_pair(table_.snps[row].contig, table_.snps[row].position);
    };
    auto first = std::partition_point(order_.begin(), order_.end(), [&](std::size_t row) {
      return place(row) < std::make_pair(stretch.contig, stretch.first);
    });
    double sites = 0;
    while (first != order_.end() && place(*first) <= std::make_pair(stretch.contig, stretch.last)) {
      const auto last = std::find_if(first, order_.end(),
                                     [&](std::size_t row) { return place(row) != place(*first); });
      const int* alt = &table_.alt[*first * populations_];
      if (std::any_of(alt, alt + populations_, [](int copies) { return copies > 0; }) &&
          std::none_of(first, last, [&](std::size_t row) { return file_of(row) == file; })) {
        throw disagreement(stretch.contig, place(*first).second, file, file_of(*first));
      }
      ++sites;
      first = last;
    }
    return sites;
  }

  SiteTable& table_;
  std::size_t populations_;
  std::vector<std::size_t> order_;  // the rows by site, and within a site as they were read
  std::vector<std::size_t> distinct_;
  Merged merged_;
};

}  // namespace

Regions contested_regions(const SiteTable& table) {
  Regions regions;
  if (table.stretches.empty()) return regions;
  const auto contest = [&](int contig, double first, double last) {
    regions[table.contigs[contig]].push_back({first - 1, last, 0});
  };
  std::vector<Stretch> stretches = table.stretches;
  std::sort(stretches.begin(), stretches.end(), starts_before);
  std::vector<Stretch> covered;
  for (const Stretch& next : stretches) {
    if (covered.empty() || covered.back().contig != next.contig ||
        covered.back().last < next.first) {
      covered.push_back(next);
    } else {
      contest(next.contig, next.first, std::min(next.last, covered.back().last));
      covered.back().last = std::max(covered.back().last, next.last);
    }
  }
  for (const Snp& snp : table.snps) {
    const Stretch site{snp.contig, snp.position, snp.position};
    const auto after = std::upper_bound(covered.begin(), covered.end(), site, starts_before);
    if (after != covered.begin() && after[-1].contig == site.contig &&
        after[-1].last >= site.last) {
      contest(site.contig, site.first, site.last);
    }
  }
  merge_overlaps(regions);
  return regions;
}

Merged merge_repeats(SiteTable& table) { return Merger(table).run(); }

}  // namespace demefit::io
