// The reads in a sample's column of a VCF: DP, and AD or else PL.
#pragma once

#include "core/io/decoder.h"
#include "core/io/text.h"

namespace demefit::io {

class Subfields {
 public:
  // Unless `thorough`, only the depth is read. A gVCF block may have only MIN_DP for that.
  Subfields(std::string_view format, bool thorough, std::size_t alleles) {
    for (int index = 0; !format.empty(); ++index) {
      const std::string_view key = take_until(format, ':');
      if (key == "GT" && index > 0) throw InputError("GT must come first in FORMAT.");
      if (key == "DP" || (key == "MIN_DP" && depth_ == 0)) depth_ = index;
      if (key == "AD" && thorough) allele_depths_ = index;
      if (key == "PL" && thorough && alleles == 2) likelihoods_ = index;
    }
    if (allele_depths_ > 0) likelihoods_ = 0;
    last_ = std::max({depth_, allele_depths_, likelihoods_});
  }

  void prepare(std::size_t samples, SiteCalls& site) const {
    site.has_reads = last_ > 0;
    site.has_likelihoods = likelihoods_ > 0;
    if (site.has_reads) site.reads.resize(samples);
    if (site.has_likelihoods) site.likelihoods.resize(samples);
  }

  // Reads the column in which `at` lies, not past its GT, and returns where it stopped. What cannot
  // be read is unknown. The line's `end` must be readable, as a line ending or a string's NUL is.
  const char* read(const char* at, const char* end, const std::vector<Role>& roles,
                   std::size_t sample, SiteCalls& site) const {
    Cursor cursor{at, end};
    Reads reads;
    if (likelihoods_ > 0) site.likelihoods[sample] = no_likelihoods;
    for (int index = 1; index <= last_ && cursor.next_subfield(); ++index) {
      if (index == depth_) {
        reads.depth = cursor.take_depth();
      } else if (index == allele_depths_) {
        set_allele_reads(
            roles, [&] { return cursor.take_listed(); }, reads);
        if (!cursor.ends_subfield()) reads.ref = reads.alt = unknown;
      } else if (index == likelihoods_) {
        for (int& value : site.likelihoods[sample]) value = cursor.take_listed();
        if (!cursor.ends_subfield()) site.likelihoods[sample] = no_likelihoods;
      }
    }
    site.reads[sample] = reads;
    return cursor.at;
  }

 private:
  struct Cursor {
    const char* at;
    const char* end;

    [[nodiscard]] bool ends_subfield() const { return *at == ':' || *at == '\t' || at == end; }

    bool next_subfield() {
      while (!ends_subfield()) ++at;
      if (*at != ':') return false;
      ++at;
      return true;
    }

    // One digit or two is as good as random, so that choice is made without a branch.
    int take_count() {
      if (!is_digit(*at)) return unknown;
      const int two = static_cast<int>(is_digit(at[1]));
      int count = (at[0] - '0') * (1 + 9 * two) + (at[1] - '0') * two;
      at += 1 + two;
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

  // Places among the keys of FORMAT, or 0.
  int depth_ = 0;
  int allele_depths_ = 0;
  int likelihoods_ = 0;
  int last_ = 0;
};

}  // namespace demefit::io
