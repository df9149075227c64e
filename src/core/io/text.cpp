#include "core/io/text.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace demefit::io {
namespace {

constexpr double largest_whole = 9007199254740992.0;

}  // namespace

std::string Quoter::operator()(std::string_view text) const {
  constexpr std::size_t shown = 40;
  std::string result = "\"";
  for (const char c : text.substr(0, shown)) {
    result += c >= ' ' && c <= '~' ? c : (c == '\t' ? ' ' : '?');
  }
  return result + (text.size() > shown ? "...\"" : "\"");
}

std::string_view take_word(std::string_view& text) {
  std::size_t begin = 0;
  while (begin < text.size() && is_space(text[begin])) ++begin;
  std::size_t end = begin;
  while (end < text.size() && !is_space(text[end])) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return word;
}

// libc++ and older libstdc++ have <charconv> for integers only.
std::optional<double> parse_number(std::string_view word) {
  if (word.empty()) return std::nullopt;
  const char* const end = word.data() + word.size();
  if (word.size() == 1 && is_digit(word[0])) return word[0] - '0';
  std::uint64_t whole = 0;
  if (word.size() < 16 && std::from_chars(word.data(), end, whole).ptr == end) {
    return static_cast<double>(whole);
  }
#ifdef __cpp_lib_to_chars
  double parsed = 0;
  const auto result = std::from_chars(word.data(), end, parsed);
  if (result.ptr == end && result.ec == std::errc()) return parsed;
#endif
  const std::string copy(word);
  char* stop = nullptr;
  const double value = std::strtod(copy.c_str(), &stop);
  if (stop != copy.c_str() + copy.size()) return std::nullopt;
  return value;
}

std::optional<double> parse_whole(std::string_view word) {
  if (word.empty()) return std::nullopt;
  if (word.size() < 16) {
    std::int64_t whole = 0;
    std::size_t at = 0;
    for (; at < word.size() && is_digit(word[at]); ++at) whole = 10 * whole + (word[at] - '0');
    if (at == word.size()) return static_cast<double>(whole);
  }
  const auto value = parse_number(word);
  if (value && *value >= 0 && *value <= largest_whole && *value == std::floor(*value)) return value;
  return std::nullopt;
}

void append_number(double value, std::string& text) {
  std::array<char, 32> digits{};
  char* const begin = digits.data();
  if (std::abs(value) <= largest_whole && value == std::floor(value)) {
    const auto whole = static_cast<std::int64_t>(value);
    text.append(begin, std::to_chars(begin, begin + digits.size(), whole).ptr);
    return;
  }
#ifdef __cpp_lib_to_chars
  text.append(begin, std::to_chars(begin, begin + digits.size(), value).ptr);
#else
  text.append(begin, std::snprintf(begin, digits.size(), "%.17g", value));
#endif
}

}  // namespace demefit::io
