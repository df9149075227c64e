// The text format of variant calls.
#include <cstring>

#include "core/io/decoder.h"
#include "core/io/text.h"

namespace demefit::io {
namespace {

constexpr std::size_t fixed_columns = 9;
constexpr auto npos = std::string_view::npos;

std::size_t count_of(std::string_view text, char c) {
  return std::count(text.begin(), text.end(), c);
}

bool same_letters(std::string_view text, std::string_view capitals) {
  return std::equal(text.begin(), text.end(), capitals.begin(), capitals.end(),
                    [](char a, char b) { return upper(a) == b; });
}

// `key` ends in "=".
std::string_view info_value(std::string_view info, std::string_view key) {
  for (std::size_t at = info.find(key); at != npos; at = info.find(key, at + 1)) {
    if (at > 0 && info[at - 1] != ';') continue;
    info.remove_prefix(at + key.size());
    return take_until(info, ';');
  }
  return {};
}

// Whether the subfield at `index` of a sample's column is zero. `text` starts inside subfield 0.
bool subfield_is_zero(std::string_view text, int index) {
  std::size_t at = 0;
  for (; index > 0; ++at) {
    if (at == text.size()) return false;
    index -= static_cast<int>(text[at] == ':');
  }
  if (at == text.size() || text[at] != '0') return false;
  while (at < text.size() && (text[at] == '0' || text[at] == '.')) ++at;
  return at == text.size() || text[at] == ':';
}

// Adds a call such as "0/1:7,5:12", and returns false if it is none. `highest` is the last allele.
bool add_call(std::string_view call, char highest, int depth_index, Copies& copies) {
  Copies found;
  // From VCF 4.4, the first allele may have a separator before it too.
  std::size_t at = !call.empty() && (call[0] == '/' || call[0] == '|') ? 1 : 0;
  for (;; ++at) {
    if (at == call.size() || ++found.all > max_ploidy) return false;
    const char allele = call[at++];
    if (allele >= '0' && allele <= highest) {
      ++found.called;
      found.alt += allele - '0';
    } else if (allele != '.') {
      return false;
    }
    if (at == call.size() || call[at] == ':') break;
    if (call[at] != '/' && call[at] != '|') return false;
  }
  copies.all += found.all;
  if (depth_index > 0 && subfield_is_zero(call.substr(at), depth_index)) return true;
  copies.called += found.called;
  copies.alt += found.alt;
  return true;
}

// Counts the records of one thread.
class LineCounter {
 public:
  LineCounter(const std::vector<std::string>& samples, const std::vector<int>& groups,
              SiteTable& table)
      : samples_(samples),
        groups_(groups),
        table_(table),
        members_(table.most_copies.size() + 1),
        copies_(members_.size()),
        codes_(groups.size() + lanes) {
    for (std::size_t i = 0; i < groups.size(); ++i) members_[groups[i]].push_back(i);
  }

  void count(std::string_view line) {
    std::array<std::string_view, fixed_columns> fixed;
    std::string_view calls = line;
    for (auto& column : fixed) column = take_until(calls, '\t');
    const auto& [contig, position_text, id, ref, alt, quality, filter, info, format] = fixed;
    if (calls.empty()) check_columns(line);
    const auto position = parse_whole(position_text);
    if (!position) throw InputError("the position " + quoted(position_text) + " is not a count.");
    if (contig.empty() || ref.empty() || alt.empty()) {
      throw InputError("CHROM, REF or ALT is empty.");
    }
    const double end = alt == "." ? parse_whole(info_value(info, "END=")).value_or(0) : 0;
    const bool passed = filter == "." || same_letters(filter, "PASS");
    const Record record{contig, *position, end, ref, alt, passed, info_value(info, "AA=")};
    const Fate fate = table_.classify(record);
    if (!is_used(fate)) return check_columns(line);

    const char highest = fate == Fate::snp ? '1' : '0';
    std::fill(copies_.begin(), copies_.end(), Copies{});
    if (format != "GT" || !count_diploids(calls, highest)) count_any(line, format, calls, highest);
    table_.add(record, fate, copies_.data());
  }

 private:
  using Lanes = std::uint32_t __attribute__((vector_size(16)));
  static constexpr std::size_t lanes = 4;

  void check_columns(std::string_view line) const {
    const std::size_t columns = count_of(line, '\t') + 1;
    if (columns == fixed_columns + samples_.size()) return;
    throw InputError("the record has " + std::to_string(columns) +
                     " tab-separated columns, but the header has " +
                     std::to_string(fixed_columns + samples_.size()) + ".");
  }

  // The usual case of bare diploid calls, each four bytes with its tab, four at a time. Returns
  // false, having counted nothing, for anything else (and on big-endian machines).
  bool count_diploids(std::string_view calls, char highest) {
    const std::size_t size = calls.size();
    if (size + 1 != 4 * samples_.size()) return false;
    const auto top = static_cast<std::uint32_t>(static_cast<unsigned char>(highest));
    auto valid = Lanes{} == 0;
    const auto encode = [&](const char* text, std::uint32_t* codes) {
      Lanes cells;
      std::memcpy(&cells, text, sizeof cells);
      const Lanes first = cells & 0xffU;
      const Lanes second = (cells >> 16U) & 0xffU;
      const Lanes separators = cells & 0xff00ff00U;
      valid &= ((first == '0') | (first == top) | (first == '.')) &
               ((second == '0') | (second == top) | (second == '.')) &
               ((separators == 0x09002f00U) | (separators == 0x09007c00U));
      // Alternate alleles plus four times the missing ones. A true comparison is -1.
      const auto code =
          -((first == '1') + (second == '1') + 4 * ((first == '.') + (second == '.')));
      std::memcpy(codes, &code, sizeof code);
    };
    std::size_t at = 0;
    for (; at + sizeof(Lanes) <= size; at += sizeof(Lanes)) encode(&calls[at], &codes_[at / 4]);
    std::array<char, sizeof(Lanes) + 1> last{"0/0\t0/0\t0/0\t0/0\t"};
    calls.copy(last.data(), size - at, at);
    encode(last.data(), &codes_[at / 4]);
    if ((valid[0] & valid[1] & valid[2] & valid[3]) == 0) return false;

    for (std::size_t group = 0; group + 1 < members_.size(); ++group) {
      std::uint32_t alt = 0;
      std::uint32_t total = 0;
      for (const std::size_t sample : members_[group]) {
        alt += codes_[sample] & 3U;
        total += codes_[sample];
      }
      const auto all = static_cast<int>(2 * members_[group].size());
      copies_[group] = {static_cast<int>(alt), all - static_cast<int>((total - alt) / 4), all};
    }
    return true;
  }

  void count_any(std::string_view line, std::string_view format, std::string_view calls,
                 char highest) {
    const bool has_calls = take_until(format, ':') == "GT";
    int depth_index = 0;
    for (int index = 1; !format.empty(); ++index) {
      const std::string_view key = take_until(format, ':');
      if (key == "GT") throw InputError("GT must come first in FORMAT.");
      if (key == "DP") depth_index = index;
    }
    if (!has_calls) return check_columns(line);
    for (std::size_t sample = 0; sample < groups_.size(); ++sample) {
      if (calls.empty()) check_columns(line);
      const std::string_view call = take_until(calls, '\t');
      Copies& copies = copies_[groups_[sample]];
      if (&copies == &copies_.back() || add_call(call, highest, depth_index, copies)) continue;
      check_columns(line);
      throw InputError("sample " + quoted(samples_[sample]) + " has " + quoted(call) +
                       ", which is not a genotype of this record's alleles.");
    }
    if (!calls.empty()) check_columns(line);
  }

  const std::vector<std::string>& samples_;
  const std::vector<int>& groups_;
  SiteTable& table_;
  std::vector<std::vector<std::size_t>> members_;
  std::vector<Copies> copies_;
  std::vector<std::uint32_t> codes_;
};

class VcfDecoder : public Decoder {
 public:
  bool read_header(std::string_view& data, bool ended) override {
    while (!data.empty() && (ended || data.find('\n') != npos)) {
      const std::string_view line = trim(take_until(data, '\n'));
      ++header_lines_;
      if (same_letters(line.substr(0, 6), "#CHROM")) {
        samples = sample_names(line);
        return true;
      }
      if (!line.empty() && line[0] != '#') {
        throw at_line(header_lines_,
                      quoted(line) + " comes before any #CHROM line, so this is not a VCF.");
      }
    }
    if (!ended) return false;
    throw InputError(header_lines_ == 0 ? "The file is empty."
                                        : "The file has no #CHROM line: it is truncated, or not a "
                                          "VCF with lines that end in LF or CRLF.");
  }

  [[nodiscard]] std::size_t whole_records(std::string_view data, std::size_t wanted,
                                          bool ended) const override {
    const std::size_t next = data.find('\n', wanted);
    if (next != npos) return next + 1;
    return ended ? data.size() : data.rfind('\n') + 1;
  }

  void decode(std::string_view data, const std::vector<int>& groups, SiteTable& table,
              std::size_t& done) const override {
    LineCounter counter(samples, groups, table);
    const bool unfinished = data.back() != '\n';
    for (; !data.empty(); ++done) {
      const std::string_view line = trim_end(take_until(data, '\n'));
      if (line.empty()) continue;
      if (line[0] != '#') {
        if (unfinished && data.empty()) check_last_line(line);
        counter.count(line);
      } else if (starts_with(line, "#CHROM") && sample_names(line) != samples) {
        throw InputError("a second header names other samples. Give the files one by one.");
      }
    }
  }

  [[nodiscard]] std::string place(std::size_t done) const override {
    return "Line " + std::to_string(header_lines_ + done + 1);
  }

 private:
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

  std::size_t header_lines_ = 0;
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
