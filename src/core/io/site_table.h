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

#include "core/io/regions.h"

namespace demefit::io {

// A record has the first of these that fits, from `outside` on, or else is a SNP or invariant.
enum class Fate : std::uint8_t { snp, invariant, outside, filtered, star, multiallelic, indel };
constexpr std::size_t fate_count = 7;

inline bool is_used(Fate fate) { return fate == Fate::snp || fate == Fate::invariant; }

// The fixed columns of a record, as a VCF spells them.
struct Record {
  std::string_view contig;
  double position = 0;
  double end = 0;  // past `position` in a block of invariant sites
  std::string_view ref;
  std::string_view alt;
  bool passed = true;
  std::string_view ancestral;  // the AA tag
};

// One population's gene copies at one site.
struct Copies {
  int alt = 0;
  int called = 0;
  int all = 0;
};

struct Snp {
  double position;
  double offset;  // the callable bases up to it
  int contig;
  char ref;  // these three are in upper case; `ancestral` is 0 without a usable tag
  char alt;
  char ancestral;
};

class SiteTable {
 public:
  // `callable` is null if every base is.
  SiteTable(std::size_t populations, const Regions* callable);

  // Tallies a record. If it is used, its calls must be given to add() before the next one comes.
  Fate classify(const Record& record);
  void add(const Record& record, Fate fate, const Copies* copies);

  void append(const SiteTable& other);
  [[nodiscard]] SiteTable empty_copy() const { return {most_copies.size(), callable_}; }
  [[nodiscard]] double bytes() const;
  // Invariant sites for each 64-base window that has any. Near 64 in a file of all sites.
  [[nodiscard]] double invariant_density() const;

  std::vector<std::string> contigs;
  std::vector<Snp> snps;
  std::vector<int> alt;  // SNP by SNP, a value for each population
  std::vector<int> called;
  // Invariant sites, by each population's called copies and then whether AA is the allele.
  std::map<std::vector<int>, double> invariant;
  std::vector<int> most_copies;
  std::array<double, fate_count> records{};
  double lost_snps = 0;  // filtered, star and multiallelic records that hold a substitution
  double tagged = 0;     // SNPs with an AA tag

 private:
  int contig_index(std::string_view name);
  void add_to_window(int contig, std::uint64_t window, double sites);

  const Regions* callable_;
  std::unordered_map<std::string, int> contig_indices_;
  std::map<std::pair<int, std::uint64_t>, double> windows_;
  // About the record in hand.
  int contig_ = -1;
  const std::vector<Interval>* intervals_ = nullptr;
  double offset_ = 0;
  double sites_ = 0;
  std::vector<int> key_;
};

}  // namespace demefit::io
