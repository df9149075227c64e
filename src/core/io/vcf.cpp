// The text format of variant calls.
#include <cstring>

#include "core/io/decoder.h"
#include "core/io/subfields.h"
#include "core/io/text.h"

namespace demefit::io {
namespace {

constexpr std::size_t fixed_columns = 9;
constexpr std::size_t info_column = 7;
constexpr auto npos = std::string_view::npos;

std::size_t count_of(std::string_view text, char c) {
  return std::count(text.begin(), text.end(), c);
}

const char* column_end(const char* at, const char* end) {
  const void* const tab = std::memchr(at, '\t', end - at);
  return tab == nullptr ? end : static_cast<const char*>(tab);
}

// `key` ends in "=".
std::string_view info_value(std::string_view info, std::string_view key) {
  if (info.size() <= key.size()) return {};
  for (std::size_t at = info.find(key); at != npos; at = info.find(key, at + 1)) {
    if (at > 0 && info[at - 1] != ';') continue;
    info.remove_prefix(at + key.size());
    return take_until(info, ';');
  }
  return {};
}

bool has_flag(std::string_view info, std::string_view flag) {
  if (info.find(flag) == npos) return false;
  while (!info.empty()) {
    if (take_until(info, ';') == flag) return true;
  }
  return false;
}

// The copies in a call such as "0/1:7,5:12", if it is one.
std::optional<Copies> read_call(std::string_view call, const std::vector<Role>& roles) {
  const std::size_t alleles = roles.size();
  Copies found;
  // From VCF 4.4, the first allele may have a separator before it too.
  std::size_t at = !call.empty() && (call[0] == '/' || call[0] == '|') ? 1 : 0;
  for (;; ++at) {
    if (at == call.size() || ++found.all > max_ploidy) return std::nullopt;
    const char first = call[at++];
    if (is_digit(first)) {
      std::size_t allele = first - '0';
      if (alleles > 10) {
        while (allele < alleles && at < call.size() && is_digit(call[at])) {
          allele = 10 * allele + (call[at++] - '0');
        }
      }
      if (allele >= alleles) return std::nullopt;
      found.called += static_cast<int>(roles[allele] != Role::missing);
      found.alt += static_cast<int>(roles[allele] == Role::alt);
    } else if (first != '.') {
      return std::nullopt;
    }
    if (at == call.size() || call[at] == ':') break;
    if (call[at] != '/' && call[at] != '|') return std::nullopt;
  }
  return found;
}

// Counts the records of one thread.
class LineCounter {
 public:
  LineCounter(const std::vector<std::string>& samples, SiteTable& table)
      : samples_(samples), table_(table) {}

  void count(std::string_view line, bool rounded) {
    std::array<std::string_view, fixed_columns> fixed;
    std::string_view calls = line;
    for (std::size_t i = 0; i < fixed_columns; ++i) {
      fixed[i] = i == info_column ? take_until(calls, '\t') : take_short(calls, '\t');
    }
    const auto& [contig, position_text, id, ref, alt, quality, filter, info, format] = fixed;
    if (calls.empty()) check_columns(line);
    const auto position = parse_whole(position_text);
    if (!position) throw InputError("the position " + quoted(position_text) + " is not a count.");
    if (contig.empty() || ref.empty() || alt.empty()) {
      throw InputError("CHROM, REF or ALT is empty.");
    }
    Record record{contig, *position, 0, id, ref, alt, info_value(info, "AA=")};
    record.rounded = rounded;
    record.passed = trim(filter) == "." || same_letters(trim(filter), "PASS");
    record.genotyped = format == "GT" || starts_with(format, "GT:");
    if (format == "GT") record.depth = parse_whole(info_value(info, "DP=")).value_or(0);
    record.stacked = starts_with(info, "MID=") && has_flag(info, "MULTIALLELIC");
    if (names_no_variant(alt)) {
      record.end = parse_whole(info_value(info, "END=")).value_or(0);
      record.indel = has_flag(info, "INDEL");
    }
    const std::string_view keys = format;
    const auto decode = [&](const std::vector<Role>& roles, SiteCalls& site) {
      if (keys == "GT" && read_diploids(calls, roles, site.codes.data())) return;
      const Subfields subfields(keys, site.thorough, roles);
      if (!record.genotyped) return check_columns(line);
      read_any(line, calls, roles, subfields, site);
    };
    if (!table_.add(record, decode)) check_columns(line);
  }

 private:
  void check_columns(std::string_view line) const {
    const std::size_t columns = count_of(line, '\t') + 1;
    if (columns == fixed_columns + samples_.size()) return;
    throw InputError("the record has " + std::to_string(columns) +
                     " tab-separated columns, but the header has " +
                     std::to_string(fixed_columns + samples_.size()) + "." +
                     (columns < fixed_columns + samples_.size() && line.find(' ') != npos
                          ? " It has spaces, perhaps where tabs belong."
                          : ""));
  }

  // The usual case of bare diploid calls, each four bytes with its tab. Returns false for anything
  // else.
  bool read_diploids(std::string_view calls, const std::vector<Role>& roles,
                     CallCode* codes) const {
    if (calls.size() + 1 != 4 * samples_.size()) return false;
    const std::int8_t top = roles.size() > 1 && roles[1] == Role::alt ? '1' : '0';
    Bytes valid = ~Bytes{};
    // Each allele's part of a CallCode, for eight calls.
    const auto parts_of = [&](const char* text) {
      const auto [alleles, after] = unzip(text);
      const Bytes missing = alleles == '.';
      valid &= ((alleles == '0') | (alleles == top) | missing) &
               ((after == load<Bytes>("/\t/\t/\t/\t/\t/\t/\t/\t")) |
                (after == load<Bytes>("|\t|\t|\t|\t|\t|\t|\t|\t")));
      return (alleles & 1) | (missing & 4);
    };
    for_each_block<4>(calls, {'.', '/', '.', '\t'}, [&](std::size_t sample, const char* text) {
      const std::array<Bytes, 2> parts{parts_of(text), parts_of(text + 2 * lanes)};
      const auto [first, second] = unzip(parts.data());
      store(first + second, codes + sample);
    });
    return !any_set(~valid);
  }

  // `subfields` is a copy, which no store of a byte can be thought to change.
  void read_any(std::string_view line, std::string_view calls, const std::vector<Role>& roles,
                const Subfields subfields, SiteCalls& site) const {
    AlleleBytes bytes;
    bytes.set('.', Role::missing);
    for (std::size_t i = 0; i < std::min<std::size_t>(roles.size(), 10); ++i) {
      bytes.set('0' + i, roles[i]);
    }
    const std::size_t samples = samples_.size();
    subfields.prepare(samples, site);
    const bool has_reads = site.has_reads;
    CallCode* const codes = site.codes.data();
    const char* next = calls.data();
    const char* const end = next + calls.size();
    for (std::size_t sample = 0; sample < samples; ++sample) {
      if (next >= end) check_columns(line);
      // The next column is found first, so that the processor can start on it during this one.
      const char* const at = std::min(next, end);
      const char* const stop = column_end(at, end);
      next = stop + 1;
      const bool paired =
          (stop - at == 3 || (stop - at > 3 && at[3] == ':')) && (at[1] == '/' || at[1] == '|');
      const int code = paired ? bytes.code(at[0], at[2]) : not_diploid;
      if (code < not_diploid) {
        codes[sample] = code;
      } else {
        read_unusual(line, std::string_view(at, stop - at), roles, sample, site);
      }
      if (!has_reads || (!site.thorough && table_.roster().left_out(sample))) continue;
      subfields.read(code < not_diploid ? at + 3 : at, stop, roles, sample, site);
    }
    if (next < end) check_columns(line);
  }

  void read_unusual(std::string_view line, std::string_view call, const std::vector<Role>& roles,
                    std::size_t sample, SiteCalls& site) const {
    const bool left_out = table_.roster().left_out(sample);
    const auto copies = site.thorough || !left_out ? read_call(call, roles) : std::nullopt;
    site.set(sample, copies.value_or(copies_of(missing_call)));
    if (copies || left_out) return;
    check_columns(line);
    throw InputError("sample " + quoted(samples_[sample]) + " has " + quoted(call) +
                     ", which is not a genotype of this record's alleles." +
                     (call.find(' ') != npos ? " Columns must be separated by tabs." : ""));
  }

  const std::vector<std::string>& samples_;
  SiteTable& table_;
};

class VcfDecoder : public LineDecoder {
 public:
  bool read_header(std::string_view& data, bool ended) override {
    while (!data.empty() && (ended || data.find('\n') != npos)) {
      const std::string_view line = trim(take_until(data, '\n'));
      ++header_lines_;
      rounded_ |= names_tskit(line);
      if (same_letters(line.substr(0, 6), "#CHROM")) {
        check_tabs(line);
        samples = sample_names(line);
        return true;
      }
      if (!line.empty() && line[0] != '#') {
        throw at_line(header_lines_,
                      quoted(line) +
                          " comes before any #CHROM line, so this is not a VCF. Of a PLINK or "
                          "EIGENSTRAT set, give the .bed or .geno file.");
      }
    }
    if (!ended) return false;
    throw InputError(header_lines_ == 0 ? "The file is empty."
                                        : "The file has no #CHROM line: it is truncated, or not a "
                                          "VCF with lines that end in LF or CRLF.");
  }

  void decode(std::string_view data, SiteTable& table, std::size_t& done) const override {
    LineCounter counter(samples, table);
    const bool unfinished = data.back() != '\n';
    for (; !data.empty(); ++done) {
      const std::string_view line = trim_end(take_until(data, '\n'));
      if (line.empty()) continue;
      if (line[0] != '#') {
        if (unfinished && data.empty()) check_last_line(line);
        counter.count(line, rounded_);
      } else if (starts_with(line, "#CHROM") && sample_names(line) != samples) {
        throw InputError("a second header names other samples. Give the files one by one.");
      }
    }
  }

 private:
  // Only the names of samples may hold spaces.
  void check_tabs(std::string_view header) const {
    for (std::size_t column = 0; column < fixed_columns; ++column) {
      if (trim(take_until(header, '\t')).find(' ') == npos) continue;
      throw InputError("The header on line " + std::to_string(header_lines_) +
                       " has spaces where tabs belong.");
    }
  }

  // A last line without its line ending must show that it is whole: a call cut from "0/1" to "0"
  // would pass as haploid. So the last call needs as many parts as the one before it.
  void check_last_line(std::string_view line) const {
    const auto parts = [](std::string_view call) {
      return count_of(call, '/') + count_of(call, '|') + count_of(call, ':');
    };
    const std::string_view last = line.substr(line.rfind('\t') + 1);
    std::string_view before = trim_end(line.substr(0, line.size() - last.size()));
    before = before.substr(before.rfind('\t') + 1);
    const bool whole = count_of(line, '\t') + 1 >= fixed_columns + samples.size() &&
                       last.back() != '/' && last.back() != '|' && last.back() != ':' &&
                       (parts(last) >= parts(before) || last == "./.");
    if (!whole) throw InputError("the file is truncated in this record. Copy or make it again.");
  }

  bool rounded_ = false;
};

}  // namespace

std::vector<std::string> sample_names(std::string_view line) {
  const std::size_t columns = count_of(line, '\t') + 1;
  if (columns == 1) throw InputError("The columns of the #CHROM line must be separated by tabs.");
  if (columns <= fixed_columns) throw InputError("The file has no samples, so no genotypes.");
  if (columns - fixed_columns > max_samples) {
    throw InputError("The file has more than " + std::to_string(max_samples) + " samples.");
  }
  for (std::size_t column = 0; column < fixed_columns; ++column) take_until(line, '\t');
  std::vector<std::string> names(columns - fixed_columns);
  for (std::string& name : names) name = trim(take_until(line, '\t'));
  return names;
}

std::unique_ptr<Decoder> vcf_decoder() { return std::make_unique<VcfDecoder>(); }

}  // namespace demefit::io
