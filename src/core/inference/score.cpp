#include "core/inference/score.h"

#include <cmath>
#include <string_view>
#include <unordered_map>

#include "core/inference/algebra.h"

namespace demefit::inference {

namespace {

// The derivative at 0 of the line or parabola through the centre and parameter j's moves.
void differentiate(const Stencil& stencil, std::size_t j, double* slopes) {
  const bool curved = stencil.offsets.cols == 2;
  const double a = stencil.offsets.column(0)[j];
  const double b = curved ? stencil.offsets.column(1)[j] : 0;
  const double* centre = stencil.means.column(0);
  const double* first = stencil.means.column(1 + j);
  const double* second = curved ? stencil.means.column(1 + stencil.offsets.rows + j) : centre;
  const double first_weight = stencil.scale * (curved ? b / (a * (b - a)) : 1 / a);
  const double second_weight = stencil.scale * (curved ? a / (b * (a - b)) : 0);
  if (stencil.means.rows == 0 || std::isnan(first[0] + second[0])) return;
  for (std::size_t c = 0; c < stencil.means.rows; ++c) {
    slopes[c] = first_weight * (first[c] - centre[c]) + second_weight * (second[c] - centre[c]);
  }
}

}  // namespace

void add_score(const double* observed, const double* variance, const Stencil& stencil,
               bool profiled, std::size_t first, Score& total) {
  const std::size_t rows = stencil.means.rows;
  const std::size_t parameters = stencil.offsets.rows;
  const auto own = [&](std::size_t j) {
    return Eigen::Map<Eigen::VectorXd>(total.slopes.column(j) + first, extent(rows));
  };
  const Eigen::VectorXd means = stencil.scale * as_eigen(stencil.means).col(0);
  const Eigen::VectorXd residuals = as_eigen(View{observed, rows, 1}) - means;
  const Eigen::VectorXd precision = as_eigen(View{variance, rows, 1}).cwiseInverse();
  const Eigen::VectorXd along_scale = means.cwiseProduct(precision);
  Eigen::VectorXd change(means.size());
  for (std::size_t j = 0; j < parameters; ++j) {
    differentiate(stencil, j, own(j).data());
    change = own(j);
    // The best scale takes up as much of each change as it can.
    if (profiled) change -= means * (change.dot(along_scale) / means.dot(along_scale));
    own(j) = change.cwiseProduct(precision);
    total.gradient[j] += own(j).dot(residuals);
    for (std::size_t i = 0; i <= j; ++i) {
      total.information.column(j)[i] += own(i).dot(change);
      total.information.column(i)[j] = total.information.column(j)[i];
    }
  }
}

Score score_of_slopes(const View& slopes, const double* variance, const double* residuals) {
  Score result{{}, Vector(slopes.cols), Matrix(slopes.cols, slopes.cols)};
  const auto columns = as_eigen(slopes);
  Eigen::VectorXd change(columns.rows());
  for (std::size_t j = 0; j < slopes.cols; ++j) {
    const auto own = columns.col(extent(j));
    change = own.cwiseProduct(as_eigen(View{variance, slopes.rows, 1}));
    result.gradient[j] = own.dot(as_eigen(View{residuals, slopes.rows, 1}).col(0));
    for (std::size_t i = 0; i <= j; ++i) {
      const double product = columns.col(extent(i)).dot(change);
      result.information.column(j)[i] = result.information.column(i)[j] = product;
    }
  }
  return result;
}

Matrix bends_of(const View& single, const View& paired, const View& offsets) {
  const Eigen::Index count = extent(offsets.rows);
  const auto rise = as_eigen(single);
  const double* a = offsets.column(0);
  const double* b = offsets.column(1);
  Matrix bends(single.rows, paired.cols + offsets.rows);
  auto columns = as_writable(bends);
  for (Eigen::Index j = 0, pair = 0; j < count; ++j) {
    for (Eigen::Index i = 0; i < j; ++i, ++pair) {
      columns.col(pair) =
          (as_eigen(paired).col(pair - j) - rise.col(i) - rise.col(j)) / (a[i] * a[j]);
    }
    // That of the parabola through three points.
    columns.col(pair++) = 2 * (rise.col(count + j) / b[j] - rise.col(j) / a[j]) / (b[j] - a[j]);
  }
  return bends;
}

Matrix bend_slopes(const View& bends, const Vector& move) {
  Matrix change(bends.rows, move.size());
  auto columns = as_writable(change);
  for (std::size_t j = 0, pair = 0; j < move.size(); ++j) {
    for (std::size_t i = 0; i <= j; ++i) {
      const auto bend = as_eigen(bends).col(extent(pair++));
      columns.col(extent(j)) += move[i] * bend;
      if (i < j) columns.col(extent(i)) += move[j] * bend;
    }
  }
  return change;
}

Indices first_equal(const View& x) {
  std::unordered_map<std::string_view, std::size_t> seen(x.cols);
  Indices first(x.cols);
  for (std::size_t j = 0; j < x.cols; ++j) {
    const auto* bytes = static_cast<const char*>(static_cast<const void*>(x.column(j)));
    first[j] = seen.try_emplace({bytes, x.rows * sizeof(double)}, j).first->second;
  }
  return first;
}

}  // namespace demefit::inference
