#include "core/inference/likelihood.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/inference/algebra.h"

namespace demefit::inference {

namespace {

double total(const double* x, std::size_t n) { return as_eigen(View{x, n, 1}).sum(); }

double mix(double own, double mirror, double misid) { return (1 - misid) * own + misid * mirror; }

// Most counts are small whole numbers.
double log_factorial(double count) {
  constexpr std::size_t kept = 256;
  const auto exact = [](double x) { return std::lgamma(x + 1); };  // NOLINT(concurrency-mt-unsafe)
  static const std::array<double, kept> table = [&] {
    std::array<double, kept> values{};
    for (std::size_t i = 0; i < kept; ++i) values[i] = exact(static_cast<double>(i));
    return values;
  }();
  const auto whole = static_cast<std::size_t>(std::min(count, kept - 1.0));
  return static_cast<double>(whole) == count ? table[whole] : exact(count);
}

// The derivative at 0 of the line or parabola through the centre and parameter j's moves.
void log_slopes(const Stencil& stencil, std::size_t j, double* slopes) {
  const std::size_t cells = stencil.means.rows;
  const bool curved = stencil.offsets.cols == 2;
  const double a = stencil.offsets.column(0)[j];
  const double b = curved ? stencil.offsets.column(1)[j] : 0;
  const double* centre = stencil.means.column(0);
  const double* first = stencil.means.column(1 + j);
  const double* second = curved ? stencil.means.column(1 + stencil.offsets.rows + j) : centre;
  const double first_weight = curved ? b / (a * (b - a)) : 1 / a;
  const double second_weight = curved ? a / (b * (a - b)) : 0;
  if (std::isnan(first[0] + second[0])) return;
  for (std::size_t c = 0; c < cells; ++c) {
    slopes[c] = (first_weight * (first[c] - centre[c]) + second_weight * (second[c] - centre[c])) /
                centre[c];
  }
}

}  // namespace

void observe(const double* spectrum, std::size_t length, const Cells& cells, double misid,
             double theta, double* means) {
  for (std::size_t c = 0; c < cells.count; ++c) {
    const auto position = static_cast<std::size_t>(cells.position[c]);
    const double own = spectrum[position - 1];
    const double mirror = spectrum[length - position];
    means[c] = theta *
               (cells.share != nullptr ? cells.share[c] * (own + mirror) : mix(own, mirror, misid));
  }
}

Likelihood likelihood(const double* counts, const double* means, std::size_t cells, bool rescale) {
  const double expected = total(means, cells);
  const double scale = rescale && expected != 0 ? total(counts, cells) / expected : 1;
  double kernel = -scale * expected;
  for (std::size_t c = 0; c < cells; ++c) {
    if (counts[c] != 0) kernel += counts[c] * std::log(scale * means[c]);
  }
  return {std::isnan(kernel) ? -std::numeric_limits<double>::infinity() : kernel, scale};
}

double log_factorials(const double* counts, std::size_t cells) {
  double sum = 0;
  for (std::size_t c = 0; c < cells; ++c) {
    if (counts[c] > 0) sum += log_factorial(counts[c]);
  }
  return sum;
}

std::pair<double, double> shared_totals(Masked counts, Masked means, std::size_t length) {
  // Runs of unhidden cells are long, and are summed on vectors.
  std::pair<double, double> totals{0, 0};
  for (std::size_t first = 0, end = 0; first < length; first = end + 1) {
    end = first;
    while (end < length && (counts.mask[end] | means.mask[end]) == 0) ++end;
    totals.first += total(counts.cells + first, end - first);
    totals.second += total(means.cells + first, end - first);
  }
  return totals;
}

double log_likelihood(Masked counts, Masked means, std::size_t length, bool rescale) {
  // Empty cells matter only through their total, so they become one.
  Vector seen{0};
  Vector expected{0};
  seen.reserve(std::min<std::size_t>(length, 4096));
  expected.reserve(seen.capacity());
  double unseen = 0;
  for (std::size_t c = 0; c < length; ++c) {
    if ((counts.mask[c] | means.mask[c]) != 0) continue;
    if (counts.cells[c] == 0) {
      unseen += means.cells[c];
    } else {
      seen.push_back(counts.cells[c]);
      expected.push_back(means.cells[c]);
    }
  }
  expected[0] = unseen;
  return likelihood(seen.data(), expected.data(), seen.size(), rescale).kernel -
         log_factorials(seen.data(), seen.size());
}

void misidentify(const double* spectrum, std::size_t length, double misid, double* mixed) {
  for (std::size_t c = 0; c < length; ++c) {
    mixed[c] = mix(spectrum[c], spectrum[length - 1 - c], misid);
  }
}

void residuals(const double* counts, const double* means, const double* dispersion,
               std::size_t cells, bool anscombe, double* result) {
  for (std::size_t c = 0; c < cells; ++c) {
    const double spread = std::sqrt(means[c] * dispersion[c]);
    // Anscombe's difference is 1.5 mean^(1/3) (count^(2/3) - mean^(2/3)).
    const double root = anscombe && counts[c] != 0 ? std::cbrt(counts[c] / means[c]) : 0;
    result[c] = (anscombe ? 1.5 * means[c] * (root * root - 1) : counts[c] - means[c]) / spread;
  }
}

Score score(const double* counts, const Stencil& stencil, bool rescale) {
  const std::size_t cells = stencil.means.rows;
  const std::size_t parameters = stencil.offsets.rows;
  Score result;
  result.value = likelihood(counts, stencil.means.data, cells, rescale);
  result.means.assign(stencil.means.data, stencil.means.data + cells);
  for (double& mean : result.means) mean *= result.value.scale;
  result.slopes = Matrix(cells, parameters);
  result.gradient.resize(parameters);
  result.information = Matrix(parameters, parameters);

  const auto means = as_eigen(result.means);
  const Eigen::VectorXd residuals = as_eigen(View{counts, cells, 1}) - means;
  Eigen::VectorXd weighted(means.size());
  for (std::size_t j = 0; j < parameters; ++j) {
    log_slopes(stencil, j, result.slopes.column(j));
    Eigen::Map<Eigen::VectorXd> slopes(result.slopes.column(j), means.size());
    // The best theta keeps the total fixed, which takes the average out of each column.
    if (rescale) slopes.array() -= slopes.dot(means) / means.sum();
    result.gradient[j] = slopes.dot(residuals);
    weighted = slopes.cwiseProduct(means);
    for (std::size_t i = 0; i <= j; ++i) {
      const double product = as_eigen(result.slopes.view()).col(extent(i)).dot(weighted);
      result.information.column(j)[i] = result.information.column(i)[j] = product;
    }
  }
  return result;
}

// -l'' = sum(mean g g') + sum((count - mean) (g g' - mean'' / mean)), where g = mean' / mean.
Matrix excess_information(const double* counts, const Stencil& stencil, const View& pairs) {
  const std::size_t cells = stencil.means.rows;
  const std::size_t parameters = stencil.offsets.rows;
  const auto centre = as_eigen(stencil.means).col(0);
  const Eigen::VectorXd residuals = as_eigen(View{counts, cells, 1}) - centre;
  const Eigen::VectorXd weights = residuals.cwiseQuotient(centre);
  const auto rise = [&](const double* means) {
    return (as_eigen(View{means, cells, 1}).col(0) - centre).dot(weights);
  };
  Matrix slopes(cells, parameters);
  Matrix excess(parameters, parameters);
  Vector first(parameters);
  const double* a = stencil.offsets.column(0);
  const double* b = stencil.offsets.column(1);
  for (std::size_t j = 0, pair = 0; j < parameters; ++j) {
    log_slopes(stencil, j, slopes.column(j));
    const auto g = as_eigen(slopes.view());
    const Eigen::VectorXd weighted = g.col(extent(j)).cwiseProduct(residuals);
    first[j] = rise(stencil.means.column(1 + j));
    for (std::size_t i = 0; i <= j; ++i) {
      const double curvature =
          i < j ? (rise(pairs.column(pair++)) - first[i] - first[j]) / (a[i] * a[j])
                : 2 * (first[j] / a[j] - rise(stencil.means.column(1 + parameters + j)) / b[j]) /
                      (a[j] - b[j]);
      excess.column(j)[i] = excess.column(i)[j] = g.col(extent(i)).dot(weighted) - curvature;
    }
  }
  return excess;
}

}  // namespace demefit::inference
