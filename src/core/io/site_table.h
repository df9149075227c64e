// What is kept of variant calls: allele counts at SNPs, and a tally of every other record.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/io/alleles.h"
#include "core/io/evidence.h"
#include "core/io/regions.h"
#include "core/io/text.h"

namespace demefit::io {

// One record's word on a site that varies. The sites that are dropped are listed too, until
// merge_repeats() has compared them with the rest.
struct Snp {
  double position;
  int contig;
  std::uint32_t spelling;  // a hash that tells apart the records behind it; 0 for a lone base
  char ref;                // these three are as in Change
  char alt;
  char ancestral;
  Fate fate;
  std::uint8_t width;   // the length of the record's REF, up to 255
  std::uint8_t offset;  // its place in that
  bool rounded;         // a simulator's site, which `spelling` tells from others at its position
};

// Each population's called copies at an invariant site, and then a Standing.
using Pattern = std::vector<int>;
enum Standing : std::uint8_t { untagged, tagged_ancestral, failed_filter };

// The bases from `first` to `last` of one contig.
struct Stretch {
  int contig;
  double first;
  double last;
};

// An invariant record that may share sites with another record.
struct HeldRecord {
  Stretch sites;
  Pattern pattern;
  std::size_t file;
};

// The minor allele of a SNP that FILTER marks, among all samples.
struct MarkedSnp {
  int written;
  int recalled;  // these two are as in Recalled
  int reads;
};

// How the records lie along the genome, which tells a file of all sites from one of SNPs.
struct Spacing {
  double adjacent;  // the share of sites whose next base has a record too
  double in_frame;  // the share of nearby pairs that are a whole number of codons apart
};

class SiteTable {
 public:
  struct Options {
    bool imputed = false;                   // whether a call with a depth of 0 stands
    demefit::calls::Strictness strictness;  // otherwise, which calls are set aside
    bool keep_calls = false;                // whether to fill `calls`, for two-locus statistics
    const Regions* contested = nullptr;  // invariant records that touch these are held, not tallied
  };

  // `callable` is null if every base is.
  SiteTable(std::size_t populations, const Regions* callable);

  // Comes before the records of each file.
  void start_file(std::shared_ptr<const Roster> roster);
  [[nodiscard]] const Roster& roster() const { return *totals.roster; }

  // Tallies a record, and says whether its calls were needed. For each of its sites that is used,
  // `decode(roles, calls)` sets the calls, if the record has any.
  template <class Decode>
  bool add(const Record& record, const Decode& decode) {
    const std::size_t sites = classify(record);
    for (std::size_t i = 0; i < sites; ++i) {
      start_site(!used_.empty());
      decode(alleles_.roles(used_.empty() ? 0 : used_[i].offset), site_);
      if (record.genotyped) totals.add(site_, strictness());
      counted_ = record.genotyped;
      used_.empty() ? add_invariant(record) : add_snp(record, used_[i], Fate::snp);
    }
    if (!marked_) return sites > 0;
    try {
      start_site(true);
      decode(alleles_.roles(0), site_);
      add_marked();
    } catch (const InputError&) {
      return false;  // its calls were never to be trusted
    }
    return true;
  }

  // `other` holds later records, of the file in hand.
  void append(const SiteTable& other);
  // Drops the rows of `snps` that are not `kept`.
  void keep_only(const std::vector<bool>& kept);
  [[nodiscard]] SiteTable empty_copy() const;
  // Throws if the table takes more bytes than that.
  void check_size(double memory_limit) const;
  [[nodiscard]] Spacing spacing() const;
  [[nodiscard]] double callable_sites(const Stretch& stretch) const;
  double& tally(Fate fate) { return records[static_cast<std::size_t>(fate)]; }

  Options options;
  Tally totals;  // its `samples` are those of the file in hand
  std::vector<std::string> contigs;
  std::vector<Snp> snps;
  std::vector<int> alt;  // SNP by SNP, a value for each population
  std::vector<int> called;
  Evidence evidence;
  std::vector<MarkedSnp> marked;
  std::vector<std::uint8_t> calls;     // each sample's CallCode, at each of `snps` with Fate::snp
  std::vector<std::size_t> file_ends;  // the number of `snps` after each finished file
  std::map<Pattern, double> invariant;
  // Each holds a run of invariant records in rising order, with no variable site between them.
  std::vector<Stretch> stretches;
  std::vector<HeldRecord> held;
  std::vector<int> most_copies;
  std::array<double, fate_count> records{};
  // Of the SNPs with a Record::depth: their number, and the sums of their samples, of that depth
  // and of its square.
  std::array<double, 4> site_depths{};
  double tagged = 0;       // SNPs with an AA tag
  double ungenotyped = 0;  // SNPs with no GT
  double unread = 0;       // calls at SNPs that were set aside for a depth of 0

 private:
  using Window = std::pair<int, std::uint64_t>;

  [[nodiscard]] demefit::calls::Strictness strictness() const {
    return options.imputed ? demefit::calls::Strictness{0, 0} : options.strictness;
  }

  // Tallies what needs no calls, and returns the number of sites that do.
  std::size_t classify(const Record& record);
  void start_site(bool thorough);
  void add_marked();
  void add_snp(const Record& record, const Change& change, Fate fate);
  void add_invariant(const Record& record);
  [[nodiscard]] Copies copies_in(std::size_t population) const {
    return counted_ ? totals.copies[population] : Copies{};
  }
  void enter_contig(std::string_view name);
  int contig_index(std::string_view name);
  void mark_window(Window window, std::uint64_t sites);

  const Regions* callable_;
  std::unordered_map<std::string, int> contig_indices_;
  std::vector<const std::vector<Interval>*> intervals_;  // each contig's callable ones, or null
  std::map<Window, std::uint64_t> windows_;  // a bit for each invariant site among 64 bases
  // About the record in hand.
  int contig_ = -1;
  const std::vector<Interval>* contested_ = nullptr;
  bool stretch_open_ = false;
  Stretch span_{};
  double sites_ = 0;
  Alleles alleles_;
  std::vector<Change> used_;
  SiteCalls site_;
  Tally marked_totals_;
  bool marked_ = false;   // whether it is a plain SNP but for its FILTER
  bool counted_ = false;  // whether `totals` has its calls
  Pattern pattern_;
};

}  // namespace demefit::io
