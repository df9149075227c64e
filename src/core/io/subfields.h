// The reads in a sample's column of a VCF: DP, and AD or else PL.
#pragma once

#include "core/io/decoder.h"
#include "core/io/text.h"

namespace demefit::io {

// What the byte after the first digit of a number makes of it.
struct alignas(4) SecondByte {
  std::uint8_t factor = 1;
  std::uint8_t digit = 0;
  std::uint8_t length = 1;
};
inline constexpr auto second_bytes = [] {
  std::array<SecondByte, 256> bytes{};
  for (std::uint8_t digit = 0; digit < 10; ++digit) bytes['0' + digit] = {10, digit, 2};
  return bytes;
}();

class Subfields {
 public:
  // Unless `thorough`, only the depth is read. A gVCF block may have only MIN_DP for that.
  Subfields(std::string_view format, bool thorough, const std::vector<Role>& roles)
      : plain_(is_plain(roles)) {
    int depth = 0;
    int allele_depths = 0;
    int likelihoods = 0;
    for (int index = 0; !format.empty(); ++index) {
      const std::string_view key = take_short(format, ':');
      if (key == "GT" && index > 0) throw InputError("GT must come first in FORMAT.");
      if (key == "DP" || (key == "MIN_DP" && depth == 0)) depth = index;
      if (key == "AD" && thorough) allele_depths = index;
      if (key == "PL" && thorough && roles.size() == 2) likelihoods = index;
    }
    const int list = allele_depths > 0 ? allele_depths : likelihoods;
    likelihoods_ = list > 0 && allele_depths == 0;
    const int early = depth < list ? depth : 0;
    to_early_depth_ = early;
    to_list_ = list - early;
    to_late_depth_ = std::max(depth - list, 0);
  }

  void prepare(std::size_t samples, SiteCalls& site) const {
    site.has_reads = to_list_ + to_late_depth_ > 0;
    site.has_likelihoods = likelihoods_;
    if (site.has_reads) site.make_room_for_reads();
    if (site.has_likelihoods) site.likelihoods.resize(samples);
  }

  // Reads the column in which `at` lies, not past its GT. What cannot be read is unknown. The
  // column's `end` must be readable, as a tab, a line ending or a string's NUL is.
  [[gnu::always_inline]] void read(const char* at, const char* end, const std::vector<Role>& roles,
                                   std::size_t sample, SiteCalls& site) const {
    Cursor cursor{at, end};
    Reads reads;
    if (likelihoods_) site.likelihoods[sample] = no_likelihoods;
    if (cursor.advance(to_early_depth_)) reads.depth = cursor.take_depth();
    if (cursor.advance(to_list_)) {
      if (likelihoods_) {
        const Likelihoods values{cursor.take_listed(), cursor.take_listed(), cursor.take_listed()};
        if (cursor.ends_subfield()) site.likelihoods[sample] = values;
      } else {
        set_allele_reads(
            roles, plain_, [&] { return cursor.take_listed(); }, reads);
        if (!cursor.ends_subfield()) reads.ref = reads.alt = unknown;
      }
    }
    if (cursor.advance(to_late_depth_)) reads.depth = cursor.take_depth();
    site.set(sample, reads);
  }

 private:
  struct Cursor {
    const char* at;
    const char* end;

    [[nodiscard]] bool ends_subfield() const { return *at == ':' || at == end; }

    // Moves on by so many subfields, and says whether it came to a new one.
    bool advance(int subfields) {
      if (subfields == 0) return false;
      while (at != end) {
        if (*at++ == ':' && --subfields == 0) return true;
      }
      return false;
    }

    // One digit or two is as good as random, so that choice is made without a branch.
    int take_count() {
      if (!is_digit(*at)) return unknown;
      const SecondByte& second = second_bytes[static_cast<unsigned char>(at[1])];
      int count = (at[0] - '0') * second.factor + second.digit;
      at += second.length;
      while (is_digit(*at)) count = std::min(10 * count + (*at++ - '0'), most_reads);
      return count;
    }

    int take_listed() {
      const int count = take_count();
      if (*at == ',') ++at;
      return count;
    }

    // Some tools write a mean, or "0.0".
    int take_depth() {
      int depth = take_count();
      if (depth != unknown && *at == '.') {
        ++at;
        if (take_count() > 0) depth = std::max(depth, 1);
      }
      return ends_subfield() ? depth : unknown;
    }
  };

  bool plain_;
  bool likelihoods_ = false;  // whether the list is PL, not AD
  // The steps from GT to each subfield in turn, or 0. DP comes either before the list or after it.
  int to_early_depth_ = 0;
  int to_list_ = 0;
  int to_late_depth_ = 0;
};

}  // namespace demefit::io
