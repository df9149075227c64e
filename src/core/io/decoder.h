// What the scanner needs from a format of variant calls.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/io/site_table.h"

namespace demefit::io {

constexpr std::size_t max_samples = 2'000'000;
constexpr int max_ploidy = 1000;
constexpr std::size_t max_record_bytes = std::size_t{128} << 20;

// For each byte that stands for an allele, its part of a CallCode, and `not_diploid` for the rest.
// With this, the usual call takes two look-ups.
class AlleleBytes {
 public:
  AlleleBytes() { parts_.fill(not_diploid); }
  void set(std::size_t byte, Role role) { parts_[byte] = static_cast<std::uint8_t>(role); }
  [[nodiscard]] int code(char first, char second) const {
    return parts_[static_cast<unsigned char>(first)] + parts_[static_cast<unsigned char>(second)];
  }

 private:
  std::array<std::uint8_t, 256> parts_;
};

// Whether the alleles are REF and one ALT.
inline bool is_plain(const std::vector<Role>& roles) {
  return roles.size() == 2 && roles[1] == Role::alt;
}

// Sums AD by role, unless a value is unknown. `next()` gives each allele's in turn.
template <class Next>
void set_allele_reads(const std::vector<Role>& roles, bool plain, const Next& next, Reads& reads) {
  if (plain) {
    const int ref = next();
    const int alt = next();
    if (ref != unknown && alt != unknown) reads = {reads.depth, ref, alt};
    return;
  }
  int ref = 0;
  int alt = 0;
  for (const Role role : roles) {
    const int count = next();
    if (count == unknown) return;
    if (role == Role::ref) ref = std::min(ref + count, most_reads);
    if (role == Role::alt) alt = std::min(alt + count, most_reads);
  }
  reads.ref = ref;
  reads.alt = alt;
}

class Decoder {
 public:
  virtual ~Decoder() = default;

  // Removes as much header as `data` holds, and says whether that was all of it.
  virtual bool read_header(std::string_view& data, bool ended) = 0;

  // The length of the whole records that start `data`, about `wanted` bytes if there are so many.
  [[nodiscard]] virtual std::size_t whole_records(std::string_view data, std::size_t wanted,
                                                  bool ended) const = 0;

  // Adds whole records to `table`, and counts them in `done`, also when one throws. Runs on any
  // thread.
  virtual void decode(std::string_view data, SiteTable& table, std::size_t& done) const = 0;

  // Where the record after the first `done` is, such as "Line 12".
  [[nodiscard]] virtual std::string place(std::size_t done) const = 0;

  std::vector<std::string> samples;
  bool pooled = false;  // whether each sample is a whole population
};

// A format with a record on each line.
class LineDecoder : public Decoder {
 public:
  [[nodiscard]] std::size_t whole_records(std::string_view data, std::size_t wanted,
                                          bool ended) const override {
    const std::size_t next = data.find('\n', wanted);
    if (next != std::string_view::npos) return next + 1;
    return ended ? data.size() : data.rfind('\n') + 1;
  }

  [[nodiscard]] std::string place(std::size_t done) const override {
    return "Line " + std::to_string(header_lines_ + done + 1);
  }

 protected:
  std::size_t header_lines_ = 0;
};

std::unique_ptr<Decoder> vcf_decoder();
std::unique_ptr<Decoder> bcf_decoder();
std::unique_ptr<Decoder> snp_table_decoder();

// Whether `data` starts with the header of dadi's table of SNPs.
bool starts_snp_table(std::string_view data);

// Whether a line of the header is tskit's, which writes each site once and rounds its position.
inline bool names_tskit(std::string_view line) { return line.substr(0, 14) == "##source=tskit"; }

// The sample names in a #CHROM line.
std::vector<std::string> sample_names(std::string_view line);

}  // namespace demefit::io
