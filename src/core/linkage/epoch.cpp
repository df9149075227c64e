// The equations are stiff wherever rho, migration or drift is large, so the steps are diagonally
// implicit Runge-Kutta steps that are L-stable and of order 4.
#include "core/linkage/epoch.h"

#include <algorithm>
#include <cmath>

#include "core/history/ancestry.h"
#include "core/linkage/series.h"
#include "core/runtime/interrupt.h"

namespace demefit::linkage {
namespace {

constexpr int kStages = 5;
constexpr double kDiagonal = 0.25;

// The first weight of each stage is that of the slope at the start of the step. The last stage is
// the step's result.
struct Tableau {
  double times[kStages];
  double weights[kStages][kStages];
};

// Kennedy and Carpenter's ESDIRK4(3)6L[2]SA. Its stages have order 2, which keeps DD and Dz
// accurate at large rho, where they follow a changing size closely.
constexpr Tableau kUsual{
    {0.5, 83.0 / 250, 31.0 / 50, 17.0 / 20, 1},
    {{0.25},
     {8611.0 / 62500, -1743.0 / 31250},
     {5012029.0 / 34652500, -654441.0 / 2922500, 174375.0 / 388108},
     {15267082809.0 / 155376265600, -71443401.0 / 120774400, 730878875.0 / 902184768,
      2285395.0 / 8070912},
     {82889.0 / 524892, 0, 15625.0 / 83664, 69875.0 / 102672, -2260.0 / 8211}}};

// Hairer and Wanner's SDIRK4, for the first step. It does without the slope at the start, which
// after a sudden change can be large enough to drown the result in rounding.
constexpr Tableau kFirst{{0.25, 0.75, 0.55, 0.5, 1},
                         {{0},
                          {0, 0.5},
                          {0, 17.0 / 50, -1.0 / 25},
                          {0, 371.0 / 1360, -137.0 / 2720, 15.0 / 544},
                          {0, 25.0 / 24, -49.0 / 48, 125.0 / 16, -85.0 / 12}}};

// Halves the stretch that starts `back` before the end until no size changes much within a step.
void cut(const Stage& epoch, double back, double length, Mesh& mesh) {
  constexpr double kLongest = 0.25;
  constexpr double kGreatestRatio = 2;
  constexpr double kShortest = 0x1p-40;
  const auto steep = [&](const Population& population) {
    if (!population.size.changes()) return false;
    const double ratio = population.size.at(back) / population.size.at(back - length);
    return std::max(ratio, 1 / ratio) > kGreatestRatio;
  };
  if (length > kLongest || (length > kShortest && std::any_of(epoch.populations.begin(),
                                                              epoch.populations.end(), steep))) {
    cut(epoch, back, length / 2, mesh);
    cut(epoch, back - length / 2, length / 2, mesh);
  } else {
    mesh.push_back(length);
  }
}

// Its `memory` holds kStepperVectors Packs for each statistic.
constexpr int kStepperVectors = kStages + 2;
template <int W, class Solver>
class Stepper {
 public:
  DEMEFIT_INLINE Stepper(const Generator& generator, Solver& solver, const double* rho,
                         double* state, double* memory)
      : rho_(Pack<W>::load(rho)),
        generator_(generator),
        solver_(solver),
        size_(generator.size()),
        state_{state},
        start_{memory},
        right_{memory + size_ * kLanes},
        slopes_{memory + 2 * size_ * kLanes} {}

  DEMEFIT_INLINE void run(const Mesh& mesh, int parts) {
    for (std::size_t i = 0; i < size_; ++i) slopes_.set(i * kStages, 0.0);
    double back = 1;
    for (const double length : mesh) {
      for (int part = 0; part < parts; ++part) {
        step(back == 1 ? kFirst : kUsual, back, length / parts);
        back -= length / parts;
        if (size_ > kManyStatistics) check_interrupt();
      }
    }
  }

 private:
  DEMEFIT_INLINE void prepare(double back, double time) {
    if (!generator_.changes && time == prepared_) return;
    prepared_ = time;
    solver_.prepare(generator_.times(time, back), rho_);
  }

  // The slopes are kept multiplied by the last step's `length`, side by side for each statistic.
  DEMEFIT_INLINE void step(const Tableau& tableau, double back, double length) {
    const double time = kDiagonal * length * generator_.rates.duration;
    const double stretch = length / length_;
    length_ = length;
    for (std::size_t i = 0; i < size_; ++i) {
      start_.set(i, state_[i] + time * generator_.source[i]);
      slopes_.set(i * kStages, slopes_[i * kStages] * stretch);
    }
    for (int stage = 0; stage < kStages; ++stage) {
      const double* weights = tableau.weights[stage];
      for (std::size_t i = 0; i < size_; ++i) {
        Pack<W> sum = start_[i];
        for (int j = 0; j <= stage; ++j) sum = sum + slopes_[i * kStages + j] * weights[j];
        right_.set(i, sum);
      }
      prepare(back - tableau.times[stage] * length, time);
      solver_.solve(right_, state_);
      const int next = (stage + 1) % kStages;
      for (std::size_t i = 0; i < size_; ++i) {
        const Pack<W> change = state_[i] - right_[i] + time * generator_.source[i];
        slopes_.set(i * kStages + next, change * (1 / kDiagonal));
      }
    }
  }

  Pack<W> rho_;
  const Generator& generator_;
  Solver& solver_;
  std::size_t size_;
  Packs<W> state_;
  Packs<W> start_;
  Packs<W> right_;
  Packs<W> slopes_;
  double length_ = 1;
  double prepared_ = -1;
};

// How many sweeps gain eleven digits in a solve over `time`. A statistic has up to four copies that
// migrate, and drift passes on about half of what it takes from one.
double expected_sweeps(const Rates& rates, double time) {
  const double gain = (0.5 + 0.5 / (1 + 3 * time * rates.drift)) / (1 + 4 * time * rates.migration);
  return 2 - 25 / std::log1p(-std::min(gain, 0.999));
}

Mesh make_mesh(const Stage& epoch) {
  Mesh mesh;
  mesh.reserve(8);
  cut(epoch, 1, 1, mesh);
  // At large rho, DD and Dz remember only the last moments.
  for (int i = 0; epoch.forces.changing != 0 && i < 2; ++i) mesh.push_back(mesh.back() /= 2);
  return mesh;
}

}  // namespace

Epoch::Epoch(const Stage& epoch, const std::vector<int>& axes, double rho, const Stage& guide,
             double guide_rho, double spare_bytes)
    : generator_(epoch, axes), spare_bytes_(spare_bytes) {
  // Steps take about as long as this many terms.
  const double longest = 300 + 4 * Statistics::count(guide.axes);
  const Rates guide_rates(guide, list_axes(axis_bit(guide.axes) - 1));
  const bool suits = guide.forces.changing == 0 && series_length(guide_rates, guide_rho) < longest;
  if (!suits || generator_.changes || !(series_length(generator_.rates, rho) < 4 * longest)) {
    mesh_ = make_mesh(guide);
  }
}

double Epoch::refine(int level) {
  if (exact()) return 0;
  parts_ = 1 << level;
  const double longest = *std::max_element(mesh_.begin(), mesh_.end()) / parts_;
  const double solves = static_cast<double>(mesh_.size()) * parts_ * kStages;
  const double size = generator_.size();
  sweeps_ = expected_sweeps(generator_.rates, kDiagonal * longest * generator_.rates.duration);
  const auto entries = static_cast<double>(generator_.others.entries.size());
  const double sweeping = solves * sweeps_ * (entries + 4 * size);
  // Migration fills most of the factors. Without it, drift joins only a few statistics each.
  const double filled = generator_.rates.migration > 0 ? 0.7 * size * size : 2 * entries;
  const double eliminating =
      (generator_.changes ? solves : 1) * filled * filled / (2 * size) + solves * filled;
  if (sweeping < eliminating || size * size * sizeof(Pack<2>) > spare_bytes_) return sweeping;
  sweeps_ = 0;
  if (!fill_) fill_.emplace(generator_);
  return eliminating;
}

struct Epoch::Kernel {
  template <int W>
  DEMEFIT_INLINE static void run(const Epoch& epoch, const double* rho, AlignedVector& state,
                                 AlignedVector& memory) {
    const Generator& generator = epoch.generator_;
    const std::size_t own = std::size_t{kLanes} * kStepperVectors * generator.size();
    const auto beyond = [&](std::size_t packs) {
      memory.resize(std::max(memory.size(), own + packs * kLanes));
      return memory.data() + own;
    };
    if (epoch.sweeps_ == 0) {
      const Fill& fill = epoch.fill_.value();
      Elimination<W> solver(generator, fill, beyond(Elimination<W>::packs_needed(generator, fill)));
      Stepper<W, Elimination<W>>(generator, solver, rho, state.data(), memory.data())
          .run(epoch.mesh_, epoch.parts_);
    } else {
      Sweeps<W> solver(generator, 4 * epoch.sweeps_, beyond(Sweeps<W>::packs_needed(generator)));
      Stepper<W, Sweeps<W>>(generator, solver, rho, state.data(), memory.data())
          .run(epoch.mesh_, epoch.parts_);
    }
  }
};

void Epoch::advance(const double* rho, Simd simd, AlignedVector& state,
                    AlignedVector& memory) const {
  if (exact()) return advance_by_series(generator_, rho, simd, state, memory);
  run_kernel<Kernel>(simd, *this, rho, state, memory);
}

}  // namespace demefit::linkage
