// Column-major matrices as they cross into and out of the inference code.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace demefit::inference {

using Vector = std::vector<double>;
using Indices = std::vector<std::size_t>;

// Borrowed storage.
struct View {
  const double* data;
  std::size_t rows;
  std::size_t cols;

  [[nodiscard]] const double* column(std::size_t j) const { return data + j * rows; }
};

struct Matrix {
  std::size_t rows = 0;
  std::size_t cols = 0;
  Vector data;

  Matrix() = default;
  Matrix(std::size_t row_count, std::size_t column_count)
      : rows(row_count), cols(column_count), data(row_count * column_count) {}

  double* column(std::size_t j) { return data.data() + j * rows; }
  [[nodiscard]] View view() const { return {data.data(), rows, cols}; }

  void add_column(const double* values) {
    data.insert(data.end(), values, values + rows);
    ++cols;
  }
};

// Storage that never changes, so that its copies can share it.
class Shared : public View {
 public:
  Shared() : View{nullptr, 0, 0} {}
  Shared(View storage, std::shared_ptr<const void> owner)
      : View(storage), owner_(std::move(owner)) {}
  explicit Shared(Matrix x) : Shared(std::make_shared<const Matrix>(std::move(x))) {}

 private:
  explicit Shared(const std::shared_ptr<const Matrix>& x) : Shared(x->view(), x) {}

  std::shared_ptr<const void> owner_;
};

inline View as_column(const Vector& x) { return {x.data(), x.size(), 1}; }

}  // namespace demefit::inference
