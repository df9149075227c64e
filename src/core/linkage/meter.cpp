#include "core/linkage/meter.h"

#include <algorithm>

#include "core/linkage/estimator.h"
#include "core/runtime/interrupt.h"
#include "core/runtime/parallel.h"

namespace demefit::linkage {
namespace {

constexpr std::size_t kSitesInTask = 512;
constexpr std::size_t kTasksAtOnce = 256;

// A number below `stride` that is spread evenly over any run of sites, by the golden ratio.
std::size_t offset_of(std::size_t site, std::size_t stride) {
  const std::uint64_t fraction = (site * std::uint64_t{0x9e3779b97f4a7c15}) >> 32;
  return fraction * stride >> 32;
}

// The sums over the pairs of one bin, with a right site in each lane.
template <int W>
class Tally {
 public:
  static std::size_t packs_needed(const Products& products, int populations) {
    return products.size() + std::size_t{kMonomials + 9} * populations;
  }

  // `memory` starts at zero.
  DEMEFIT_INLINE Tally(const Products& products, const Planes& planes, int populations,
                       double* memory)
      : products_(products),
        planes_(planes),
        populations_(populations),
        totals_(memory),
        monomials_(totals_ + kLanes * products.size()),
        sums_(reinterpret_cast<Sums<W>*>(monomials_ + kLanes * kMonomials * populations)) {}

  // Of the lanes, the first `used` count. `through` is their t.
  DEMEFIT_INLINE void add(std::size_t left, std::size_t right, std::size_t used,
                          const Pack<W>& through) {
    static constexpr double kSwitch[2 * kLanes] = {1, 1, 1, 1, 1, 1, 1, 1};
    Pack<W> weight = Pack<W>::load(kSwitch + kLanes - used);
    for (int p = 0; p < populations_; ++p) {
      planes_.sum(p, left, right, sums_[p]);
      weight = Pack<W>::choose(sums_[p].n - kFewestIndividuals, 0.0, weight);
    }
    for (int p = 0; p < populations_; ++p) {
      estimate_monomials(sums_[p], Reciprocals<W>(sums_[p].n, weight),
                         monomials_ + kLanes * kMonomials * p);
    }
    products_.accumulate<W>(monomials_, totals_);
    const Pack<W> counted = weight * through;
    pairs_ = pairs_ + weight;
    first_ = first_ + counted;
    second_ = second_ + counted * through;
  }

  DEMEFIT_INLINE void write(double* sums) const {
    products_.combine(totals_, pairs_.sum(), sums);
    sums += products_.statistics();
    sums[0] = pairs_.sum();
    sums[1] = first_.sum();
    sums[2] = second_.sum();
  }

 private:
  Pack<W> pairs_ = 0.0;
  Pack<W> first_ = 0.0;
  Pack<W> second_ = 0.0;
  const Products& products_;
  const Planes& planes_;
  int populations_;
  double* totals_;
  double* monomials_;
  Sums<W>* sums_;
};

// The left sites of one task, which lie in one block.
struct Run {
  std::size_t first;
  std::size_t end;
};

struct Kernel {
  // Where a bin has too many pairs, a left site takes one in every `stride` Packs of its partners,
  // from an offset of its own. So every pair has the same chance.
  template <int W>
  DEMEFIT_INLINE static void run(const Survey& survey, const Products& products,
                                 const Planes& planes, const double* morgans, const Run& run,
                                 double* sums) {
    AlignedVector memory;
    for (std::size_t bin = 0; bin < survey.strides.size(); ++bin) {
      memory.assign(kLanes * Tally<W>::packs_needed(products, planes.populations()), 0);
      Tally<W> tally(products, planes, planes.populations(), memory.data());
      const auto stride = static_cast<std::size_t>(survey.strides[bin]);
      const double scale = 1 / (survey.edges[bin + 1] - survey.edges[bin]);
      Horizon nearest(survey.sites, survey.edges[bin], run.first);
      Horizon furthest(survey.sites, survey.edges[bin + 1], run.first);
      std::size_t packs = 0;
      for (std::size_t left = run.first; left < run.end; ++left) {
        const std::size_t end = furthest.from(left);
        const double origin = morgans[left] + survey.edges[bin];
        std::size_t right = nearest.from(left) + kLanes * offset_of(left, stride);
        for (; right < end; right += kLanes * stride) {
          const Pack<W> through = (Pack<W>::load(morgans + right) - origin) * scale;
          tally.add(left, right, std::min<std::size_t>(kLanes, end - right), through);
          if (++packs % 4096 == 0) check_interrupt();
        }
      }
      tally.write(sums + bin * (products.statistics() + kDistanceSums));
    }
    check_interrupt();
  }
};

}  // namespace

void sum_pairs(const Survey& survey, const Planes& planes, Simd simd, double* sums) {
  const std::size_t count = survey.sites.count;
  const Products products(planes.populations());
  // A Pack may start at the last site.
  std::vector<double> morgans(count + kLanes);
  std::copy_n(survey.sites.morgans, count, morgans.begin());
  const int* block = survey.block;
  const std::size_t rows = survey.strides.size() * (products.statistics() + kDistanceSums);
  const std::size_t most_tasks = std::clamp<std::size_t>((1U << 23U) / rows, 1, kTasksAtOnce);
  std::vector<Run> runs;
  std::vector<double> parts;
  for (std::size_t first = 0; first < count;) {
    for (runs.clear(); runs.size() < most_tasks && first < count;) {
      const int own = block[first];
      const int* limit = block + std::min(first + kSitesInTask, count);
      const std::size_t end =
          std::find_if(block + first, limit, [&](int other) { return other != own; }) - block;
      if (own >= 0) runs.push_back({first, end});
      first = end;
    }
    parts.assign(runs.size() * rows, 0);
    parallel_for(runs.size(), [&](std::size_t i) {
      run_kernel<Kernel>(simd, survey, products, planes, morgans.data(), runs[i], &parts[i * rows]);
    });
    for (std::size_t i = 0; i < runs.size(); ++i) {
      double* own = sums + rows * block[runs[i].first];
      for (std::size_t row = 0; row < rows; ++row) own[row] += parts[i * rows + row];
    }
  }
}

}  // namespace demefit::linkage
