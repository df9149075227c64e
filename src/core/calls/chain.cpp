#include "core/calls/chain.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/runtime/interrupt.h"
#include "core/spectra/add_rows.h"

namespace demefit::calls {

Chain::Chain(const std::vector<const std::vector<Part>*>& parts, const Loss& loss,
             spectra::Shape from, spectra::Shape to)
    : from_(std::move(from)), to_(std::move(to)), stages_(parts.size()) {
  std::map<Tally, std::size_t> tallies{{Tally{}, 0}};
  for (std::size_t axis = parts.size(); axis-- > 0;) {
    Stage& stage = stages_[axis];
    const std::vector<Part>& own = *parts[axis];
    std::map<Tally, std::size_t> reached;
    // After the first axis no tally matters, so its parts are summed beforehand.
    const bool summed = axis == 0;
    stage.matrices.resize(summed ? tallies.size() : 0);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!summed) stage.matrices.push_back(own[i].matrix);
      for (const auto& [before, index] : tallies) {
        const Tally after = loss.sum(before, own[i].tally);
        if (!loss.holds(after)) continue;
        if (summed) {
          add_matrix(stage.matrices[index], own[i].matrix);
        } else {
          stage.links.push_back({index, reached.emplace(after, reached.size()).first->second, i});
        }
      }
      stage.rows = std::max(stage.rows, own[i].matrix.size());
    }
    for (std::size_t i = 0; summed && i < tallies.size(); ++i) stage.links.push_back({i, 0, i});
    stage.tallies = summed ? 1 : reached.size();
    tallies = std::move(reached);
  }
}

void Chain::add_to(const double* cells, double* sum) const {
  const Simd simd = widest_simd();
  // Each tally has an array of inner x extent x outer, whose slabs beyond `filled` are empty.
  std::vector<double> current;
  std::vector<std::size_t> filled{1};
  std::vector<double> line;
  std::size_t inner = spectra::cell_count(from_);
  std::size_t outer = 1;
  for (std::size_t axis = stages_.size(); axis-- > 0;) {
    const Stage& stage = stages_[axis];
    const std::size_t extent = from_[axis];
    inner /= extent;
    line.resize(inner);
    std::vector<double> next(stage.tallies * outer * stage.rows * inner);
    std::vector<std::size_t> next_filled(stage.tallies);
    for (const Link& link : stage.links) {
      if (inner > 256) check_interrupt();
      const Matrix& matrix = stage.matrices[link.matrix];
      for (std::size_t slab = 0; slab < filled[link.from] && !matrix.empty(); ++slab) {
        const double* source = cells + (link.from * outer + slab) * extent * inner;
        double* target = next.data() + (link.to * outer + slab) * stage.rows * inner;
        for (const Band& row : matrix) {
          if (!row.weights.empty()) {
            run_kernel<spectra::AddRows>(simd, source + row.first * inner, inner, inner,
                                         row.weights.data(), row.weights.size(), line.data());
            for (std::size_t i = 0; i < inner; ++i) target[i] += line[i];
          }
          target += inner;
        }
        next_filled[link.to] = std::max(next_filled[link.to], slab * stage.rows + matrix.size());
      }
    }
    current.swap(next);
    filled.swap(next_filled);
    cells = current.data();
    outer *= stage.rows;
  }
  scatter(current, sum);
}

// The result fills only the corner of the spectrum that the matrices' rows reach.
void Chain::scatter(const std::vector<double>& corner, double* sum) const {
  const std::size_t run = stages_[0].rows;
  for (std::size_t start = 0; start < corner.size(); start += run) {
    std::size_t cell = 0;
    std::size_t stride = 1;
    std::size_t rest = start;
    for (std::size_t axis = 0; axis < stages_.size(); ++axis) {
      cell += rest % stages_[axis].rows * stride;
      rest /= stages_[axis].rows;
      stride *= to_[axis];
    }
    for (std::size_t i = 0; i < run; ++i) sum[cell + i] += corner[start + i];
  }
}

}  // namespace demefit::calls
