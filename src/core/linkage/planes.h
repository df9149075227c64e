// The genotypes of a run of sites as bits, from which the sums of a pair are population counts.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "core/linkage/estimator.h"
#include "core/runtime/simd.h"

#define DEMEFIT_EACH_COUNT _Pragma("GCC unroll 9") for (int k = 0; k < Count; ++k)

namespace demefit::linkage {

// For each population, where its individuals are among a site's calls; -1 for one that is absent.
using Members = std::vector<std::vector<int>>;

// A site's calls are packed in two words for each 64 individuals of a population: those that have
// a reference copy, and those that have an alternate one.
std::size_t packed_words(const Members& members);

// A call is 0, 1 or 2 alternate copies, and anything else is missing.
void pack_calls(const Members& members, const std::uint8_t* calls, std::uint64_t* packed);

class Planes {
 public:
  Planes(const Members& members, std::size_t sites);

  // From the bytes of pack_calls()' words.
  void set(std::size_t site, const unsigned char* packed);

  int populations() const { return static_cast<int>(populations_.size()); }

  // For one site on the left, with each of the kLanes from `right` on.
  template <int W>
  DEMEFIT_INLINE void sum(int population, std::size_t left, std::size_t right,
                          Sums<W>& sums) const {
    const Group& group = populations_[population];
    Pack<W> counts[kCounts];
    if (group.complete) {
      count<W, kCountsIfComplete>(group, left, right, counts);
      const double* margins = &margins_[stride_ * 2 * population];
      sums.n = group.individuals;
      sums.u = margins[left];
      sums.v = Pack<W>::load(margins + right);
      sums.uu = margins[stride_ + left];
      sums.vv = Pack<W>::load(margins + stride_ + right);
    } else {
      count<W, kCounts>(group, left, right, counts);
      sums.n = counts[4];
      sums.uu = counts[5];
      sums.vv = counts[6];
      sums.u = counts[5] - 2.0 * counts[7];
      sums.v = counts[6] - 2.0 * counts[8];
    }
    sums.uuvv = counts[0];
    sums.uv = counts[0] - 2.0 * counts[1];
    sums.uuv = counts[0] - 2.0 * counts[2];
    sums.uvv = counts[0] - 2.0 * counts[3];
  }

 private:
  // For each word of 64 individuals, three planes say who is homozygous (u is not 0), who is so for
  // the alternate allele (u is -1), and who is called. Each has a word for every site.
  static constexpr std::size_t kPlanes = 3;
  static constexpr int kCounts = 9;
  static constexpr int kCountsIfComplete = 4;

  struct Group {
    double individuals;
    std::size_t first_word;
    std::size_t end_word;
    bool complete;  // Whether every individual is called at every site.
  };

  // Vector instructions that count bits are rare, so the bits of each byte are added in place. A
  // byte then holds the counts of 31 words.
  template <int W, int Count>
  DEMEFIT_INLINE void count(const Group& group, std::size_t left, std::size_t right,
                            Pack<W>* counts) const {
    using Bits = typename Pack<W>::Bits;
    using Real = typename Pack<W>::Real;
    constexpr std::size_t kWordsInByte = 31;
    constexpr std::uint64_t kEachByte = 0x0101010101010101;
    constexpr std::uint64_t kLowBytes = 0x00ff00ff00ff00ff;
    constexpr std::uint64_t kTwoTo52 = 0x4330000000000000;
    DEMEFIT_UNROLL for (int part = 0; part < Pack<W>::kParts; ++part) {
      DEMEFIT_EACH_COUNT counts[k].part[part] = Real{};
      for (std::size_t word = group.first_word; word < group.end_word;) {
        Bits bytes[Count] = {};
        for (const std::size_t end = std::min(group.end_word, word + kWordsInByte); word < end;
             ++word) {
          Bits shared[kCounts];
          intersect(&bits_[stride_ * kPlanes * word], left, right + part * W, shared);
          DEMEFIT_EACH_COUNT {
            Bits x = shared[k] - (shared[k] >> 1 & 0x55 * kEachByte);
            x = (x & 0x33 * kEachByte) + (x >> 2 & 0x33 * kEachByte);
            bytes[k] += (x + (x >> 4)) & 0x0f * kEachByte;
          }
        }
        DEMEFIT_EACH_COUNT {
          Bits x = (bytes[k] & kLowBytes) + (bytes[k] >> 8 & kLowBytes);
          x += x >> 16;
          x = ((x + (x >> 32)) & 0xffff) | kTwoTo52;
          counts[k].part[part] += reinterpret_cast<Real>(x) - 0x1p52;
        }
      }
    }
  }

  // The individuals that each of the counts in sum() takes in.
  template <class Bits>
  DEMEFIT_INLINE void intersect(const std::uint64_t* planes, std::size_t left, std::size_t right,
                                Bits* shared) const {
    Bits homozygous;
    Bits alternate;
    Bits called;
    std::memcpy(&homozygous, planes + right, sizeof(Bits));
    std::memcpy(&alternate, planes + stride_ + right, sizeof(Bits));
    std::memcpy(&called, planes + 2 * stride_ + right, sizeof(Bits));
    const std::uint64_t left_homozygous = planes[left];
    const std::uint64_t left_alternate = planes[stride_ + left];
    const std::uint64_t left_called = planes[2 * stride_ + left];
    shared[0] = homozygous & left_homozygous;
    shared[2] = alternate & left_homozygous;
    shared[3] = homozygous & left_alternate;
    shared[1] = shared[2] ^ shared[3];
    shared[4] = called & left_called;
    shared[5] = called & left_homozygous;
    shared[6] = homozygous & left_called;
    shared[7] = called & left_alternate;
    shared[8] = alternate & left_called;
  }

  std::size_t stride_;  // The sites, and room for a Pack to start at the last.
  std::vector<Group> populations_;
  std::vector<std::uint64_t> bits_;
  std::vector<double> margins_;  // For each population, each site's sum of u, and then of u^2.
};

}  // namespace demefit::linkage
