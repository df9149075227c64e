// Sums the calls of a site by population, and keeps what shows how they were made.
#pragma once

#include <memory>
#include <optional>

#include "core/calls/quality.h"
#include "core/io/calls.h"

namespace demefit::io {

// The samples of one file.
struct Roster {
  // `groups` has each sample's population, or `populations` to leave it out.
  Roster(std::vector<int> groups, const std::vector<bool>& haploid, std::size_t populations);

  [[nodiscard]] bool left_out(std::size_t sample) const {
    return static_cast<std::size_t>(groups[sample]) + 1 == members.size();
  }

  // The members of a group among the `lanes` samples from `first` on.
  struct Block {
    Bytes outside;  // -1 for the others
    std::size_t first;
  };

  std::vector<int> groups;
  std::vector<std::vector<Block>> blocks;
  std::vector<std::vector<std::size_t>> members;  // of each group, and last those left out
  // Those that give one copy. Ancient DNA is called by drawing one read, which is written twice.
  std::vector<std::size_t> pseudo_haploid;
};

// A group's calls at a SNP.
struct Genotypes {
  int alt = 0;
  int called = 0;
  int heterozygotes = 0;  // unknown in a population that has other than whole diploid calls
};

// The same, with each genotype called again from its reads under a flat prior.
struct Recalled : Genotypes {
  std::uint8_t ref_reads = 0;
  std::uint8_t alt_reads = 0;
  std::uint8_t level = 0;  // for all samples only: the site's level of depth, or 0 if it has none
};

// Reads are counted up to here, which also stands for a call that does not give them.
constexpr int ample_reads = 255;

// Each sample's diploid calls with 0, 1 and 2 alternate copies.
class GenotypeCounts {
 public:
  void add(const std::vector<CallCode>& codes);
  void operator+=(const GenotypeCounts& other);
  [[nodiscard]] std::uint32_t count(std::size_t sample, std::size_t copies) const;

 private:
  void make_room(std::size_t size, int sites);

  // Both have three rows of `lanes` for each block of samples. The latest sites are counted in
  // bytes, which are emptied before they can overflow.
  std::vector<std::uint32_t> earlier_;
  std::vector<std::uint8_t> latest_;
  int latest_sites_ = 0;
};

// Each sample's calls at SNPs.
struct SampleTotals {
  // The calls of a ploidy other than 2.
  struct Others {
    std::uint32_t calls = 0;
    std::uint32_t heterozygous = 0;
    int ploidy = 0;
  };
  void operator+=(const SampleTotals& other);

  double snps = 0;
  GenotypeCounts genotypes;
  std::vector<int> doubletons;  // the two heterozygotes of each SNP with no other minor copy
  std::vector<Others> others;   // these three are empty until needed
  std::vector<std::uint64_t> reads;
  std::vector<std::uint32_t> with_depth;
};

// Tables of the reads at SNPs. Each axis of reads runs from 0 to `bins - 1`, or more.
struct ReadTotals {
  using Table = std::vector<std::int64_t>;
  static constexpr int bins = 64;
  // A site's level is 1 + 5 log2 of the mean depth of the populations' calls, up to this.
  static constexpr int levels = 31;
  void operator+=(const ReadTotals& other);

  // For each level, the depths of each population's diploid calls; empty if no site has the level.
  std::array<Table, levels + 1> depths;
  // Calls of under `bins` reads, by REF and then ALT reads. A call's reads help its site into the
  // file, so these are only the calls without which the site would still have many.
  Table balance;
  // Sites by their ALT reads, and then by what those would be if each heterozygote's two numbers of
  // reads were swapped. The table is symmetric but for the sites that the caller lost.
  Table mirror;
  double with_alleles = 0;  // calls that give the reads of each allele
  double inferred = 0;      // those of them that give them only by their likelihoods
  double contradicted = 0;  // homozygotes whose reads make them the other one
};

class Tally {
 public:
  Tally() = default;
  explicit Tally(std::shared_ptr<const Roster> roster);

  // Sums the `calls` into `copies`, less those known to have too few reads for the `strictness` or
  // to fail its QualityFilter. If they are `thorough`, so is the rest of what follows.
  void add(SiteCalls& calls, calls::Strictness strictness);

  std::shared_ptr<const Roster> roster;
  // About the site in hand, for each population.
  std::vector<Copies> copies;
  std::vector<int> heterozygotes;
  std::vector<Recalled> recalled;  // and last for all samples; only if the calls have reads
  Genotypes written;               // all samples, as the file's filters saw them
  int unread = 0;                  // the populations' calls that were set aside for a depth of 0
  // About all sites so far.
  SampleTotals samples;
  ReadTotals reads;

 private:
  struct ReadSums {
    std::int64_t ref = 0;
    std::int64_t alt = 0;
    std::int64_t depth = 0;
    int with_depth = 0;
  };

  void set_aside_shallow(SiteCalls& calls, int least_depth);
  void set_aside_unsure(SiteCalls& calls, calls::Strictness strictness);
  void set_aside(const Copies& call, CallCode code);
  void sum_group(const SiteCalls& calls, std::size_t group);
  void add_others(const SiteCalls& calls);
  void add_doubleton(const SiteCalls& calls);
  void make_room_for_reads(std::size_t size);
  void recall(SiteCalls& calls);
  std::int64_t recall_samples(const SiteCalls& calls);
  ReadSums recall_group(std::size_t group);
  std::uint8_t add_depths(const ReadSums& populations);
  void add_free_calls(const SiteCalls& calls, const ReadSums& site);

  std::optional<calls::QualityFilter> quality_;
  std::vector<Copies> odd_;  // the part of `copies` that is not from whole diploid calls
  SiteCalls again_;          // the whole diploid calls, as called again, and the reads that count
};

}  // namespace demefit::io
