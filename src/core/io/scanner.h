// Streams files of calls into allele counts. One piece is decoded while the next is inflated.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/io/decoder.h"
#include "core/io/input.h"
#include "core/io/repeats.h"

namespace demefit::io {

class Scanner {
 public:
  // Reads the header.
  explicit Scanner(const std::string& path);

  [[nodiscard]] const std::vector<std::string>& samples() const { return decoder_->samples; }
  [[nodiscard]] bool pooled() const { return decoder_->pooled; }

  // As scan_file(), for a table that has started this file.
  void scan(double memory_limit, const std::function<void(double)>& progress, SiteTable& table);

 private:
  Input input_;
  std::string buffer_;
  std::unique_ptr<Decoder> decoder_;
};

struct CallFile {
  std::string path;
  std::string sites;          // the .bim or .snp file beside rows of genotypes, or else empty
  std::vector<int> groups;    // as in Roster
  std::vector<bool> haploid;  // for each sample
  SampleTotals samples;       // filled in by scan_files()
};

// Adds every record to `table`, which may take `memory_limit` bytes. `progress` is told the bytes
// read so far, on the calling thread.
void scan_file(const CallFile& file, double memory_limit,
               const std::function<void(double)>& progress, SiteTable& table);

// Fills an empty `table` from all `files`, with each site once. `progress` is told a file's index
// and the bytes read, starting with 0 before the file is opened.
Merged scan_files(std::vector<CallFile>& files, double memory_limit,
                  const std::function<void(std::size_t, double)>& progress, SiteTable& table);

}  // namespace demefit::io
