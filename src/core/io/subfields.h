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

  // `from` is a place in `call` that is not past its GT. What cannot be read is unknown.
  void read(std::string_view call, std::size_t from, const std::vector<Role>& roles,
            std::size_t sample, SiteCalls& site) const {
    Cursor cursor{call.data() + from, call.data() + call.size()};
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
  }

 private:
  struct Cursor {
    const char* at;
    const char* end;

    [[nodiscard]] bool ends_subfield() const { return at == end || *at == ':'; }

    bool next_subfield() {
      while (!ends_subfield()) ++at;
      if (at == end) return false;
      ++at;
      return true;
    }

    int take_count() {
      if (at == end || !is_digit(*at)) return unknown;
      int count = *at++ - '0';
      while (at != end && is_digit(*at)) count = std::min(10 * count + (*at++ - '0'), most_reads);
      return count;
    }

    int take_listed() {
      const int count = take_count();
      if (at != end && *at == ',') ++at;
      return count;
    }

    // Some tools write a mean, or "0.0".
    int take_depth() {
      int depth = take_count();
      if (depth != unknown && at != end && *at == '.') {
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
