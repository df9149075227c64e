#include "core/io/scanner.h"

#include <atomic>

#include "core/io/genotype_rows.h"
#include "core/io/text.h"
#include "core/runtime/parallel.h"

namespace demefit::io {
namespace {

constexpr std::size_t slice_bytes = std::size_t{1} << 18;

// One thread's share of a piece.
struct Slice {
  std::string_view data;
  SiteTable table;
  std::size_t done;
  std::string problem;
};

void check_length(std::string_view unfinished, const std::string& what) {
  if (unfinished.size() <= max_record_bytes) return;
  throw InputError(what + " is longer than the limit of " + std::to_string(max_record_bytes >> 20) +
                   " MiB.");
}

}  // namespace

Scanner::Scanner(const std::string& path) : input_(path) {
  while (buffer_.size() < 3 && !input_.ended()) input_.read(buffer_);
  if (starts_with(buffer_, "BCF")) {
    decoder_ = bcf_decoder();
  } else {
    decoder_ = starts_snp_table(buffer_) ? snp_table_decoder() : vcf_decoder();
  }
  for (;; input_.read(buffer_)) {
    std::string_view rest = buffer_;
    const bool complete = decoder_->read_header(rest, input_.ended());
    buffer_.erase(0, buffer_.size() - rest.size());
    if (complete) return;
    check_length(buffer_, "A part of the header");
  }
}

void Scanner::scan(double memory_limit, const std::function<void(double)>& progress,
                   SiteTable& table) {
  if (table.roster().groups.size() != samples().size()) {
    throw InputError("The file changed while it was read.");
  }
  std::string next;
  std::vector<Slice> slices;
  std::size_t done = 0;
  std::string problem;
  // A fault waits in its slice, so that the first one is reported whatever the threads do.
  const auto gather = [&] {
    for (const Slice& slice : slices) {
      done += slice.done;
      problem = slice.problem;
      if (!problem.empty()) return;
      table.append(slice.table);
    }
  };
  // The thread that finishes last gathers the slices, while the next piece is still being read.
  std::atomic<std::size_t> waiting{0};
  const auto decode = [&](std::size_t i) {
    try {
      decoder_->decode(slices[i].data, slices[i].table, slices[i].done);
    } catch (const InputError& error) {
      slices[i].problem = error.what();
    }
    if (--waiting == 0) gather();
  };
  for (bool last = false; !last; buffer_.swap(next)) {
    last = input_.ended();
    std::string_view rest = buffer_;
    slices.clear();
    while (const std::size_t size = decoder_->whole_records(rest, slice_bytes, last)) {
      slices.push_back({rest.substr(0, size), table.empty_copy(), 0, {}});
      rest.remove_prefix(size);
    }
    waiting = slices.size();
    next.assign(rest);
    if (last) {
      parallel_for(slices.size(), decode);
    } else {
      input_.read(next, {slices.size(), decode});
    }
    if (!problem.empty()) throw InputError(decoder_->place(done) + ": " + problem);
    check_length(rest, decoder_->place(done));
    if (last && !rest.empty()) {
      throw InputError(decoder_->place(done) + ": the file is truncated. Copy or make it again.");
    }
    table.check_size(memory_limit);
    progress(input_.bytes_read());
  }
}

void scan_file(const CallFile& file, double memory_limit,
               const std::function<void(double)>& progress, SiteTable& table) {
  table.start_file(std::make_shared<Roster>(file.groups, file.haploid, table.most_copies.size()));
  if (file.sites.empty()) {
    Scanner(file.path).scan(memory_limit, progress, table);
  } else {
    scan_genotype_rows(file.path, file.sites, memory_limit, progress, table);
  }
}

Merged scan_files(std::vector<CallFile>& files, double memory_limit,
                  const std::function<void(std::size_t, double)>& progress, SiteTable& table) {
  const auto read_all = [&] {
    for (std::size_t i = 0; i < files.size(); ++i) {
      progress(i, 0);
      const auto report = [&](double bytes) { progress(i, bytes); };
      scan_file(files[i], memory_limit, report, table);
      table.file_ends.push_back(table.snps.size());
      files[i].samples = table.totals.samples;
    }
  };
  read_all();
  const Regions contested = contested_regions(table);
  if (!contested.empty()) {
    table = table.empty_copy();
    table.options.contested = &contested;
    read_all();
    table.options.contested = nullptr;
  }
  return merge_repeats(table);
}

}  // namespace demefit::io
