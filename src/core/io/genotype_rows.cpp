#include "core/io/genotype_rows.h"

#include "core/io/decoder.h"
#include "core/io/input.h"
#include "core/io/text.h"

namespace demefit::io {
namespace {

// Hands out the lines or fixed pieces of a file. Each lasts until the next is taken.
class Stream {
 public:
  explicit Stream(const std::string& path) : input_(path) {}

  // Up to `size` bytes.
  std::string_view peek(std::size_t size) {
    while (rest().size() < size && refill()) {
    }
    return rest().substr(0, size);
  }

  std::string_view take(std::size_t size) {
    const std::string_view piece = peek(size);
    used_ += piece.size();
    return piece;
  }

  // The next line that is not blank, or nothing at the end.
  std::string_view line() {
    std::string_view text;
    while (text.empty() && !peek(1).empty()) {
      while (rest().find('\n') == std::string_view::npos && refill()) {
        if (buffer_.size() > max_record_bytes) throw InputError("A line is too long.");
      }
      text = trim(take(std::min(rest().find('\n'), rest().size() - 1) + 1));
      ++lines;
    }
    if (text.find('\r') != std::string_view::npos) {
      throw InputError("The lines must end in LF or CRLF, not in CR alone.");
    }
    return text;
  }

  [[nodiscard]] double bytes_read() const { return input_.bytes_read(); }

  std::size_t lines = 0;

 private:
  [[nodiscard]] std::string_view rest() const { return std::string_view(buffer_).substr(used_); }

  bool refill() {
    if (input_.ended()) return false;
    buffer_.erase(0, used_);
    used_ = 0;
    input_.read(buffer_);
    return true;
  }

  Input input_;
  std::string buffer_;
  std::size_t used_ = 0;
};

// Four samples fill a byte, from its low end in PLINK and its high end in EIGENSTRAT.
using ByteCodes = std::array<std::array<CallCode, 4>, 256>;
constexpr ByteCodes byte_codes(const std::array<CallCode, 4>& meanings, unsigned flip) {
  ByteCodes codes{};
  for (unsigned byte = 0; byte < codes.size(); ++byte) {
    for (unsigned i = 0; i < 4; ++i) codes[byte][i] = meanings[(byte >> (2 * (i ^ flip))) & 3U];
  }
  return codes;
}
constexpr ByteCodes plink_codes = byte_codes({2, missing_call, 1, 0}, 0);
constexpr ByteCodes eigenstrat_codes = byte_codes({2, 1, 0, missing_call}, 3);

class Rows {
 public:
  Rows(const std::string& path, std::size_t samples)
      : stream_(path), samples_(samples), width_((samples + 3) / 4) {
    const std::string_view start = stream_.peek(5);
    plink = starts_with(start, "\x6c\x1b");
    packed_ = plink || starts_with(start, "GENO");
    if (start == "TGENO" || (plink && !starts_with(start, "\x6c\x1b\x01"))) {
      throw InputError(
          std::string("The genotypes are stored sample by sample. Rewrite them with ") +
          (plink ? "`plink --make-bed`." : "convertf, as PACKEDANCESTRYMAP."));
    }
    if (plink) {
      stream_.take(3);
    } else if (packed_) {
      // The header, "GENO samples SNPs ...", is as wide as a row, and a row has 48 bytes or more.
      width_ = std::max<std::size_t>(width_, 48);
      std::string_view header = stream_.take(width_);
      take_word(header);
      if (parse_whole(take_word(header)) != static_cast<double>(samples)) throw mismatch();
    }
  }

  // Moves to the next row, and says whether there was one.
  bool next() {
    row_ = packed_ ? stream_.take(width_) : stream_.line();
    if (row_.empty()) return false;
    if (row_.size() != (packed_ ? width_ : samples_)) throw mismatch();
    // PLINK does not record its number of samples. Spare bits that vary belong to unlisted ones.
    if (plink && samples_ % 4 != 0) {
      const int spare = static_cast<unsigned char>(row_.back()) >> (2 * (samples_ % 4));
      if (spare_ >= 0 && spare != spare_) throw mismatch();
      spare_ = spare;
    }
    return true;
  }

  // PLINK's ALT is its first allele, and EIGENSTRAT counts copies of REF.
  void decode(std::vector<CallCode>& codes) const {
    if (!packed_) {
      std::transform(row_.begin(), row_.end(), codes.begin(), [&](char c) -> CallCode {
        if (c >= '0' && c <= '2') return '2' - c;
        if (c == '9') return missing_call;
        throw at_line(stream_.lines, quoted({&c, 1}) + " is not a genotype: 0, 1, 2 or 9.");
      });
      return;
    }
    const ByteCodes& meanings = plink ? plink_codes : eigenstrat_codes;
    CallCode* to = codes.data();
    for (const char byte : row_.substr(0, (samples_ + 3) / 4)) {
      std::memcpy(to, meanings[static_cast<unsigned char>(byte)].data(), 4);
      to += 4;
    }
    std::fill(codes.data() + samples_, to, missing_call);
  }

  [[nodiscard]] InputError mismatch() const {
    return InputError{std::string("The genotypes do not fit the samples and sites in the ") +
                      (plink ? ".fam and .bim" : ".ind and .snp") +
                      " files. One of the three is truncated, or belongs to other data."};
  }

  [[nodiscard]] double bytes_read() const { return stream_.bytes_read(); }

  bool plink = false;

 private:
  Stream stream_;
  std::size_t samples_;
  std::size_t width_;
  bool packed_ = false;
  int spare_ = -1;
  std::string_view row_;
};

// A .bim line has contig, name, map position, position, ALT and REF. A .snp line has name, contig,
// the same two positions, and perhaps REF and ALT.
Record read_site(std::string_view line, std::size_t number, bool plink) {
  std::array<std::string_view, 6> words;
  std::string_view rest = line;
  for (auto& word : words) word = take_field(rest);
  const auto position = parse_whole(words[3]);
  if (!position || !trim(rest).empty() || (words[5].empty() && (plink || !words[4].empty()))) {
    throw InputError("Line " + std::to_string(number) + " of the " + (plink ? ".bim" : ".snp") +
                     " file, " + quoted(line) + ", is not a site with a position and two alleles.");
  }
  Record record;
  record.contig = words[plink ? 0 : 1];
  record.id = words[plink ? 1 : 0];
  record.position = plink && record.contig == "0" ? 0 : *position;  // PLINK's unknown contig
  record.ref = words[plink ? 5 : 4];
  record.alt = words[plink ? 4 : 5];
  // An allele that no sample has is not named. Such a site is still one of the SNPs. Its stand-in
  // must be no base, or a FASTA file could match it.
  const auto unnamed = [](std::string_view allele) {
    return allele.empty() || allele == "0" || allele == "X" || allele == ".";
  };
  if (unnamed(record.ref) || unnamed(record.alt)) {
    std::string_view& absent = unnamed(record.ref) ? record.ref : record.alt;
    const std::string_view other = unnamed(record.ref) ? record.alt : record.ref;
    if (unnamed(other) || other == "B" || is_digit(other[0])) {
      record.ref = "0";
      record.alt = "1";
    } else if (other.size() == 1) {
      absent = "B";
    }
  }
  return record;
}

}  // namespace

void scan_genotype_rows(const std::string& path, const std::string& sites_path, double memory_limit,
                        const std::function<void(double)>& progress, SiteTable& table) {
  Rows rows(path, table.roster().groups.size());
  Stream sites(sites_path);
  const auto count = [&](const std::vector<Role>& roles, SiteCalls& calls) {
    if (roles.size() != 2) throw InputError("A site has other than two alleles.");
    rows.decode(calls.codes);
  };
  for (std::size_t done = 1;; ++done) {
    const std::string_view line = sites.line();
    if (starts_with(line, "#")) continue;
    if (rows.next() == line.empty()) throw rows.mismatch();
    if (line.empty()) break;
    table.add(read_site(line, sites.lines, rows.plink), count);
    if (done % 16384 != 0) continue;
    table.check_size(memory_limit);
    progress(rows.bytes_read());
  }
  table.check_size(memory_limit);
}

}  // namespace demefit::io
