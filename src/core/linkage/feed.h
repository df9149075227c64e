// Reads files of calls again, and hands a Meter the genotypes of the sites that a first reading
// chose. That one has settled which records are usable, and found any that disagree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/io/scanner.h"
#include "core/linkage/meter.h"

namespace demefit::linkage {

class Feed {
 public:
  // The meter's sites lie on `contigs`, from 0, and have `alternate` copies in all populations.
  Feed(Meter& meter, const std::vector<std::string>& contigs, const int* alternate);

  // `progress` is told the bytes read.
  void read(const io::CallFile& file, const Members& members, bool imputed, double memory_limit,
            const std::function<void(double)>& progress);

  bool finished() const { return taken_ == meter_.sites().count; }

  // For each contig, the sites at which some call is haploid or polyploid. It counts as missing.
  const std::vector<double>& not_diploid() const { return not_diploid_; }

 private:
  void drain(io::SiteTable& table, const Members& members, std::size_t samples);
  // The site that a record stands for, or the number of sites if it is not wanted.
  std::size_t claim(int contig, const io::Snp& snp, int alternate);

  Meter& meter_;
  const int* alternate_;
  std::unordered_map<std::string, int> contigs_;
  std::vector<bool> seen_;
  std::set<std::pair<std::size_t, std::uint32_t>> tied_;
  std::size_t taken_ = 0;
  std::size_t next_ = 0;
  std::vector<double> not_diploid_;
};

}  // namespace demefit::linkage
