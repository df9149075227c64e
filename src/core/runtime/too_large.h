// Work that is refused for the memory that it would need.
#pragma once

#include <stdexcept>

namespace demefit {

struct TooLarge : std::runtime_error {
  explicit TooLarge(double needed) : std::runtime_error("Too large."), bytes(needed) {}
  double bytes;
};

}  // namespace demefit
