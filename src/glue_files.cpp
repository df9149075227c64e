// Text, FASTA and spectra, read and written.
#include <string>
#include <string_view>
#include <vector>

#include "core/io/fasta.h"
#include "core/io/output.h"
#include "core/io/spectrum_text.h"
#include "glue_io.h"

namespace io = demefit::io;
using demefit::as_utf8;
using demefit::reading;
using demefit::require;
using Rcpp::Named;

namespace {

template <class Value>
SEXP or_null(const std::optional<Value>& value) {
  return value ? Rcpp::wrap(*value) : R_NilValue;
}

Rcpp::List as_list(const io::ParsedSpectrum& spectrum) {
  Rcpp::NumericVector cells(spectrum.cells.begin(), spectrum.cells.end());
  cells.attr("dim") = Rcpp::IntegerVector(spectrum.shape.begin(), spectrum.shape.end());
  Rcpp::LogicalVector mask(cells.size());
  std::copy(spectrum.mask.begin(), spectrum.mask.end(), mask.begin());
  mask[0] = mask[mask.size() - 1] = TRUE;
  mask.attr("dim") = cells.attr("dim");
  const Rcpp::RObject folded = or_null(spectrum.folded);
  const Rcpp::RObject length = or_null(spectrum.sequence_length);
  return Rcpp::List::create(Named("cells") = cells, Named("mask") = mask,
                            Named("populations") = as_utf8(spectrum.populations),
                            Named("folded") = folded, Named("sequence_length") = length);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_read_lines(const std::string& path, double limit) {
  return reading([&] {
    const std::string text = io::read_text(path, limit);
    std::vector<std::string_view> lines;
    for (std::string_view rest = text; !rest.empty();) lines.push_back(io::take_until(rest, '\n'));
    return as_utf8(lines);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_read_fasta(const std::string& path, double limit) {
  return reading([&] {
    std::vector<std::string> names;
    std::vector<std::string> sequences;
    const auto spend = [&](std::size_t bytes) {
      limit -= static_cast<double>(bytes);
      if (limit < 0) throw io::InputError("The file is too large for the memory limit.");
    };
    const auto start = [&](std::string_view header) {
      spend(header.size() + 2 * sizeof(std::string));
      names.emplace_back(io::take_word(header));
      sequences.emplace_back();
    };
    io::read_fasta(path, start, [&](std::string_view bases) {
      spend(bases.size());
      sequences.back().append(bases);
    });
    Rcpp::CharacterVector result = as_utf8(sequences);
    result.names() = as_utf8(names);
    return result;
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_read_spectra(const std::string& path, double limit, const std::vector<double>& shape,
                      bool folded) {
  for (const double extent : shape) {
    require(extent >= 1 && extent <= INT_MAX, "Each axis needs from 1 to 2^31 cells.");
  }
  return reading([&] {
    const io::SpectrumFile file =
        io::parse_spectra(io::read_text(path, limit), {shape.begin(), shape.end()}, folded);
    Rcpp::List spectra(file.spectra.size());
    for (R_xlen_t i = 0; i < spectra.size(); ++i) spectra[i] = as_list(file.spectra[i]);
    return Rcpp::List::create(Named("format") = file.format, Named("spectra") = spectra);
  });
}

// The cells of an array as text, with the last axis varying fastest, in lines of `width`.
// [[Rcpp::export(rng = false)]]
Rcpp::CharacterVector cpp_format_cells(const Rcpp::NumericVector& cells,
                                       const Rcpp::IntegerVector& shape, int width,
                                       const std::string& separator) {
  double count = 1;
  for (const int extent : shape) count *= std::max(extent, 0);
  require(shape.size() > 0 && count > 0 && count == static_cast<double>(cells.size()) &&
              width > 0 && cells.size() % width == 0 && separator.size() == 1,
          "The spectrum is damaged: its cells do not match its shape.");
  std::vector<double> reversed(cells.size());
  demefit::spectra::reverse_axes({shape.begin(), shape.end()}, cells.begin(), reversed.data());
  std::vector<std::string> lines(reversed.size() / width);
  demefit::interruptibly([&] {
    for (std::size_t i = 0; i < reversed.size(); ++i) {
      if (i % 65536 == 0) demefit::check_interrupt();
      std::string& line = lines[i / width];
      if (!line.empty()) line += separator[0];
      io::append_number(reversed[i], line);
    }
  });
  return as_utf8(lines);
}

// `content` is a raw vector, or lines whose bytes are written as they are.
// [[Rcpp::export(rng = false)]]
void cpp_write_file(const std::string& path, SEXP content, bool gzip) {
  std::vector<std::string_view> pieces;
  if (TYPEOF(content) == RAWSXP) {
    pieces.emplace_back(reinterpret_cast<const char*>(RAW(content)), XLENGTH(content));
  } else if (TYPEOF(content) == STRSXP) {
    for (R_xlen_t i = 0; i < XLENGTH(content); ++i) {
      pieces.emplace_back(CHAR(STRING_ELT(content, i)));
      pieces.emplace_back("\n");
    }
  } else {
    Rcpp::stop("Only text and bytes can be written.");
  }
  demefit::interruptibly([&] { io::write_file(path, pieces, gzip); });
}
