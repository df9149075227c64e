// Small tools for taking text apart, and the error that every reader throws.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace demefit::io {

// A fault in a user's file. The message is whole sentences, and does not name the file.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline InputError at_line(std::size_t line, const std::string& message) {
  return InputError{"Line " + std::to_string(line) + ": " + message};
}

// quoted(text) is the start of `text` in quotes, safe to print. It is an object, since a call to a
// function of this name with a std::string would find std::quoted instead.
struct Quoter {
  std::string operator()(std::string_view text) const;
};
inline constexpr Quoter quoted{};

inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

inline bool is_space(char c) {
  return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n');
}
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

inline bool same_letters(std::string_view text, std::string_view capitals) {
  return std::equal(text.begin(), text.end(), capitals.begin(), capitals.end(),
                    [](char a, char b) { return upper(a) == b; });
}

// Without the quotes that R's write.table() and spreadsheets put around text.
inline std::string_view unquoted(std::string_view word) {
  const bool in_quotes = word.size() > 2 && word.front() == '"' && word.back() == '"';
  return in_quotes ? word.substr(1, word.size() - 2) : word;
}

inline std::string_view trim_end(std::string_view text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return trim_end(text);
}

// Removes and returns what comes before the first `separator`, or everything.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), piece.size() + 1));
  return piece;
}

// The same for a short piece, which this finishes before a search has started.
inline std::string_view take_short(std::string_view& text, char separator) {
  std::size_t size = 0;
  while (size < text.size() && text[size] != separator) ++size;
  const std::string_view piece(text.data(), size);
  text.remove_prefix(std::min(size + 1, text.size()));
  return piece;
}

// Removes and returns the next run of characters other than white space.
std::string_view take_word(std::string_view& text);

// The same for a column of a table, which may be in quotes.
inline std::string_view take_field(std::string_view& text) { return unquoted(take_word(text)); }

// The number that all of `word` spells, which may be nan or inf.
std::optional<double> parse_number(std::string_view word);

// The same for whole numbers from 0 to 2^53, which R may have written as 1e+05.
std::optional<double> parse_whole(std::string_view word);

// Appends the shortest text that reads back as `value`.
void append_number(double value, std::string& text);

}  // namespace demefit::io
