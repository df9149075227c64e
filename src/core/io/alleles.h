// What the REF and ALT of a record say about each base that it covers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace demefit::io {

// A site has the first of these that fits, from `outside` on, or else is a SNP or invariant.
enum class Fate : std::uint8_t { snp, invariant, outside, filtered, star, multiallelic, indel };
constexpr std::size_t fate_count = 7;

// The fixed columns of a record, as a VCF spells them.
struct Record {
  std::string_view contig;
  double position = 0;
  double end = 0;  // past `position` in a block of invariant sites
  std::string_view id;
  std::string_view ref;
  std::string_view alt;
  std::string_view ancestral;  // the AA tag
  double depth = 0;            // INFO's DP, if it has one and FORMAT has just GT
  bool passed = true;
  bool genotyped = true;  // whether FORMAT has GT
  bool indel = false;     // bcftools' flag, which outlives the inserted allele
  bool stacked = false;   // SLiM's flag for mutations that share a site
  bool rounded = false;   // whether it is a site of its own, whatever its position
};

// In place of a site's one alternate base.
constexpr char several_bases = '+';
constexpr char deleted_only = '*';

// A base at which some allele of a record is substituted or deleted. Bases are in upper case.
struct Change {
  std::size_t offset;
  char ref;
  char alt;
  char ancestral;  // 0 without a usable tag
};

// What a call of an allele counts as at one site. Two of these add up to a CallCode.
enum class Role : std::uint8_t { ref = 0, alt = 1, missing = 4 };

// Whether ALT is none, or "any other allele" as GATK, bcftools and the older samtools spell it.
inline bool names_no_variant(std::string_view alt) {
  if (alt.size() == 1) return alt[0] == '.' || alt[0] == 'X';
  return alt == "<NON_REF>" || alt == "<*>" || alt == "<X>";
}

// Whether the AA tag of an invariant record names its REF.
bool ref_is_ancestral(const Record& record);

class Alleles {
 public:
  // `record` must outlive the other calls.
  void read(const Record& record);

  // What the alleles alone make of the record, whatever its filter and place.
  [[nodiscard]] Fate kind() const { return kind_; }
  [[nodiscard]] const std::vector<Change>& changes() const { return changes_; }
  // Whether the alleles are a simulator's serial numbers, not bases.
  [[nodiscard]] bool numbered() const { return numbered_; }
  // The role of each allele, REF first, `offset` bases into a record of SNPs or invariant sites.
  const std::vector<Role>& roles(std::size_t offset);

 private:
  void find_changes(const Record& record, bool deleted);

  Fate kind_ = Fate::indel;
  bool numbered_ = false;
  bool plain_ = false;  // one base for another, as in most records
  std::vector<std::string_view> alleles_;
  std::vector<Change> changes_;
  std::vector<Role> roles_;
  std::vector<Role> plain_roles_{Role::ref, Role::alt};
};

}  // namespace demefit::io
