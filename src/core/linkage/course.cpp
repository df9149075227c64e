#include "core/linkage/course.h"

#include <algorithm>

#include "core/history/ancestry.h"
#include "core/runtime/too_large.h"

namespace demefit::linkage {
namespace {

bool passes_time(const Stage& stage) {
  return stage.kind == StageKind::kEpoch && stage.duration > 0;
}

// Each statistic has a dozen Packs, and up to eleven entries for each donor.
double bytes_needed(const History& history, const std::vector<Axes>& reached) {
  double bytes = 0;
  const auto add = [&](Axes axes, int donors) {
    bytes += Statistics::count(__builtin_popcountll(axes)) * (1000 + 400.0 * donors);
  };
  for (std::size_t i = 0; i < history.stages.size(); ++i) {
    if (!passes_time(history.stages[i])) continue;
    int most = 0;
    for (const Axes donors : history.stages[i].forces.donors) {
      most = std::max(most, __builtin_popcountll(donors));
    }
    add(reached[i], most);
  }
  add(reached.back(), 0);
  return bytes;
}

// Whether each of `count` populations is to stay as it is.
bool is_identity(const std::vector<Parents>& parents, int count) {
  int place = 0;
  const auto stays = [&](const Parents& own) {
    return own.size() == 1 && own[0].population == place++;
  };
  return std::all_of(parents.begin(), parents.end(), stays) && place == count;
}

}  // namespace

Course::Course(const Task& task, const Task& guide, double memory_limit)
    : root_size_(task.history.root.size.end()) {
  const History& history = task.history;
  const std::vector<Axes> reached = reached_axes(history);
  const double bytes = bytes_needed(history, reached);
  if (bytes > memory_limit) throw TooLarge(bytes);
  legs_.reserve(history.stages.size() + 1);

  // The state is of `followed` populations. Each axis is one of them, by its `place`.
  int followed = 1;
  std::vector<int> place{0};
  // A branch that mixes puts its population first, before the `axes`.
  const auto follow = [&](const std::vector<int>& axes, std::vector<Parents> parents) {
    for (const int axis : axes) {
      parents.push_back({{place[axis], 1}});
      place[axis] = static_cast<int>(parents.size()) - 1;
    }
    if (!is_identity(parents, followed)) legs_.emplace_back(Mixture(followed, parents));
    followed = static_cast<int>(parents.size());
  };
  for (std::size_t i = 0; i < history.stages.size(); ++i) {
    const Stage& stage = history.stages[i];
    if (passes_time(stage)) {
      const std::vector<int> axes = list_axes(reached[i]);
      follow(axes, {});
      legs_.emplace_back(Epoch(stage, axes, task.rho, guide.history.stages[i], guide.rho,
                               (memory_limit - bytes) / 2));
    } else if (stage.kind == StageKind::kDrop) {
      place.erase(place.begin() + stage.dropped);
    } else if (stage.kind == StageKind::kBranch) {
      Parents parents;
      for (const int axis : list_axes(stage.sources)) {
        parents.push_back({place[axis], stage.weights[axis]});
      }
      const bool mixes = parents.size() > 1 && has_axis(reached[i + 1], 0);
      if (mixes) follow(list_axes(reached[i + 1] >> 1), {parents});
      place.insert(place.begin(), mixes ? 0 : parents[0].population);
    }
  }
  std::vector<int> axis_of_sample(history.sample_of_axis.size());
  for (std::size_t axis = 0; axis < axis_of_sample.size(); ++axis) {
    axis_of_sample[history.sample_of_axis[axis]] = static_cast<int>(axis);
  }
  follow(axis_of_sample, {});
}

bool Course::exact() const {
  return std::all_of(legs_.begin(), legs_.end(), [](const auto& leg) {
    const auto* epoch = std::get_if<Epoch>(&leg);
    return epoch == nullptr || epoch->exact();
  });
}

// The equilibrium of one population (Ohta and Kimura 1971).
void Course::start(const double* rho) {
  state_.resize(std::size_t{kKinds} * kLanes);
  const double unlinked = root_size_ * root_size_ / 4;
  for (int lane = 0; lane < kLanes; ++lane) {
    const double r = rho[lane] * root_size_;
    const double scale = unlinked / (18 + r * (13 + r));
    const double values[kKinds] = {(10 + r) * scale, 8 * scale, unlinked + 4 * scale, root_size_};
    for (int kind = 0; kind < kKinds; ++kind) state_[kind * kLanes + lane] = values[kind];
  }
}

void Course::run(int level, const double* rho, std::size_t count, Simd simd, double* statistics) {
  constexpr double kMostWork = 1e13;
  double work = 0;
  for (auto& leg : legs_) {
    if (auto* epoch = std::get_if<Epoch>(&leg)) work += epoch->refine(level);
  }
  if (!(work < kMostWork)) {
    throw InvalidHistory("So much migration among so many populations would take hours to solve.");
  }
  for (std::size_t first = 0; first < count; first += kLanes) {
    const std::size_t used = std::min<std::size_t>(kLanes, count - first);
    double lanes[kLanes];
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      lanes[lane] = rho[first + std::min(lane, used - 1)];
    }
    start(lanes);
    for (const auto& leg : legs_) {
      if (const auto* epoch = std::get_if<Epoch>(&leg)) {
        epoch->advance(lanes, simd, state_, memory_);
      } else {
        std::get<Mixture>(leg).apply(state_, mixed_);
        state_.swap(mixed_);
      }
    }
    for (std::size_t lane = 0; lane < used; ++lane) {
      for (std::size_t i = lane; i < state_.size(); i += kLanes) *statistics++ = state_[i];
    }
    if (first % 1024 == 1016) check_interrupt();
  }
}

}  // namespace demefit::linkage
