#include "core/linkage/resolvent.h"

#include <algorithm>

namespace demefit::linkage {

Fill::Fill(const Generator& generator) {
  const int last = generator.size() - 1;
  const Generator::Rows& others = generator.others;
  starts.reserve(last + 2);
  splits.reserve(last + 1);
  columns.reserve(others.entries.size());
  std::vector<char> filled(last + 1);
  for (int i = last; i >= 0; --i) {
    std::fill(filled.begin(), filled.end(), 0);
    for (int k = others.starts[i]; k < others.starts[i + 1]; ++k) {
      filled[others.entries[k].column] = 1;
    }
    for (int j = last; j > i; --j) {
      if (filled[j] == 0) continue;
      columns.push_back(j);
      for (int k = splits[last - j]; k < starts[last - j + 1]; ++k) filled[columns[k]] = 1;
    }
    splits.push_back(static_cast<int>(columns.size()));
    for (int j = i - 1; j >= 0; --j) {
      if (filled[j] != 0) columns.push_back(j);
    }
    starts.push_back(static_cast<int>(columns.size()));
  }
}

}  // namespace demefit::linkage
