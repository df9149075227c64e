#include "core/io/spectrum_text.h"

#include <cmath>
#include <cstdint>

#include "core/io/spectrum_lines.h"
#include "core/io/spectrum_single.h"

namespace demefit::io {
namespace {

using spectra::cell_count;
using spectra::Shape;
using std::to_string;
using Spectra = std::vector<ParsedSpectrum>;

// Reads the cells of one spectrum, in which the last population varies fastest. Lines that are
// too short are joined if together they fit, as after R's write() or an editor's wrapping.
std::vector<double> read_cells(Lines& lines, const Shape& shape, const std::string& advice = "") {
  const Lines first = lines;
  std::vector<double> values;
  values.reserve(std::min(cell_count(shape), lines.text.size()));
  const std::size_t width = read_numbers(lines, lines.text, values);
  for (lines.next(); values.size() < cell_count(shape); lines.next()) {
    if (lines.done || word_count(lines.text) > width) break;
    if (!parse_number(first_word(lines.text))) break;
    read_numbers(lines, lines.text, values);
  }
  if (values.size() != cell_count(shape)) wrong_count(first, shape, width, advice);
  std::vector<double> cells(values.size());
  spectra::reverse_axes({shape.rbegin(), shape.rend()}, values.data(), cells.data());
  return cells;
}

ParsedSpectrum& add_spectrum(Spectra& spectra, const Shape& shape) {
  if (spectra.size() == max_spectra) {
    throw InputError("The file has more than " + to_string(max_spectra) + " spectra.");
  }
  spectra.emplace_back().shape = shape;
  return spectra.back();
}

// A header such as: 21 17 unfolded "north" "south"
ParsedSpectrum& read_dadi_header(Lines& lines, Spectra& spectra) {
  std::string_view rest = lines.text;
  std::vector<double> extents;
  while (const auto extent = parse_number(first_word(rest))) {
    extents.push_back(*extent);
    take_word(rest);
  }
  ParsedSpectrum& spectrum = add_spectrum(spectra, checked_shape(lines, extents));
  const std::string word = capitals(first_word(rest));
  spectrum.folded = word == "FOLDED";
  if (word == "FOLDED" || word == "UNFOLDED") {
    take_word(rest);
  } else if (!word.empty() && word[0] != '"') {
    lines.fail(io::quoted(first_word(rest)) + " stands where \"folded\" or \"unfolded\" should.");
  }
  for (rest = trim(rest); !rest.empty(); rest = trim(rest)) {
    const bool in_quotes = rest[0] == '"';
    if (in_quotes) rest.remove_prefix(1);
    spectrum.populations.emplace_back(in_quotes ? take_until(rest, '"') : take_word(rest));
  }
  if (!spectrum.populations.empty() && spectrum.populations.size() != extents.size()) {
    lines.fail("the header has " + to_string(extents.size()) + " sizes but " +
               to_string(spectrum.populations.size()) + " population names.");
  }
  spectrum.sequence_length = lines.length;
  if (lines.length && !(*lines.length > 0 && std::isfinite(*lines.length))) {
    lines.fail("the sequence_length above must be a positive number.");
  }
  lines.length.reset();
  lines.next();
  return spectrum;
}

Spectra read_dadi(Lines& lines) {
  Spectra spectra;
  while (!lines.done) {
    ParsedSpectrum& spectrum = read_dadi_header(lines, spectra);
    spectrum.cells = read_cells(lines, spectrum.shape, " The header gives each size plus one.");
    const auto lead = parse_number(first_word(lines.text));
    if (lines.done || (lead >= 2 && word_count(lines.text) != spectrum.cells.size())) continue;
    const Lines mask_line = lines;
    spectrum.mask = read_cells(lines, spectrum.shape, " This line is the mask.");
    for (const double value : spectrum.mask) {
      if (value != 0 && value != 1) mask_line.fail("the mask must hold only 0 and 1.");
    }
  }
  return spectra;
}

// A label of a fastsimcoal2 table, such as d1_4 for 4 copies in deme 1.
struct Label {
  double deme;
  double copies;
};

std::optional<Label> parse_label(std::string_view word) {
  word = unquoted(word);
  if (word.empty() || upper(word[0]) != 'D') return std::nullopt;
  word.remove_prefix(1);
  const auto deme = parse_whole(take_until(word, '_'));
  const auto copies = parse_whole(word);
  if (!deme || !copies) return std::nullopt;
  return Label{*deme, *copies};
}

std::string deme_name(double deme) { return "deme" + to_string(static_cast<std::uint64_t>(deme)); }

// Reads the rows of one joint table. Its columns become the first axis.
void read_joint_table(Lines& lines, double column_deme, std::size_t columns, Spectra& spectra) {
  std::vector<double> values;
  double row_deme = 0;
  double rows = 0;
  for (; !lines.done; lines.next(), ++rows) {
    std::string_view rest = lines.text;
    const auto label = parse_label(take_word(rest));
    if (rows > 0 && (!label || label->copies == 0)) break;
    if (!label || label->copies != rows || label->deme == column_deme) {
      lines.fail("the row label " + io::quoted(first_word(lines.text)) + " is out of place.");
    }
    row_deme = label->deme;
    const std::size_t found = read_numbers(lines, rest, values);
    if (found != columns) wrong_count(lines, {columns}, found, "");
  }
  const Shape shape = checked_shape(lines, {static_cast<double>(columns), rows});
  ParsedSpectrum& spectrum = add_spectrum(spectra, shape);
  spectrum.cells = values;
  spectrum.populations = {deme_name(column_deme), deme_name(row_deme)};
}

Spectra read_tables(Lines& lines) {
  const std::string_view header = lines.text;
  std::string_view rest = header;
  double deme = 0;
  double columns = 0;
  for (auto word = take_word(rest); !word.empty(); word = take_word(rest), ++columns) {
    const auto label = parse_label(word);
    if (!label || label->copies != columns) {
      lines.fail("the column label " + io::quoted(word) + " is out of place.");
    }
    deme = label->deme;
  }
  const Shape shape = checked_shape(lines, {columns});
  Spectra spectra;
  while (!lines.done) {
    if (lines.text == header) {
      lines.next();
    } else if (parse_label(first_word(lines.text))) {
      read_joint_table(lines, deme, shape[0], spectra);
    } else {
      add_spectrum(spectra, shape).cells = read_cells(lines, shape);
      spectra.back().populations = {deme_name(deme)};
    }
    if (!spectra.empty() && spectra.back().shape != spectra.front().shape) {
      lines.fail("the tables differ in size.");
    }
  }
  return spectra;
}

// A line with the number of demes and their sample sizes, then a line for each observation.
Spectra read_multi(Lines& lines) {
  std::vector<double> sizes;
  const std::size_t count = read_numbers(lines, lines.text, sizes);
  if (count == 0 || sizes[0] != static_cast<double>(count - 1)) {
    lines.fail("the number of demes and then a sample size for each should come here.");
  }
  // A deme with no sample has no axis, so the others are named to keep their places.
  std::vector<double> extents;
  std::vector<std::string> demes;
  for (std::size_t place = 1; place < count; ++place) {
    if (sizes[place] == 0) continue;
    extents.push_back(sizes[place] + 1);
    demes.push_back(deme_name(static_cast<double>(place - 1)));
  }
  if (extents.empty()) lines.fail("no deme has a sample.");
  if (demes.size() + 1 == count) demes.clear();
  const Shape shape = checked_shape(lines, extents);
  Spectra spectra;
  for (lines.next(); !lines.done;) {
    add_spectrum(spectra, shape).cells = read_cells(lines, shape);
    spectra.back().populations = demes;
  }
  return spectra;
}

Spectra read_fastsimcoal(Lines& lines) {
  const auto promised = parse_whole(first_word(lines.text));
  if (promised) lines.next();
  Spectra spectra = parse_label(first_word(lines.text)) ? read_tables(lines) : read_multi(lines);
  if (spectra.empty() || static_cast<double>(spectra.size()) < promised.value_or(0)) {
    lines.fail("it has " + to_string(spectra.size()) + " of the observations that it announces.");
  }
  return spectra;
}

// Each spectrum stands under a line such as #SHAPE=<21/17>.
Spectra read_winsfs(Lines& lines) {
  Spectra spectra;
  Shape shape;
  while (!lines.done) {
    if (starts_with(lines.text, "#SHAPE")) {
      std::string_view sizes = lines.text;
      take_until(sizes, '<');
      sizes = take_until(sizes, '>');
      std::vector<double> extents;
      while (!sizes.empty()) read_numbers(lines, take_until(sizes, '/'), extents);
      shape = checked_shape(lines, extents);
      lines.next();
    }
    add_spectrum(spectra, shape).cells = read_cells(lines, shape);
  }
  return spectra;
}

bool has_one_column(Lines lines) {
  while (!lines.done && word_count(lines.text) == 1) lines.next();
  return lines.done;
}

// Each line is a spectrum, unless the file is one column. Longer lines are never joined, which
// would hide wrong sample sizes.
Spectra read_angsd(Lines& lines, const Shape& given, bool folded) {
  const bool column = has_one_column(lines);
  Spectra spectra;
  while (!lines.done) {
    const Lines first = lines;
    std::vector<double> values;
    do {
      read_numbers(lines, lines.text, values);
      lines.next();
    } while (column && !lines.done);
    const std::size_t found = values.size();
    if (given.empty()) {
      throw InputError("The file has " + to_string(found) + " numbers in a " +
                       (column ? "column" : "line") +
                       " and no header, as from ANGSD, so it does not give the sample sizes. "
                       "Give `sample_sizes`, in gene copies.");
    }
    const Shape shape = checked_shape(first, {given.begin(), given.end()});
    // Half of one folded population starts at 0 copies, as ANGSD wrote it up to 0.933, or at 1.
    const std::size_t minor_counts = (shape[0] - 1) / 2;
    const bool is_half = shape.size() == 1 && (found == minor_counts || found == minor_counts + 1);
    if (found != cell_count(shape) && !(is_half && folded)) {
      wrong_count(first, shape, found,
                  is_half ? " If it is folded, give `folded = TRUE`."
                          : " `sample_sizes` counts gene copies: two for each diploid.");
    }
    if (is_half && found == minor_counts) values.insert(values.begin(), 0);
    values.resize(cell_count(shape));
    std::vector<double>& cells = add_spectrum(spectra, shape).cells;
    cells.resize(values.size());
    spectra::reverse_axes({shape.rbegin(), shape.rend()}, values.data(), cells.data());
  }
  return spectra;
}

// The format that the current line opens, or "" if it can only be a title.
std::string format_at(Lines lines) {
  std::string_view rest = lines.text;
  if (starts_with(rest, "#SHAPE")) return "winsfs";
  std::string_view word = take_word(rest);
  if (parse_label(word)) return "fastsimcoal";
  if (opens_blueprint(lines)) return "stairway";
  if (opens_columns(lines)) return "columns";
  if (!parse_number(word) && !is_digit(word[0])) return "";
  if (starts_with(capitals(first_word(rest)), "OBS")) return "fastsimcoal";
  std::size_t sizes = 0;
  for (; parse_whole(word) && sizes <= max_populations; word = take_word(rest)) ++sizes;
  if (!word.empty()) return sizes > 0 && !parse_number(word) ? "dadi" : "angsd";
  // Bare whole numbers are dadi's old header if the next line is longer.
  lines.next();
  return word_count(lines.text) > sizes ? "dadi" : "angsd";
}

}  // namespace

SpectrumFile parse_spectra(std::string_view text, const Shape& shape, bool folded) {
  Lines lines(text);
  if (lines.done) throw InputError("The file is empty.");
  for (const Lines first = lines;; lines.next()) {
    if (lines.done) {
      first.fail(io::quoted(first.text) +
                 " does not start a spectrum of dadi, moments, fastsimcoal2, ANGSD, winsfs or "
                 "Stairway Plot, or a table of allele counts and sites.");
    }
    const std::string format = format_at(lines);
    if (format == "dadi") return {format, read_dadi(lines)};
    if (format == "fastsimcoal") return {format, read_fastsimcoal(lines)};
    if (format == "winsfs") return {format, read_winsfs(lines)};
    if (format == "stairway") return {format, {read_blueprint(lines)}};
    if (format == "columns") return {format, {read_columns(lines, shape, folded)}};
    if (format == "angsd") return {format, read_angsd(lines, shape, folded)};
  }
}

}  // namespace demefit::io
