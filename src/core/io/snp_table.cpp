// dadi's table of SNPs. Its columns are the base between its neighbours in the ingroup and in an
// outgroup; "Allele1" and each population's copies of it; the same for "Allele2"; and any names of
// the site. Each population is read as one sample.
#include "core/io/decoder.h"
#include "core/io/text.h"

namespace demefit::io {
namespace {

constexpr double most_copies = static_cast<double>(max_samples);

void split_words(std::string_view line, std::vector<std::string_view>& words) {
  words.clear();
  for (std::string_view word; !(word = take_field(line)).empty();) words.push_back(word);
}

bool is_comment(std::string_view line) { return line.empty() || line[0] == '#'; }

class SnpTableDecoder : public LineDecoder {
 public:
  SnpTableDecoder() { pooled = true; }

  bool read_header(std::string_view& data, bool ended) override {
    while (!data.empty() && (ended || data.find('\n') != std::string_view::npos)) {
      const std::string_view line = trim(take_until(data, '\n'));
      ++header_lines_;
      if (is_comment(line)) continue;
      if (line.find('\r') != std::string_view::npos) {
        throw InputError("The lines must end in LF or CRLF, not in CR alone.");
      }
      std::vector<std::string_view> words;
      split_words(line, words);
      const auto first = words.begin() + 3;
      const auto second = std::find(first, words.end(), "Allele2");
      if (second == first || words.end() - second <= second - first ||
          !std::equal(first, second, second + 1)) {
        throw at_line(header_lines_, "the same populations must follow Allele1 and Allele2.");
      }
      samples.assign(first, second);
      columns_ = words.size();
      return true;
    }
    return false;
  }

  void decode(std::string_view data, SiteTable& table, std::size_t& done) const override {
    std::vector<std::string_view> words;
    std::string contig;
    for (; !data.empty(); ++done) {
      const std::string_view line = trim(take_until(data, '\n'));
      if (is_comment(line)) continue;
      split_words(line, words);
      if (words.size() < std::max(columns_, count_columns())) {
        throw InputError("the row has " + std::to_string(words.size()) +
                         " columns, but the header has " + std::to_string(columns_) + ".");
      }
      table.add(record_of(words, contig), [&](const auto& roles, SiteCalls& calls) {
        if (roles.size() > 2) throw InputError("Allele2 must be one allele.");
        double all = 0;
        for (std::size_t sample = 0; sample < samples.size(); ++sample) {
          const int first = copies_in(words[3 + sample]);
          const int second = copies_in(words[4 + samples.size() + sample]);
          all += first + second;
          if (all > max_ploidy * most_copies) throw InputError("the counts are too large.");
          calls.codes[sample] = not_diploid;
          calls.others.emplace_back(sample, Copies{roles.back() == Role::alt ? second : 0,
                                                   first + second, first + second});
        }
      });
    }
  }

 private:
  [[nodiscard]] std::size_t count_columns() const { return 4 + 2 * samples.size(); }

  static int copies_in(std::string_view word) {
    const auto copies = parse_whole(word);
    if (!copies || *copies > most_copies) {
      throw InputError(quoted(word) + " is not a count of gene copies.");
    }
    return static_cast<int>(*copies);
  }

  // A number that ends the names of a site is its position, and the rest are its contig.
  Record record_of(const std::vector<std::string_view>& words, std::string& contig) const {
    Record record;
    record.ref = words[2];
    record.alt = words[3 + samples.size()];
    if (is_digit(record.ref[0]) != is_digit(record.alt[0])) {
      throw InputError("the alleles are " + quoted(record.ref) + " and " + quoted(record.alt) +
                       ", so the columns are not those of the header.");
    }
    record.ancestral = words[1].substr(words[1].size() / 2, 1);
    contig.clear();
    if (words.size() >= count_columns() + 2) {
      const auto position = parse_whole(words.back());
      record.position = position.value_or(0);
      for (std::size_t i = count_columns(); position && i + 1 < words.size(); ++i) {
        contig.append(contig.empty() ? "" : " ").append(words[i]);
      }
    }
    record.contig = contig;
    return record;
  }

  std::size_t columns_ = 0;
};

}  // namespace

bool starts_snp_table(std::string_view data) {
  while (!data.empty()) {
    std::string_view line = trim(take_until(data, '\n'));
    if (starts_with(line, "#CHROM")) return false;
    if (is_comment(line)) continue;
    take_word(line);
    take_word(line);
    return take_field(line) == "Allele1" && !line.empty();
  }
  return false;
}

std::unique_ptr<Decoder> snp_table_decoder() { return std::make_unique<SnpTableDecoder>(); }

}  // namespace demefit::io
