// What is kept of each SNP, beside its counts, to tell what happened to the calls.
#pragma once

#include <algorithm>

#include "core/io/tally.h"

namespace demefit::io {

// Its rows are those of SiteTable::snps.
class Evidence {
 public:
  explicit Evidence(std::size_t populations) : populations_(populations) {}

  // A row from the site in hand, or an empty one if there is no tally.
  void add(const Tally* tally, bool has_reads);
  void append(const Evidence& other);
  // Drops the rows that are not `kept`.
  void keep_only(const std::vector<bool>& kept);
  // Adds the alternate copies of row `other` to `row`. Which samples have both is not known.
  void join(std::size_t row, std::size_t other);
  // Gives the SNPs that had no reads the counts `alt` and `called`, if any others had reads.
  void fill_unread(const std::vector<int>& alt, const std::vector<int>& called);
  [[nodiscard]] std::size_t bytes() const;

  std::vector<Genotypes> written;
  std::vector<int> heterozygotes;  // SNP by SNP, a value for each population
  std::vector<Recalled> recalled;  // likewise, with one more for all samples; empty without reads

 private:
  void pad_recalled();

  std::size_t populations_;
};

// Drops the rows of `width` values that are not `kept`.
template <class Value>
void keep_rows(std::vector<Value>& values, std::size_t width, const std::vector<bool>& kept) {
  if (values.empty()) return;
  std::size_t to = std::find(kept.begin(), kept.end(), false) - kept.begin();
  for (std::size_t from = to; from < kept.size(); ++from) {
    if (kept[from]) std::copy_n(&values[from * width], width, &values[to++ * width]);
  }
  values.resize(to * width);
}

}  // namespace demefit::io
