#include "core/linkage/planes.h"

#include <array>

namespace demefit::linkage {
namespace {

constexpr std::size_t kWordBits = 64;

std::size_t words_for(std::size_t individuals) { return (individuals + kWordBits - 1) / kWordBits; }

// Without the instruction, which plain x86-64 lacks, the compiler's own count is a call.
int bits_in(std::uint64_t x) {
  x -= x >> 1U & 0x5555555555555555;
  x = (x & 0x3333333333333333) + (x >> 2U & 0x3333333333333333);
  return static_cast<int>(((x + (x >> 4U)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56U);
}

}  // namespace

std::size_t packed_words(const Members& members) {
  std::size_t words = 0;
  for (const std::vector<int>& own : members) words += 2 * words_for(own.size());
  return words;
}

void pack_calls(const Members& members, const std::uint8_t* calls, std::uint64_t* packed) {
  for (const std::vector<int>& own : members) {
    for (std::size_t i = 0; i < own.size(); packed += 2) {
      std::uint64_t has_reference = 0;
      std::uint64_t has_alternate = 0;
      for (const std::size_t end = std::min(own.size(), i + kWordBits); i < end; ++i) {
        const unsigned call = own[i] < 0 ? 3 : calls[own[i]];
        has_reference = 2 * has_reference + static_cast<std::uint64_t>(call < 2);
        has_alternate = 2 * has_alternate + static_cast<std::uint64_t>(call - 1 < 2);
      }
      packed[0] = has_reference;
      packed[1] = has_alternate;
    }
  }
}

Planes::Planes(const Members& members, std::size_t sites) : stride_(sites + kLanes) {
  std::size_t words = 0;
  for (const std::vector<int>& own : members) {
    const std::size_t end = words + words_for(own.size());
    populations_.push_back({static_cast<double>(own.size()), words, end, true});
    words = end;
  }
  bits_.resize(stride_ * kPlanes * words);
  margins_.resize(stride_ * 2 * members.size());
}

void Planes::set(std::size_t site, const unsigned char* packed) {
  for (std::size_t p = 0; p < populations_.size(); ++p) {
    Group& group = populations_[p];
    int totals[kPlanes] = {};
    for (std::size_t word = group.first_word; word < group.end_word; ++word) {
      std::array<std::uint64_t, 2> has{};
      std::memcpy(has.data(), packed + word * sizeof(has), sizeof(has));
      const std::uint64_t planes[kPlanes] = {has[0] ^ has[1], has[1] & ~has[0], has[0] | has[1]};
      for (std::size_t plane = 0; plane < kPlanes; ++plane) {
        bits_[stride_ * (kPlanes * word + plane) + site] = planes[plane];
        totals[plane] += bits_in(planes[plane]);
      }
    }
    margins_[stride_ * 2 * p + site] = totals[0] - 2 * totals[1];
    margins_[stride_ * (2 * p + 1) + site] = totals[0];
    group.complete = group.complete && totals[2] == group.individuals;
  }
}

}  // namespace demefit::linkage
