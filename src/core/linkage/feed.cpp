#include "core/linkage/feed.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

namespace demefit::linkage {
namespace {

constexpr unsigned kMostHalvings = 40;

int diploid_copies(const Members& members, const std::uint8_t* calls) {
  int copies = 0;
  for (const std::vector<int>& own : members) {
    for (const int sample : own) {
      if (sample >= 0 && calls[sample] != io::not_diploid) {
        copies += io::copies_of(calls[sample]).called;
      }
    }
  }
  return copies;
}

// The finaliser of SplitMix64.
std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
  return x ^ (x >> 31U);
}

// Random bits for each row, which are the same for all records of a site and in any order of them.
std::vector<std::uint64_t> site_lots(const io::SiteTable& table) {
  std::vector<std::uint64_t> contigs;
  contigs.reserve(table.contigs.size());
  for (const std::string& name : table.contigs) {
    contigs.push_back(std::accumulate(
        name.begin(), name.end(), std::uint64_t{1},
        [](std::uint64_t sum, unsigned char letter) { return scramble(sum + letter); }));
  }
  std::vector<std::uint64_t> lots;
  lots.reserve(table.snps.size());
  for (const io::Snp& snp : table.snps) {
    lots.push_back(scramble(contigs[snp.contig] + static_cast<std::uint64_t>(snp.position)));
  }
  return lots;
}

double record_start(const io::Snp& snp) { return snp.position - snp.offset; }

}  // namespace

Feed::Feed(io::SiteTable table, std::size_t most, std::function<void(const Batch&)> take)
    : rows_{std::move(table), {}, {}}, most_(most), take_(std::move(take)) {
  rows_.table.options.keep_calls = true;
}

void Feed::read(io::CallFile& file, const Members& members, double memory_limit,
                const std::function<void(double)>& progress) {
  io::SiteTable& table = rows_.table;
  width_ = packed_words(members);
  const auto drain = [&] {
    pack_new_rows(members, file.groups.size());
    if (static_cast<double>(sizeof(std::uint64_t) * rows_.genotypes.size()) > memory_limit) {
      throw io::InputError(
          "The genotypes outgrow the memory limit. Sort the calls by position, choose fewer "
          "samples, or raise options(demefit.memory_limit = ).");
    }
    // These grow with the genome, and are needed only in part or not at all.
    table.stretches.clear();
    table.invariant.clear();
    table.marked.resize(std::min(table.marked.size(), most_));
    std::vector<int>& carriers = table.totals.samples.doubletons;
    carriers.resize(std::min(carriers.size(), 2 * most_));
    if (take_) {
      hand_over();
    } else if (table.snps.size() / 3 > most_ / 2) {
      thin();
    }
    seen_ = table.snps.size();
  };
  const auto report = [&](double bytes) {
    drain();
    progress(bytes);
  };
  io::scan_file(file, memory_limit, report, table);
  drain();
  table.file_ends.push_back(table.snps.size());
  file.samples = table.totals.samples;
}

Batch Feed::finish() {
  if (!take_ && (halvings_ > 0 || rows_.table.snps.size() > most_)) thin();
  return merge(std::move(rows_));
}

void Feed::pack_new_rows(const Members& members, std::size_t samples) {
  io::SiteTable& table = rows_.table;
  begun_.resize(table.contigs.size());
  if (halvings_ == 0) {
    rows_.genotypes.resize(table.snps.size() * width_);
    rows_.not_diploid.resize(table.snps.size());
  }
  const std::uint8_t* calls = table.calls.data();
  for (std::size_t row = seen_; row < table.snps.size(); ++row) {
    note_order(table.snps[row]);
    if (halvings_ > 0 || table.snps[row].fate != io::Fate::snp) continue;
    pack_calls(members, calls, &rows_.genotypes[row * width_]);
    if (std::find(calls, calls + samples, io::not_diploid) != calls + samples) {
      const int* called = &table.called[row * members.size()];
      rows_.not_diploid[row] = static_cast<std::uint8_t>(
          std::accumulate(called, called + members.size(), 0) != diploid_copies(members, calls));
    }
    calls += samples;
  }
  table.calls.clear();
}

void Feed::note_order(const io::Snp& snp) {
  if (snp.contig == contig_ ? record_start(snp) < start_ : begun_[snp.contig]) sorted_ = false;
  begun_[snp.contig] = true;
  contig_ = snp.contig;
  start_ = record_start(snp);
}

void Feed::keep(Rows& rows, const std::vector<bool>& kept) const {
  io::SiteTable& table = rows.table;
  for (std::size_t& end : table.file_ends) {
    end = std::count(kept.begin(), kept.begin() + static_cast<std::ptrdiff_t>(end), true);
  }
  io::keep_rows(table.snps, 1, kept);
  io::keep_rows(table.alt, table.most_copies.size(), kept);
  io::keep_rows(table.called, table.most_copies.size(), kept);
  table.evidence.keep_only(kept);
  io::keep_rows(rows.genotypes, width_, kept);
  io::keep_rows(rows.not_diploid, 1, kept);
}

// The fewest halvings that leave no more than `most_` rows, which is the same whenever it is done.
void Feed::thin() {
  const std::vector<std::uint64_t> lots = site_lots(rows_.table);
  const auto drawn = [&](std::uint64_t lot) { return lot % (std::uint64_t{1} << halvings_) == 0; };
  const auto too_many = [&] {
    return static_cast<std::size_t>(std::count_if(lots.begin(), lots.end(), drawn)) > most_;
  };
  while (halvings_ < kMostHalvings && too_many()) ++halvings_;
  std::vector<bool> kept(lots.size());
  std::transform(lots.begin(), lots.end(), kept.begin(), drawn);
  rows_.genotypes = std::vector<std::uint64_t>();
  rows_.not_diploid = std::vector<std::uint8_t>();
  keep(rows_, kept);
}

// A batch ends where no later record can speak of its sites.
void Feed::hand_over() {
  const std::vector<io::Snp>& snps = rows_.table.snps;
  double reached = 0;
  for (std::size_t row = 0; row < snps.size() && snps.size() > most_; ++row) {
    if (row == 0 || snps[row].contig != snps[row - 1].contig) reached = -1;
    if (row >= most_ && record_start(snps[row]) > reached) {
      std::vector<bool> kept(snps.size());
      std::fill_n(kept.begin(), row, true);
      Rows first = rows_;
      keep(first, kept);
      kept.flip();
      keep(rows_, kept);
      take_(merge(std::move(first)));
      row = 0;
      reached = -1;
    }
    reached = std::max(reached, snps[row].position);
  }
}

Batch Feed::merge(Rows rows) const {
  const std::vector<io::Snp> before = rows.table.snps;
  const std::vector<int> alt = rows.table.alt;
  const io::Merged merged = io::merge_repeats(rows.table);
  Batch batch{std::move(rows.table), merged, std::move(rows.genotypes), {}};
  if (batch.genotypes.empty()) return batch;
  const std::size_t populations = batch.table.most_copies.size();
  std::size_t from = 0;
  // Each site has kept its first row.
  for (std::size_t row = 0; row < batch.table.snps.size(); ++row, ++from) {
    const io::Snp& snp = batch.table.snps[row];
    while (before[from].contig != snp.contig || before[from].position != snp.position ||
           before[from].spelling != snp.spelling) {
      ++from;
    }
    std::uint64_t* own = &batch.genotypes[row * width_];
    if (from > row) std::copy_n(&batch.genotypes[from * width_], width_, own);
    // Of a site whose copies are in several records, no one has the genotypes.
    const int* copies = &alt[from * populations];
    if (!std::equal(copies, copies + populations, &batch.table.alt[row * populations])) {
      std::fill_n(own, width_, 0);
    }
    if (rows.not_diploid[from] != 0) batch.not_diploid.push_back(static_cast<int>(row));
  }
  batch.genotypes.resize(batch.table.snps.size() * width_);
  return batch;
}

}  // namespace demefit::linkage
