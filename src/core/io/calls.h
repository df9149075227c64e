// Each sample's call at one site, as every decoder hands it over.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/io/lanes.h"

namespace demefit::io {

// The gene copies of one call, or of one population, at one site.
struct Copies {
  int alt = 0;
  int called = 0;
  int all = 0;

  void operator+=(const Copies& other) {
    alt += other.alt;
    called += other.called;
    all += other.all;
  }
};

// A diploid call as its alternate copies plus four times its missing ones.
using CallCode = std::uint8_t;
constexpr CallCode missing_call = 8;
constexpr CallCode not_diploid = 255;

inline Copies copies_of(CallCode code) {
  return {static_cast<int>(code & 3U), 2 - static_cast<int>(code / 4), 2};
}

constexpr int unknown = -1;
// Larger numbers of reads are taken as this, so that no sum overflows.
constexpr int most_reads = 1'000'000;

// The reads behind a call: DP, and those of each allele. Any may be unknown.
struct Reads {
  int depth = unknown;
  int ref = unknown;
  int alt = unknown;
};

// PL: the Phred-scaled likelihoods of 0, 1 and 2 alternate copies.
using Likelihoods = std::array<int, 3>;
constexpr Likelihoods no_likelihoods{unknown, unknown, unknown};

struct SiteCalls {
  void set(std::size_t sample, const Copies& call) {
    codes[sample] = call.all == 2 ? call.alt + 4 * (2 - call.called) : not_diploid;
    if (call.all != 2) others.emplace_back(sample, call);
  }

  void set(std::size_t sample, const Reads& reads) {
    depths[sample] = reads.depth;
    ref_reads[sample] = reads.ref;
    alt_reads[sample] = reads.alt;
  }

  void make_room_for_reads() {
    for (auto* part : {&depths, &ref_reads, &alt_reads}) part->resize(codes.size(), unknown);
  }

  // Whether the decoder is asked for the reads of each allele, and for samples that are left out.
  bool thorough = false;
  bool has_reads = false;
  bool has_likelihoods = false;  // in place of the reads of each allele
  std::vector<CallCode> codes;   // padded with missing calls, to whole blocks of `lanes`
  std::vector<std::pair<std::size_t, Copies>> others;  // the calls that are `not_diploid`
  std::vector<int> depths;                             // these three are as in Reads, and padded
  std::vector<int> ref_reads;
  std::vector<int> alt_reads;
  std::vector<Likelihoods> likelihoods;
};

// Fills in the reads of each allele that the likelihoods imply.
void infer_reads(SiteCalls& calls);

}  // namespace demefit::io
