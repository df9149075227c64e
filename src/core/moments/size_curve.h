// A population's size through one epoch. Time is counted back from the epoch's end, as a fraction
// of its length.
#pragma once

#include <cmath>

#include "core/moments/program.h"

namespace demefit::moments {

class SizeCurve {
 public:
  SizeCurve() = default;
  SizeCurve(double start, double end, Shape shape)
      : start_(start),
        end_(end),
        shape_(start == end ? Shape::kConstant : shape),
        log_ratio_(start == end ? 0 : std::log1p((start - end) / end)) {}

  double start() const { return start_; }
  double end() const { return end_; }
  bool changes() const { return shape_ != Shape::kConstant; }

  double at(double back) const {
    if (shape_ == Shape::kExponential) return end_ * std::exp(log_ratio_ * back);
    return end_ * (1 - back) + start_ * back;
  }

  // |d log size / d back|
  double steepness(double back) const {
    return std::abs(shape_ == Shape::kLinear ? (start_ - end_) / at(back) : log_ratio_);
  }

  // The integral of 1 / size from 0 to `back`.
  double drift(double back) const {
    if (shape_ == Shape::kConstant) return back / end_;
    if (shape_ == Shape::kExponential) return -std::expm1(-log_ratio_ * back) / (log_ratio_ * end_);
    return std::log1p((start_ - end_) / end_ * back) / (start_ - end_);
  }

 private:
  double start_ = 1;
  double end_ = 1;
  Shape shape_ = Shape::kConstant;
  double log_ratio_ = 0;
};

}  // namespace demefit::moments
