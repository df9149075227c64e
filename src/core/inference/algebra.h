// Eigen's view of our matrices. Only source files include this.
#pragma once

#include <Eigen/Core>

#include "core/inference/matrix.h"

namespace demefit::inference {

inline Eigen::Index extent(std::size_t n) { return static_cast<Eigen::Index>(n); }

inline Eigen::Map<const Eigen::MatrixXd> as_eigen(const View& x) {
  return {x.data, extent(x.rows), extent(x.cols)};
}

inline Eigen::Map<const Eigen::VectorXd> as_eigen(const Vector& x) {
  return {x.data(), extent(x.size())};
}

inline Eigen::Map<Eigen::MatrixXd> as_writable(Matrix& x) {
  return {x.data.data(), extent(x.rows), extent(x.cols)};
}

inline Vector as_vector(const Eigen::VectorXd& x) { return {x.data(), x.data() + x.size()}; }

inline Matrix as_matrix(const Eigen::MatrixXd& x) {
  Matrix copy(static_cast<std::size_t>(x.rows()), static_cast<std::size_t>(x.cols()));
  copy.data.assign(x.data(), x.data() + x.size());
  return copy;
}

}  // namespace demefit::inference
