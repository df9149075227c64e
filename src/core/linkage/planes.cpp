#include "core/linkage/planes.h"

namespace demefit::linkage {
namespace {

constexpr std::size_t kWordBits = 64;

std::size_t words_for(const std::vector<int>& individuals) {
  return (individuals.size() + kWordBits - 1) / kWordBits;
}

}  // namespace

Planes::Planes(const Members& members, std::size_t sites) : stride_(sites + kLanes) {
  std::size_t words = 0;
  for (const std::vector<int>& own : members) {
    populations_.push_back({static_cast<double>(own.size()), words, words + words_for(own), true});
    words += words_for(own);
  }
  bits_.resize(stride_ * kPlanes * words);
  margins_.resize(stride_ * 2 * members.size());
}

double Planes::bytes_for_each_site(const Members& members) {
  std::size_t words = 0;
  for (const std::vector<int>& own : members) words += kPlanes * words_for(own) + 2;
  return static_cast<double>(sizeof(std::uint64_t) * words);
}

void Planes::set(std::size_t site, const Members& members, const std::uint8_t* calls) {
  for (std::size_t p = 0; p < members.size(); ++p) {
    Group& group = populations_[p];
    const std::vector<int>& own = members[p];
    int totals[kPlanes] = {};
    for (std::size_t word = group.first_word, i = 0; word < group.end_word; ++word) {
      std::uint64_t planes[kPlanes] = {};
      for (const std::size_t end = std::min(own.size(), i + kWordBits); i < end; ++i) {
        const unsigned call = own[i] < 0 ? 3 : calls[own[i]];
        planes[0] = 2 * planes[0] + static_cast<std::uint64_t>((call & ~2U) == 0);
        planes[1] = 2 * planes[1] + static_cast<std::uint64_t>(call == 2);
        planes[2] = 2 * planes[2] + static_cast<std::uint64_t>(call <= 2);
      }
      for (std::size_t plane = 0; plane < kPlanes; ++plane) {
        bits_[stride_ * (kPlanes * word + plane) + site] = planes[plane];
        totals[plane] += __builtin_popcountll(planes[plane]);
      }
    }
    margins_[stride_ * 2 * p + site] = totals[0] - 2 * totals[1];
    margins_[stride_ * (2 * p + 1) + site] = totals[0];
    group.complete = group.complete && totals[2] == group.individuals;
  }
}

}  // namespace demefit::linkage
