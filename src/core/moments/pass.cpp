#include "core/moments/pass.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <utility>

#include "core/moments/branch.h"
#include "core/moments/resemblance.h"
#include "core/moments/sampling.h"
#include "core/moments/steppers.h"
#include "core/runtime/interrupt.h"
#include "core/runtime/parallel.h"

namespace demefit::moments {
namespace {

void evolve(const GroupEpoch& group, std::vector<double>& state) {
  switch (group.plan.method) {
    case Method::kClosedForm:
      return evolve_closed_form(group, state);
    case Method::kContour:
      return evolve_by_contour(group, state);
    case Method::kImplicit:
      return evolve_implicitly(group, state);
    case Method::kSeries:
      return evolve_by_series(group, state);
    case Method::kExplicit:
      return evolve_explicitly(group, state);
  }
}

// The lanes are one until their histories first differ.
class Pass {
 public:
  Pass(Lane* lanes, int count, const Plan& plan, Simd simd)
      : plan_(plan), simd_(simd), set_(&plan.root) {
    take_lanes(lanes, count);
    state_ = equilibrium(history(0).root, plan.root_degree, plan.basis, simd);
    for (int lane = 1; lane < count; ++lane) {
      if (shared_[lane] >= 0) continue;
      widen();
      put(lane, equilibrium(history(lane).root, plan.root_degree, plan.basis, simd));
    }
  }

  // The histories must agree with this pass's in the stages that it has taken.
  void take_lanes(Lane* lanes, int count) {
    lanes_ = lanes;
    count_ = count;
    for (int lane = 1; lane < count; ++lane)
      shared_[lane] = shared_stages(history(0), history(lane));
  }

  void advance_to(int stage) {
    for (; taken_ < stage; ++taken_) take_stage(taken_);
  }

  void finish(const Marginals& marginals) {
    advance_to(static_cast<int>(plan_.stages.size()));
    sample(marginals);
  }

 private:
  void take_stage(int index) {
    constexpr std::size_t kLongStage = 10000;
    std::array<const Stage*, kLanes> stages{};
    for (int lane = 0; lane < kLanes; ++lane) {
      stages[lane] = &history(lane).stages[index];
      if (differs(lane, index)) widen();
    }
    const Stage& stage = *stages[0];
    const IndexSet& next = *plan_.stages[index].set;
    if (stage.kind == StageKind::kBranch) {
      state_ = branch(state_, width_, *set_, next, stages.data(), plan_.basis);
    } else if (&next != set_) {
      state_ =
          reindex(state_, width_, *set_, next, stage.kind == StageKind::kDrop ? stage.dropped : -1);
    }
    set_ = &next;
    for (const GroupPlan& group : plan_.stages[index].groups) {
      if (width_ > 1 && (group.method == Method::kContour || group.method == Method::kImplicit)) {
        evolve_each(group, stages.data(), index);
      } else if (width_ > 1 || stage.duration > 0) {
        evolve({stages.data(), width_, group, next, plan_.basis, simd_}, state_);
      }
      if (state_.size() > kLongStage) check_interrupt();
    }
    const std::vector<Cap>& classes = next.bounds().classes;
    if (classes.size() == 1 && __builtin_popcountll(classes[0].axes) == 1) discard_fixed_sites();
  }

  void sample(const Marginals& marginals) {
    std::vector<double> side_by_side;
    std::size_t start = 0;
    for (const Marginal& marginal : marginals) {
      const std::size_t cells = cell_count(marginal);
      if (count_ > 1) side_by_side.resize(cells * width_);
      sample_spectrum(state_, width_, *set_, history(0).sample_of_axis, marginal, plan_.basis,
                      simd_, count_ > 1 ? side_by_side.data() : lanes_[0].spectra + start);
      for (int lane = 0; lane < count_; ++lane) {
        double* spectrum = lanes_[lane].spectra + start;
        if (count_ > 1) std::copy_n(&side_by_side[lane % width_ * cells], cells, spectrum);
        spectrum[0] = spectrum[cells - 1] = 0;
        lanes_[lane].total += floor_cells(spectrum + 1, cells - 2);
      }
      start += cells;
    }
  }

  // Spare lanes repeat the first.
  const History& history(int lane) const { return *lanes_[lane < count_ ? lane : 0].history; }
  bool differs(int lane, int stage) const {
    return lane > 0 && lane < count_ && shared_[lane] <= stage;
  }

  void widen() {
    if (width_ > 1) return;
    std::vector<double> wide(state_.size() * kLanes);
    for (std::size_t p = 0; p < state_.size(); ++p)
      std::fill_n(&wide[p * kLanes], kLanes, state_[p]);
    state_ = std::move(wide);
    width_ = kLanes;
  }

  void put(int lane, const std::vector<double>& moments) {
    for (std::size_t p = 0; p < moments.size(); ++p) state_[p * kLanes + lane] = moments[p];
  }

  // For the methods that have their own use for the lanes.
  void evolve_each(const GroupPlan& group, const Stage* const* stages, int index) {
    std::vector<double> moments(state_.size() / kLanes);
    for (int lane = 0; lane < kLanes; ++lane) {
      if (lane > 0 && !differs(lane, index)) continue;
      for (std::size_t p = 0; p < moments.size(); ++p) moments[p] = state_[p * kLanes + lane];
      if (stages[lane]->duration > 0)
        evolve({stages + lane, 1, group, *set_, plan_.basis, simd_}, moments);
      put(lane, moments);
      for (int other = 1; lane == 0 && other < kLanes; ++other) {
        if (!differs(other, index)) put(other, moments);
      }
    }
  }

  // The sites that have fixed in a lone population are no part of any later spectrum, and their
  // mass would swamp the rest in rounding.
  void discard_fixed_sites() {
    if (plan_.basis.legendre()) {
      std::fill_n(&state_[width_], width_, 0.0);
      return;
    }
    for (int lane = 0; lane < width_; ++lane) {
      const double fixed = state_[state_.size() - width_ + lane];
      for (std::size_t p = lane; p < state_.size(); p += width_) state_[p] -= fixed;
    }
  }

  Lane* lanes_ = nullptr;
  int count_ = 0;
  int taken_ = 0;
  const Plan& plan_;
  Simd simd_;
  std::array<int, kLanes> shared_{};  // How many stages each lane has in common with the first.
  const IndexSet* set_;
  int width_ = 1;
  std::vector<double> state_;
};

}  // namespace

void run_pass(Lane& lane, const Plan& plan, const Marginals& marginals, Simd simd) {
  Pass(&lane, 1, plan, simd).finish(marginals);
}

void run_passes(std::vector<Lane>& lanes, const History& guide, std::size_t width,
                std::size_t threads, const Plan& plan, const Marginals& marginals, Simd simd) {
  for (Lane& lane : lanes) lane.shared = shared_stages(guide, *lane.history);
  std::sort(lanes.begin(), lanes.end(), [](const Lane& a, const Lane& b) {
    return a.shared != b.shared ? a.shared < b.shared : a.spectra < b.spectra;
  });
  // Each thread follows the guide, and takes passes from it in the order in which they leave it.
  std::atomic<std::size_t> next{0};
  const auto run = [&](std::size_t /*thread*/) {
    Lane stem{&guide, nullptr};
    std::optional<Pass> trunk;
    for (std::size_t first = 0; (first = next.fetch_add(width)) < lanes.size();) {
      check_interrupt();
      const auto count = static_cast<int>(std::min(width, lanes.size() - first));
      if (lanes[first].shared < 0) {
        Pass(&lanes[first], count, plan, simd).finish(marginals);
        continue;
      }
      if (!trunk) trunk.emplace(&stem, 1, plan, simd);
      trunk->advance_to(lanes[first].shared);
      Pass pass = first + width < lanes.size() ? Pass(*trunk) : Pass(std::move(*trunk));
      pass.take_lanes(&lanes[first], count);
      pass.finish(marginals);
    }
  };
  parallel_for(std::min(threads, (lanes.size() + width - 1) / width), run);
}

}  // namespace demefit::moments
