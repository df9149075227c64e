// BCF 2, the binary form of VCF. Only the fields that allele counts need are decoded.
#include <limits>

#include "core/io/decoder.h"
#include "core/io/input.h"
#include "core/io/text.h"

namespace demefit::io {
namespace {

constexpr std::size_t magic_bytes = 5;
constexpr std::int32_t absent = -1;

[[noreturn]] void refuse_damaged() { throw InputError{"the record is damaged."}; }

inline std::string_view take(std::string_view& data, std::size_t size) {
  if (size > data.size()) refuse_damaged();
  const std::string_view piece = data.substr(0, size);
  data.remove_prefix(size);
  return piece;
}

// `length` values of one type, or that many for each sample.
struct Values {
  std::size_t width = 0;
  std::size_t length = 0;
  bool integers = false;
  std::string_view bytes;

  // Missing values and the padding of short vectors are the most negative ones of their width.
  [[nodiscard]] std::int32_t operator[](std::size_t i) const {
    if (width == 1) return static_cast<std::int8_t>(bytes[i]);
    const char* const at = &bytes[i * width];
    if (width == 2) return static_cast<std::int16_t>(little_endian({at, 2}));
    return static_cast<std::int32_t>(little_endian({at, 4}));
  }

  [[nodiscard]] std::string_view text() const {
    std::string_view rest = bytes;
    return take_short(rest, '\0');
  }
};

// A type byte has the length in its high half; 15 there means that the length follows.
inline Values take_type(std::string_view& data) {
  static constexpr std::array<std::uint8_t, 16> widths{0, 1, 2, 4, 0, 4, 0, 1};
  const std::size_t byte = static_cast<unsigned char>(take(data, 1)[0]);
  const std::size_t type = byte & 15U;
  if (type != 0 && widths[type] == 0) refuse_damaged();
  return {widths[type], type == 0 ? 0 : byte >> 4U, type >= 1 && type <= 3, {}};
}

inline std::int32_t take_integer(std::string_view& data) {
  Values values = take_type(data);
  if (!values.integers || values.length != 1) refuse_damaged();
  values.bytes = take(data, values.width);
  if (values[0] < 0) refuse_damaged();
  return values[0];
}

[[gnu::always_inline]] inline Values take_values(std::string_view& data, std::size_t samples = 1) {
  Values values = take_type(data);
  if (values.length == 15) values.length = take_integer(data);
  // The product has at most 2 + 31 + 21 bits.
  const std::uint64_t size = std::uint64_t{values.width} * values.length * samples;
  if (size > data.size()) refuse_damaged();
  values.bytes = take(data, size);
  return values;
}

// The value of `key`, which ends in "=", in a header line such as ##INFO=<ID=AA,IDX=3>.
std::string_view attribute(std::string_view line, std::string_view key) {
  bool in_quotes = false;
  for (std::size_t at = 1; at < line.size(); ++at) {
    const char before = line[at - 1];
    if (in_quotes && line[at] == '\\') {
      ++at;
    } else if (line[at] == '"') {
      in_quotes = !in_quotes;
    } else if (!in_quotes && (before == '<' || before == ',') &&
               starts_with(line.substr(at), key)) {
      line.remove_prefix(at + key.size());
      return line.substr(0, line.find_first_of(",>"));
    }
  }
  return {};
}

// Records refer to names by number: the IDX of their header line, or else their order.
class Dictionary {
 public:
  void add(std::string_view line) {
    const auto given = parse_whole(attribute(line, "IDX="));
    const double index = given.value_or(static_cast<double>(indices_.size()));
    if (index > std::numeric_limits<std::int32_t>::max()) throw InputError("An IDX is too large.");
    const auto [entry, is_new] =
        indices_.try_emplace(std::string(attribute(line, "ID=")), static_cast<std::int32_t>(index));
    if (is_new) names_[entry->second] = entry->first;
  }

  [[nodiscard]] std::int32_t index(const std::string& name) const {
    const auto found = indices_.find(name);
    return found == indices_.end() ? absent : found->second;
  }

  [[nodiscard]] std::string_view name(std::int32_t index) const {
    const auto found = names_.find(index);
    if (found == names_.end()) throw InputError("the record's contig is not in the header.");
    return found->second;
  }

 private:
  std::unordered_map<std::string, std::int32_t> indices_;
  std::unordered_map<std::int32_t, std::string_view> names_;
};

class BcfDecoder : public Decoder {
 public:
  bool read_header(std::string_view& data, bool ended) override {
    constexpr std::size_t lead = magic_bytes + 4;
    if (data.size() < lead || data.size() - lead < little_endian(data.substr(magic_bytes, 4))) {
      if (ended) throw InputError("The file is truncated in its header.");
      return false;
    }
    if (data[3] != 2) throw InputError("Only version 2 of BCF can be read. Convert it to VCF.");
    std::string_view text = take(data, little_endian(take(data, lead).substr(magic_bytes)));
    text = text.substr(0, text.find('\0'));
    Dictionary keys;
    keys.add("<ID=PASS>");
    while (!text.empty()) {
      const std::string_view line = trim(take_until(text, '\n'));
      if (starts_with(line, "##contig=")) contigs_.add(line);
      rounded_ |= names_tskit(line);
      if (starts_with(line, "#CHROM")) samples = sample_names(line);
      for (const char* kind : {"##FILTER=", "##INFO=", "##FORMAT="}) {
        if (starts_with(line, kind)) keys.add(line);
      }
    }
    if (samples.empty()) throw InputError("The header has no #CHROM line.");
    genotype_key_ = keys.index("GT");
    depth_key_ = keys.index("DP");
    least_depth_key_ = keys.index("MIN_DP");
    allele_depths_key_ = keys.index("AD");
    likelihoods_key_ = keys.index("PL");
    ancestral_key_ = keys.index("AA");
    indel_key_ = keys.index("INDEL");
    stacked_key_ = keys.index("MID") == absent ? absent : keys.index("MULTIALLELIC");
    return true;
  }

  [[nodiscard]] std::size_t whole_records(std::string_view data, std::size_t wanted,
                                          bool /*ended*/) const override {
    std::size_t end = 0;
    while (end < wanted && data.size() - end >= 8) {
      const std::uint64_t size = std::uint64_t{8} + little_endian(data.substr(end, 4)) +
                                 little_endian(data.substr(end + 4, 4));
      if (size > data.size() - end) break;
      end += size;
    }
    return end;
  }

  void decode(std::string_view data, SiteTable& table, std::size_t& done) const override {
    std::string alt;
    for (; !data.empty(); ++done) {
      const std::string_view lengths = take(data, 8);
      std::string_view shared = take(data, little_endian(lengths.substr(0, 4)));
      const std::string_view fields = take(data, little_endian(lengths.substr(4)));
      const std::string_view fixed = take(shared, 24);
      Record record = read_record(fixed, shared, alt);
      const Calls calls = read_calls(fields, little_endian(fixed.substr(23)));
      record.genotyped = calls.genotypes.length > 0;
      table.add(record, [&](const std::vector<Role>& roles, SiteCalls& site) {
        if (!record.genotyped) return;
        set_genotypes(calls.genotypes, roles, table.roster(), site);
        set_reads(calls, roles, site);
      });
    }
  }

  [[nodiscard]] std::string place(std::size_t done) const override {
    return "Record " + std::to_string(done + 1);
  }

 private:
  struct Calls {
    Values genotypes;
    Values depths;
    Values allele_depths;
    Values likelihoods;
  };

  // `fixed` holds CHROM, POS from 0, the length on the reference and QUAL in four bytes each, the
  // numbers of INFO fields and alleles in two, of samples in three, and of FORMAT fields in one.
  Record read_record(std::string_view fixed, std::string_view rest, std::string& alt) const {
    const Values numbers{4, 3, true, fixed};
    const std::size_t alleles = little_endian(fixed.substr(18, 2));
    if (numbers[1] < -1 || alleles == 0 || little_endian(fixed.substr(20, 3)) != samples.size()) {
      refuse_damaged();
    }
    Record record;
    record.contig = contigs_.name(numbers[0]);
    record.position = numbers[1] + 1.0;
    record.end = record.position + numbers[2] - 1;
    record.rounded = rounded_;
    record.id = take_values(rest).text();
    record.ref = take_values(rest).text();
    record.alt = alleles == 1 ? "." : take_values(rest).text();
    if (alleles > 2) {
      alt = record.alt;
      for (std::size_t i = 2; i < alleles; ++i) alt.append(",").append(take_values(rest).text());
      record.alt = alt;
    }
    const Values filters = take_values(rest);
    record.passed = filters.length == 0 || (filters.length == 1 && filters[0] == 0);
    const bool may_be_flagged = indel_key_ != absent && names_no_variant(record.alt);
    const bool bare = little_endian(fixed.substr(23)) == 1;
    if (ancestral_key_ == absent && stacked_key_ == absent && !may_be_flagged && !bare)
      return record;
    for (std::size_t field = little_endian(fixed.substr(16, 2)); field > 0; --field) {
      const std::int32_t key = take_integer(rest);
      const Values values = take_values(rest);
      if (key == ancestral_key_ && !values.integers) record.ancestral = values.text();
      if (bare && key == depth_key_ && values.integers && values.length == 1) {
        record.depth = std::max(values[0], 0);
      }
      record.indel |= key == indel_key_;
      record.stacked |= key == stacked_key_;
    }
    return record;
  }

  [[nodiscard]] Calls read_calls(std::string_view data, std::size_t fields) const {
    Calls calls;
    for (; fields > 0; --fields) {
      const std::int32_t key = take_integer(data);
      const Values values = take_values(data, samples.size());
      if (key == genotype_key_) calls.genotypes = values;
      const bool depth = key == depth_key_ || (key == least_depth_key_ && calls.depths.length == 0);
      if (!values.integers) continue;
      if (depth) calls.depths = values;
      if (key == allele_depths_key_) calls.allele_depths = values;
      if (key == likelihoods_key_) calls.likelihoods = values;
    }
    return calls;
  }

  // An allele is stored as 2 (index + 1) + phase, with index -1 if it is missing.
  void set_genotypes(const Values& genotypes, const std::vector<Role>& roles, const Roster& roster,
                     SiteCalls& site) const {
    if (!genotypes.integers || genotypes.length > max_ploidy) refuse_damaged();
    const bool paired = genotypes.width == 1 && genotypes.length == 2;
    if (paired && set_diploids(genotypes.bytes, roles, site.codes.data())) return;
    AlleleBytes bytes;
    for (std::size_t byte = 0; byte < std::min<std::size_t>(2 * roles.size() + 2, 128); ++byte) {
      bytes.set(byte, byte < 2 ? Role::missing : roles[byte / 2 - 1]);
    }
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
      const int code =
          paired ? bytes.code(genotypes.bytes[2 * sample], genotypes.bytes[2 * sample + 1])
                 : not_diploid;
      if (code < not_diploid) {
        site.codes[sample] = code;
      } else if (const auto call = read_call(genotypes, sample, roles)) {
        site.set(sample, *call);
      } else if (roster.left_out(sample)) {
        site.codes[sample] = missing_call;
      } else {
        throw InputError("sample " + quoted(samples[sample]) +
                         " has an allele that the record does not list.");
      }
    }
  }

  // The usual case of two bytes for each sample, of REF or the first ALT. Returns false otherwise.
  static bool set_diploids(std::string_view pairs, const std::vector<Role>& roles,
                           CallCode* codes) {
    const std::int8_t top = roles.size() > 1 && roles[1] == Role::alt ? 5 : 3;
    Bytes invalid{};
    const auto part_of = [&](Bytes stored) {
      invalid |= (stored < 0) | (stored > top);
      return ((stored > 3) & 1) | ((stored < 2) & 4);
    };
    for_each_block<2>(pairs, {0, 0}, [&](std::size_t sample, const char* bytes) {
      const auto [first, second] = unzip(bytes);
      store(part_of(first) + part_of(second), codes + sample);
    });
    return !any_set(invalid);
  }

  // The usual case of one byte for DP, and for each of two alleles in AD.
  static void set_small_reads(const Calls& calls, SiteCalls& site) {
    const auto widen = [](Bytes bytes, int* to) {
      const auto values = load<std::array<std::int8_t, lanes>>(&bytes);
      std::copy(values.begin(), values.end(), to);
    };
    // Bytes of all ones are `unknown`.
    for_each_block<1>(calls.depths.bytes, {'\xff'}, [&](std::size_t sample, const char* bytes) {
      const auto depths = load<Bytes>(bytes);
      widen(depths | (depths < 0), &site.depths[sample]);
    });
    const auto set_pairs = [&](std::size_t sample, const char* bytes) {
      const auto [ref, alt] = unzip(bytes);
      const Bytes missing = (ref | alt) < 0;
      widen(ref | missing, &site.ref_reads[sample]);
      widen(alt | missing, &site.alt_reads[sample]);
    };
    for_each_block<2>(calls.allele_depths.bytes, {'\xff', '\xff'}, set_pairs);
  }

  static std::optional<Copies> read_call(const Values& genotypes, std::size_t sample,
                                         const std::vector<Role>& roles) {
    Copies call;
    for (std::size_t copy = 0; copy < genotypes.length; ++copy) {
      const std::int32_t stored = genotypes[sample * genotypes.length + copy];
      call.all += static_cast<int>(stored >= 0);
      if (stored < 2) continue;
      const std::size_t allele = stored / 2 - 1;
      if (allele >= roles.size()) return std::nullopt;
      call.called += static_cast<int>(roles[allele] != Role::missing);
      call.alt += static_cast<int>(roles[allele] == Role::alt);
    }
    return call;
  }

  void set_reads(const Calls& calls, const std::vector<Role>& roles, SiteCalls& site) const {
    const Values depths = calls.depths;
    const Values allele_depths = calls.allele_depths;
    const Values likelihoods = calls.likelihoods;
    const bool by_allele = site.thorough && allele_depths.length == roles.size();
    site.has_likelihoods =
        site.thorough && allele_depths.length == 0 && likelihoods.length == 3 && roles.size() == 2;
    site.has_reads = depths.length > 0 || by_allele || site.has_likelihoods;
    if (!site.has_reads) return;
    const auto count = [](std::int32_t value) { return std::clamp(value, unknown, most_reads); };
    site.make_room_for_reads();
    const bool plain = is_plain(roles);
    if (plain && by_allele && allele_depths.width == 1 && depths.width * depths.length == 1) {
      return set_small_reads(calls, site);
    }
    if (site.has_likelihoods) site.likelihoods.resize(samples.size());
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
      Reads reads;
      if (depths.length > 0) reads.depth = count(depths[sample * depths.length]);
      if (by_allele) {
        std::size_t at = sample * roles.size();
        set_allele_reads(
            roles, plain, [&] { return count(allele_depths[at++]); }, reads);
      } else if (site.has_likelihoods) {
        for (std::size_t i = 0; i < 3; ++i) {
          site.likelihoods[sample][i] = count(likelihoods[3 * sample + i]);
        }
      }
      site.set(sample, reads);
    }
  }

  Dictionary contigs_;
  std::int32_t genotype_key_ = absent;
  std::int32_t depth_key_ = absent;
  std::int32_t least_depth_key_ = absent;
  std::int32_t allele_depths_key_ = absent;
  std::int32_t likelihoods_key_ = absent;
  std::int32_t ancestral_key_ = absent;
  std::int32_t indel_key_ = absent;
  std::int32_t stacked_key_ = absent;
  bool rounded_ = false;
};

}  // namespace

std::unique_ptr<Decoder> bcf_decoder() { return std::make_unique<BcfDecoder>(); }

}  // namespace demefit::io
