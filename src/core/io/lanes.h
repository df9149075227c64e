// Work on sixteen samples at once, in the vectors that GCC and Clang have on every processor.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace demefit::io {

constexpr std::size_t lanes = 16;
// A comparison of these gives -1 where it holds, and 0 elsewhere.
using Bytes = std::int8_t __attribute__((vector_size(lanes)));

// All bits or none, to choose without a branch.
inline int mask(bool condition) { return -static_cast<int>(condition); }

inline std::size_t padded(std::size_t samples) { return (samples + lanes - 1) / lanes * lanes; }

template <class Value>
Value load(const void* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

inline void store(Bytes bytes, void* to) { std::memcpy(to, &bytes, sizeof bytes); }

using Halves = std::array<std::uint64_t, 2>;

inline bool any_set(Bytes bytes) {
  const auto halves = load<Halves>(&bytes);
  return (halves[0] | halves[1]) != 0;
}

// The sum must be under 256.
inline int sum_of(Bytes bytes) {
  const auto halves = load<Halves>(&bytes);
  return static_cast<int>(((halves[0] + halves[1]) * 0x0101010101010101U) >> 56U);
}

// The first and the second bytes of sixteen pairs.
inline std::array<Bytes, 2> unzip(const void* from) {
  using Pairs = std::uint16_t __attribute__((vector_size(2 * lanes)));
  Pairs pairs;
  std::memcpy(&pairs, from, sizeof pairs);
  const Bytes low = __builtin_convertvector(pairs, Bytes);
  const Bytes high = __builtin_convertvector(pairs >> 8U, Bytes);
  if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) return {high, low};
  return {low, high};
}

// Calls `use(sample, bytes)` for every sixteenth sample of `data`, which has `Width` bytes for
// each. The last block, if it is short, is made up with copies of `filler`.
template <std::size_t Width, class Use>
void for_each_block(std::string_view data, const std::array<char, Width>& filler, const Use& use) {
  std::array<char, Width * lanes> last;
  for (std::size_t at = 0; at < last.size(); at += Width) {
    std::memcpy(&last[at], filler.data(), Width);
  }
  const std::size_t whole = data.size() - data.size() % last.size();
  data.copy(last.data(), last.size(), whole);
  for (std::size_t at = 0; at < data.size(); at += last.size()) {
    use(at / Width, at < whole ? &data[at] : last.data());
  }
}

}  // namespace demefit::io
