#include "core/moments/ellipse.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace demefit::moments {
namespace {

struct SemiAxes {
  double real;
  double imaginary;
};

SemiAxes semi_axes(const Ellipse& ellipse) {
  const double real = std::max(ellipse.length / 2, ellipse.radius);
  return {real, std::sqrt(real * ellipse.radius)};
}

}  // namespace

// The weights are the chances of a difference of two Poisson counts, whose mean is the imaginary
// semi-axis and whose variance is the real one.
double Ellipse::terms(double depth) const {
  const auto [real, imaginary] = semi_axes(*this);
  return imaginary + std::sqrt(2 * real * depth) + depth / 4;
}

std::vector<SeriesTerm> exponential_series(const Ellipse& ellipse, double depth) {
  const auto [real, imaginary] = semi_axes(ellipse);
  const double forward = (real + imaginary) / 2;
  const double backward = (real - imaginary) / 2;
  const double ratio = backward / forward;

  // The chances follow a recurrence that is stable downward, from where they are negligible.
  constexpr double kVast = 1e100;
  const auto top = static_cast<std::size_t>(ellipse.terms(2 * depth + 20));
  std::vector<double> chances(top + 2);
  chances[top] = 1;
  for (std::size_t j = top; j > 0; --j) {
    chances[j - 1] = (static_cast<double>(j) * chances[j] + backward * chances[j + 1]) / forward;
    if (chances[j - 1] < kVast) continue;
    for (std::size_t i = j - 1; i <= top && chances[i] > 0; ++i) chances[i] /= kVast;
  }

  std::vector<SeriesTerm> terms(top);
  double total = chances[0];
  double power = 1;
  for (std::size_t j = 0; j < top; ++j) {
    const double norm = 1 + power * ratio;
    terms[j] = {j == 0 ? 1 / real : (1 + power) / (forward * norm),
                j == 0 ? 0 : (ratio + power) / norm, chances[j + 1] * norm};
    total += terms[j].weight;
    power = power < 1 / kVast ? 0 : power * ratio;
  }
  // A short step still needs a term for each of the few events that fill a small cell.
  double dropped = 0;
  while (static_cast<double>(terms.size()) > depth / 2 + 1 &&
         dropped + terms.back().weight < std::exp(-depth) * total) {
    dropped += terms.back().weight;
    terms.pop_back();
  }
  for (auto term = terms.rbegin(); term != terms.rend(); ++term) {
    term->weight = (dropped += term->weight) / total;
  }
  return terms;
}

std::array<double, 2> half_step_drifts(const SizeCurve& size, double from, double to) {
  if (!size.changes()) return {1 / size.end(), 1 / size.end()};
  // Gauss's rule of three points.
  const double middle = (from + to) / 2;
  const double offset = std::sqrt(0.15) * (from - to);
  const double early = 1 / size.at(middle + offset);
  const double late = 1 / size.at(middle - offset);
  const double mean = (5 * (early + late) + 8 / size.at(middle)) / 18;
  const double tilt = std::clamp(10 * std::sqrt(0.15) / 9 * (late - early), -mean, mean);
  return {mean - tilt, mean + tilt};
}

Mixing::Mixing(const Stage* const* epochs, int count, const std::vector<int>& axes,
               const std::vector<int>& caps) {
  const int size = static_cast<int>(axes.size());
  const auto rate = [&](int into, int from) {
    double most = 0;
    for (int e = 0; e < count; ++e) {
      most = std::max(most, epochs[e]->duration * epochs[e]->rate(axes[into], axes[from]));
    }
    return most;
  };
  double skews[kMaxAxes] = {};
  int tree[kMaxAxes];
  std::iota(tree, tree + size, 0);
  for (int i = 0; i < size; ++i) {
    caps_.push_back(caps[axes[i]]);
    for (int j = 0; j < i; ++j) {
      const double in = rate(i, j);
      const double out = rate(j, i);
      if (in + out == 0) continue;
      flows_.insert(flows_.end(), {{i, j, in}, {j, i, out}});
      skews[i] += std::abs(in - out) / 2;
      skews[j] += std::abs(in - out) / 2;
      has_loop_ = has_loop_ || tree[i] == tree[j];
      std::replace(tree, tree + size, +tree[i], +tree[j]);
    }
  }
  skew_ = *std::max_element(skews, skews + size);
}

// Each of K lineages coalesces at no more than (K - 1) / 2 times the drift where it is, so a
// shell's eigenvalues are at most K times the largest of one lineage's matrix with every sign made
// positive. Any positive vector bounds that, and a few products make the bound tight.
double Mixing::length(const double* drift, int degree) const {
  constexpr int kProducts = 5;
  const int size = static_cast<int>(caps_.size());
  double now[kMaxAxes];
  std::fill_n(now, size, 1.0);
  double bound = 0;
  for (int product = 0; product < kProducts; ++product) {
    double next[kMaxAxes];
    for (int i = 0; i < size; ++i) {
      next[i] = std::max(0, std::min(degree, caps_[i]) - 1) * drift[i] / 2 * now[i];
    }
    for (const Flow& flow : flows_)
      next[flow.into] += flow.rate * (now[flow.into] + now[flow.from]);
    bound = 0;
    for (int i = 0; i < size; ++i) bound = std::max(bound, next[i] / now[i]);
    if (bound == 0) break;
    for (int i = 0; i < size; ++i) now[i] = next[i] / bound + 0.01 * now[i];
  }
  return degree * bound;
}

}  // namespace demefit::moments
