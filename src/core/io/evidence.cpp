#include "core/io/evidence.h"

namespace demefit::io {
namespace {

constexpr Recalled not_recalled{{0, unknown, 0}, 0, 0};

}  // namespace

void Evidence::pad_recalled() {
  recalled.resize(written.size() * (populations_ + 1), not_recalled);
}

void Evidence::add(const Tally* tally, bool has_reads) {
  if (tally != nullptr && has_reads) {
    pad_recalled();
    recalled.insert(recalled.end(), tally->recalled.begin(), tally->recalled.end());
  }
  written.push_back(tally == nullptr ? Genotypes{} : tally->written);
  for (std::size_t p = 0; p < populations_; ++p) {
    heterozygotes.push_back(tally == nullptr ? 0 : tally->heterozygotes[p]);
  }
  if (!recalled.empty()) pad_recalled();
}

void Evidence::append(const Evidence& other) {
  if (!other.recalled.empty()) pad_recalled();
  recalled.insert(recalled.end(), other.recalled.begin(), other.recalled.end());
  written.insert(written.end(), other.written.begin(), other.written.end());
  heterozygotes.insert(heterozygotes.end(), other.heterozygotes.begin(), other.heterozygotes.end());
  if (!recalled.empty()) pad_recalled();
}

void Evidence::keep_only(const std::vector<bool>& kept) {
  keep_rows(written, 1, kept);
  keep_rows(heterozygotes, populations_, kept);
  keep_rows(recalled, populations_ + 1, kept);
}

void Evidence::join(std::size_t row, std::size_t other) {
  written[row].alt = std::min(written[row].alt + written[other].alt, written[row].called);
  std::fill_n(&heterozygotes[row * populations_], populations_, unknown);
  if (recalled.empty()) return;
  std::fill_n(&recalled[row * (populations_ + 1)], populations_ + 1, not_recalled);
}

void Evidence::fill_unread(const std::vector<int>& alt, const std::vector<int>& called) {
  const auto as_written = [](const Genotypes& calls) {
    const auto reads = [](int copies) { return std::uint8_t(copies > 0 ? ample_reads : 0); };
    return Recalled{calls, reads(calls.called - calls.alt), reads(calls.alt)};
  };
  for (std::size_t row = 0; row < recalled.size() / (populations_ + 1); ++row) {
    Recalled* const site = &recalled[row * (populations_ + 1)];
    if (site->called != unknown) continue;
    for (std::size_t p = 0, at = row * populations_; p < populations_; ++p, ++at) {
      site[p] = as_written({alt[at], called[at], heterozygotes[at]});
    }
    site[populations_] = as_written(written[row]);
  }
}

std::size_t Evidence::bytes() const {
  return written.size() * sizeof(Genotypes) + heterozygotes.size() * sizeof(int) +
         recalled.size() * sizeof(Recalled);
}

}  // namespace demefit::io
