#include "core/linkage/meter.h"

#include <algorithm>
#include <array>
#include <utility>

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

// The weight of each lane whose pair has these `sums`.
template <int W>
DEMEFIT_INLINE Pack<W> if_enough(const Sums<W>& sums, const Pack<W>& weight) {
  return Pack<W>::choose(sums.n - kFewestIndividuals, 0.0, weight);
}

// The statistics of the pairs of one bin, with a right site in each lane.
template <int W>
class Tally {
 public:
  DEMEFIT_INLINE Tally(const Products& products, const Planes& planes, AlignedVector& memory)
      : products_(products), planes_(planes), populations_(planes.populations()) {
    memory.assign(kLanes * (products.size() + std::size_t{kMonomials + 9} * populations_), 0);
    totals_ = memory.data();
    monomials_ = totals_ + kLanes * products.size();
    sums_ = reinterpret_cast<Sums<W>*>(monomials_ + kLanes * kMonomials * populations_);
  }

  // Each lane's `weight` is 0 or 1, and becomes 0 if its pair has too few calls.
  DEMEFIT_INLINE void add(std::size_t left, std::size_t right, Pack<W>& weight) {
    for (int p = 0; p < populations_; ++p) {
      planes_.sum(p, left, right, sums_[p]);
      weight = if_enough(sums_[p], weight);
    }
    for (int p = 0; p < populations_; ++p) {
      estimate_monomials(sums_[p], Reciprocals<W>(sums_[p].n, weight),
                         monomials_ + kLanes * kMonomials * p);
    }
    products_.accumulate<W>(monomials_, totals_);
  }

  DEMEFIT_INLINE void write(double pairs, double* sums) const {
    products_.combine(totals_, pairs, sums);
  }

 private:
  const Products& products_;
  const Planes& planes_;
  int populations_;
  double* totals_;
  double* monomials_;
  Sums<W>* sums_;
};

// The same for one population, whose few monomials can stay in registers.
template <int W>
class LoneTally {
 public:
  DEMEFIT_INLINE LoneTally(const Products& /*products*/, const Planes& planes,
                           AlignedVector& /*memory*/)
      : planes_(planes) {}

  DEMEFIT_INLINE void add(std::size_t left, std::size_t right, Pack<W>& weight) {
    Sums<W> sums;
    planes_.sum(0, left, right, sums);
    weight = if_enough(sums, weight);
    double monomials[kLanes * kMonomials];
    estimate_monomials(sums, Reciprocals<W>(sums.n, weight), monomials);
    const auto of = [&](int d, int i, int j) DEMEFIT_LAMBDA {
      return Pack<W>::load(monomials + kLanes * monomial(d, i, j));
    };
    dd_ = dd_ + of(2, 0, 0);
    dz_ = dz_ + of(1, 1, 1);
    pi2_ = pi2_ + (of(0, 2, 2) - of(0, 2, 0) - of(0, 0, 2));
  }

  DEMEFIT_INLINE void write(double pairs, double* sums) const {
    sums[0] = dd_.sum();
    sums[1] = dz_.sum();
    sums[2] = (pairs + pi2_.sum()) / 16;
  }

 private:
  Pack<W> dd_ = 0.0;
  Pack<W> dz_ = 0.0;
  Pack<W> pi2_ = 0.0;
  const Planes& planes_;
};

// The left sites of one task, which lie in one block.
struct Run {
  std::size_t first;
  std::size_t end;
};

template <template <int> class Statistics>
struct Kernel {
  // Where a bin has too many pairs, a left site takes one in every `stride` Packs of its partners,
  // from an offset of its own. So every pair has the same chance.
  template <int W>
  DEMEFIT_INLINE static void run(const Survey& survey, const Products& products,
                                 const Planes& planes, const double* morgans, const Run& run,
                                 double* sums) {
    static constexpr double kSwitch[2 * kLanes] = {1, 1, 1, 1, 1, 1, 1, 1};
    AlignedVector memory;
    // Each left site's first partner in the bin in hand.
    std::array<std::size_t, kSitesInTask> nearest;
    Horizon start(survey.sites, survey.edges[0], run.first);
    for (std::size_t left = run.first; left < run.end; ++left) {
      nearest[left - run.first] = start.from(left);
    }
    for (std::size_t bin = 0; bin < survey.strides.size(); ++bin) {
      Statistics<W> tally(products, planes, memory);
      Pack<W> distances[kDistanceSums] = {0.0, 0.0, 0.0};
      const auto stride = static_cast<std::size_t>(survey.strides[bin]);
      const double scale = 1 / (survey.edges[bin + 1] - survey.edges[bin]);
      Horizon furthest(survey.sites, survey.edges[bin + 1], run.first);
      for (std::size_t left = run.first; left < run.end; ++left) {
        const std::size_t end = furthest.from(left);
        const double origin = morgans[left] + survey.edges[bin];
        std::size_t right = std::exchange(nearest[left - run.first], end);
        if (end - right > kSitesInTask * kLanes) check_interrupt();
        for (right += kLanes * offset_of(left, stride); right < end; right += kLanes * stride) {
          Pack<W> weight =
              Pack<W>::load(kSwitch + kLanes - std::min<std::size_t>(kLanes, end - right));
          tally.add(left, right, weight);
          const Pack<W> through = (Pack<W>::load(morgans + right) - origin) * scale;
          distances[0] = distances[0] + weight;
          distances[1] = distances[1] + weight * through;
          distances[2] = distances[2] + weight * through * through;
        }
      }
      tally.write(distances[0].sum(), sums);
      sums += products.statistics();
      DEMEFIT_UNROLL for (const Pack<W>& sum : distances) { *sums++ = sum.sum(); }
      check_interrupt();
    }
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
      const auto run = [&](auto kernel) {
        run_kernel<decltype(kernel)>(simd, survey, products, planes, morgans.data(), runs[i],
                                     &parts[i * rows]);
      };
      planes.populations() == 1 ? run(Kernel<LoneTally>()) : run(Kernel<Tally>());
    });
    for (std::size_t i = 0; i < runs.size(); ++i) {
      double* own = sums + rows * block[runs[i].first];
      for (std::size_t row = 0; row < rows; ++row) own[row] += parts[i * rows + row];
    }
  }
}

}  // namespace demefit::linkage
