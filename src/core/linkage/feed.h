// Reads files of calls into allele counts and genotypes, holding only so many sites at once.
//
// A first reading keeps every site if there are few enough. Otherwise it keeps the counts of a
// random sample, and a second reading hands over all the sites in batches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "core/io/scanner.h"
#include "core/linkage/planes.h"

namespace demefit::linkage {

// Usable SNPs, each once.
struct Batch {
  io::SiteTable table;
  io::Merged merged;
  std::vector<std::uint64_t> genotypes;  // From pack_calls(), site by site; none in a sample.
  std::vector<int> not_diploid;          // The sites at which a call is haploid or polyploid.
};

class Feed {
 public:
  // `table` is empty, and has the options. With `take`, which needs sorted() files, batches of
  // about `most` sites go to it. Without, no more than so many are kept.
  Feed(io::SiteTable table, std::size_t most, std::function<void(const Batch&)> take);

  // As io::scan_file(), and fills in the file's `samples`.
  void read(io::CallFile& file, const Members& members, double memory_limit,
            const std::function<void(double)>& progress);

  // The sites that have not been handed over.
  Batch finish();

  // They are one in so many.
  double stride() const { return static_cast<double>(std::uint64_t{1} << halvings_); }

  // Whether each contig's records have come together, and in the order of their positions.
  bool sorted() const { return sorted_; }

 private:
  // A row for each of the table's `snps`.
  struct Rows {
    io::SiteTable table;
    std::vector<std::uint64_t> genotypes;
    std::vector<std::uint8_t> not_diploid;
  };

  void pack_new_rows(const Members& members, std::size_t samples);
  void note_order(const io::Snp& snp);
  void keep(Rows& rows, const std::vector<bool>& kept) const;
  void thin();
  void hand_over();
  Batch merge(Rows rows) const;

  Rows rows_;
  std::size_t most_;
  std::function<void(const Batch&)> take_;
  std::size_t width_ = 0;  // The words of one site's genotypes.
  std::size_t seen_ = 0;   // The rows that pack_new_rows() has been through.
  unsigned halvings_ = 0;
  bool sorted_ = true;
  int contig_ = -1;
  double start_ = 0;
  std::vector<bool> begun_;  // For each contig.
};

}  // namespace demefit::linkage
