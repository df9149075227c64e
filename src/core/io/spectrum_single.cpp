#include "core/io/spectrum_single.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace demefit::io {
namespace {

using std::to_string;

constexpr std::string_view kSmallestBin = "smallest_size_of_SFS_bin_used_for_estimation";
constexpr std::string_view kLargestBin = "largest_size_of_SFS_bin_used_for_estimation";

// The key of a blueprint's line if it describes the data, or else nothing.
std::string_view data_key(std::string_view line) {
  const std::string_view key = trim(take_until(line, ':'));
  const bool known = key == "popid" || key == "nseq" || key == "L" || key == "whether_folded" ||
                     key == "SFS" || key == kSmallestBin || key == kLargestBin;
  return known ? key : std::string_view();
}

// Each setting's line, with its text cut down to the value.
class Blueprint {
 public:
  explicit Blueprint(Lines& lines) {
    for (; !lines.done; lines.next()) {
      const std::string_view key = data_key(lines.text);
      if (key.empty()) continue;
      Lines value = lines;
      take_until(value.text, ':');
      value.text = trim(value.text.substr(0, value.text.find('#')));
      if (!values_.emplace(key, value).second) lines.fail(io::quoted(key) + " is given twice.");
    }
  }

  [[nodiscard]] bool has(std::string_view key) const { return values_.count(key) > 0; }

  [[nodiscard]] const Lines& at(std::string_view key) const {
    if (!has(key)) throw InputError("This Stairway Plot blueprint has no " + io::quoted(key) + ".");
    return values_.at(key);
  }

  [[nodiscard]] double positive(std::string_view key) const {
    const auto value = parse_number(at(key).text);
    if (!value || !(*value > 0) || std::isinf(*value)) {
      at(key).fail(io::quoted(key) + " must be a positive number, not " + io::quoted(at(key).text) +
                   ".");
    }
    return *value;
  }

 private:
  std::map<std::string_view, Lines> values_;
};

// A field without the quotes and separators that a spreadsheet leaves around it.
std::string_view bare(std::string_view field) {
  return unquoted(trim(field.substr(0, field.find_last_not_of(",; \t") + 1)));
}

// The two fields of a row, parted by a semicolon, white space or a comma. A comma comes last, so
// that a decimal one stays in its number and is refused there.
std::pair<std::string_view, std::string_view> split_row(std::string_view row) {
  for (const char* separators : {";", " \t", ","}) {
    const std::size_t at = row.find_first_of(separators);
    if (at == std::string_view::npos) continue;
    return {bare(row.substr(0, at)), bare(row.substr(at + 1))};
  }
  return {row, {}};
}

// The allele count of a row that has two fields.
std::optional<double> row_count(const Lines& lines) {
  const auto [count, sites] = split_row(lines.text);
  return word_count(sites) == 1 ? parse_whole(count) : std::nullopt;
}

}  // namespace

bool opens_blueprint(const Lines& lines) {
  if (data_key(lines.text).empty()) return false;
  // A title may start alike.
  Lines rest = lines;
  while (!rest.done && data_key(rest.text) != "nseq" && data_key(rest.text) != "whether_folded") {
    rest.next();
  }
  return !rest.done;
}

ParsedSpectrum read_blueprint(Lines& lines) {
  const Blueprint blueprint(lines);
  ParsedSpectrum spectrum;
  spectrum.shape = checked_shape(blueprint.at("nseq"), {blueprint.positive("nseq") + 1});
  const std::size_t copies = spectrum.shape[0] - 1;
  const std::string folding = capitals(blueprint.at("whether_folded").text);
  if (folding != "TRUE" && folding != "FALSE") {
    blueprint.at("whether_folded").fail("\"whether_folded\" must be true or false.");
  }
  spectrum.folded = folding == "TRUE";

  const Lines& line = blueprint.at("SFS");
  spectrum.cells = {0};
  const std::size_t found = read_numbers(line, line.text, spectrum.cells);
  const std::size_t needed = folding == "TRUE" ? copies / 2 : copies - 1;
  if (found != needed && found != copies - 1) {
    line.fail("wrong number of cells: there are " + to_string(found) + ", but " +
              to_string(copies) + " sequences need " + to_string(needed) + ", from singletons up.");
  }
  spectrum.cells.resize(copies + 1);

  if (blueprint.has("L")) {
    spectrum.sequence_length = blueprint.positive("L");
    if (blueprint.positive("L") <
        std::accumulate(spectrum.cells.begin(), spectrum.cells.end(), 0.0)) {
      blueprint.at("L").fail("\"L\" is less than the number of variable sites.");
    }
  }
  if (blueprint.has("popid") && !blueprint.at("popid").text.empty()) {
    spectrum.populations.emplace_back(blueprint.at("popid").text);
  }
  const double smallest = blueprint.has(kSmallestBin) ? blueprint.positive(kSmallestBin) : 1;
  const double largest = blueprint.has(kLargestBin) ? blueprint.positive(kLargestBin) : HUGE_VAL;
  for (std::size_t count = 0; count <= copies; ++count) {
    const auto bin =
        static_cast<double>(folding == "TRUE" ? std::min(count, copies - count) : count);
    spectrum.mask.push_back(bin < smallest || bin > largest ? 1 : 0);
  }
  return spectrum;
}

bool opens_columns(Lines lines) {
  const auto first = row_count(lines);
  if (!first || *first > 1) return false;
  lines.next();
  return row_count(lines) > first;
}

ParsedSpectrum read_columns(Lines& lines, const spectra::Shape& given, bool folded) {
  if (given.size() != 1) {
    throw InputError(
        "The file is a table of allele counts and sites in one population, so it does not give the "
        "sample size. Give `sample_sizes`, in gene copies, and `folded`.");
  }
  ParsedSpectrum spectrum;
  spectrum.shape = checked_shape(lines, {static_cast<double>(given[0])});
  const std::size_t copies = given[0] - 1;
  std::vector<double>& cells = spectrum.cells;
  for (; !lines.done; lines.next()) {
    const auto count = row_count(lines);
    if (!count || *count < static_cast<double>(cells.size())) {
      lines.fail("each row needs an allele count above the one before, and its number of sites.");
    }
    if (*count > static_cast<double>(copies)) {
      lines.fail("the allele count is above `sample_sizes`, which is two for each diploid.");
    }
    // A count with no row has no sites.
    cells.resize(static_cast<std::size_t>(*count));
    read_numbers(lines, split_row(lines.text).second, cells);
  }
  // A table that stops early may be cut short, or of a smaller sample.
  const std::size_t last = cells.size() - 1;
  const bool is_half = last == copies / 2;
  if (last + 1 < copies && !(is_half && folded)) {
    throw InputError("The table ends at allele count " + to_string(last) + ", but the sample has " +
                     to_string(copies) + " gene copies. " +
                     (is_half ? "If it is folded, give `folded = TRUE`."
                              : "Check `sample_sizes`, or add the last row with 0 sites."));
  }
  cells.resize(copies + 1);
  return spectrum;
}

}  // namespace demefit::io
