#include "core/linkage/statistics.h"

namespace demefit::linkage {

std::string Statistic::name() const {
  constexpr std::array<const char*, kKinds> kNames{"DD", "Dz", "pi2", "H"};
  std::string text = kNames[static_cast<int>(kind)];
  for (int slot = 0; slot < slots(); ++slot) (text += '_') += std::to_string(populations[slot]);
  return text;
}

Statistics::Statistics(int populations)
    : populations_(populations), pairs_(populations * (populations + 1) / 2) {
  list_.reserve(static_cast<std::size_t>(count(populations)));
  const auto close = [&](Kind kind) {
    starts_[static_cast<int>(kind) + 1] = static_cast<int>(list_.size());
  };
  for (int i = 0; i < populations; ++i) {
    for (int j = i; j < populations; ++j) list_.push_back(dd(i, j));
  }
  close(Kind::kDD);
  // The DD just listed serve as the list of pairs.
  const auto member = [&](int pair, int slot) { return list_[pair].populations[slot]; };
  for (int i = 0; i < populations; ++i) {
    for (int b = 0; b < pairs_; ++b) list_.push_back(dz(i, member(b, 0), member(b, 1)));
  }
  close(Kind::kDz);
  for (int a = 0; a < pairs_; ++a) {
    for (int b = a; b < pairs_; ++b) {
      list_.push_back(pi2(member(a, 0), member(a, 1), member(b, 0), member(b, 1)));
    }
  }
  close(Kind::kPi2);
  for (int a = 0; a < pairs_; ++a) list_.push_back(heterozygosity(member(a, 0), member(a, 1)));
  close(Kind::kH);
}

}  // namespace demefit::linkage
