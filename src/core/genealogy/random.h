// A stream of random numbers that one task owns, so that results do not depend on threads.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace demefit::genealogy {

// Blackman and Vigna's xoshiro256++.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(std::uint64_t seed);

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT64_MAX; }

  result_type operator()() {
    const result_type result = rotate(state_[0] + state_[3], 23) + state_[0];
    const result_type shifted = state_[1] << 17U;
    state_[2] ^= state_[0];
    state_[3] ^= state_[1];
    state_[1] ^= state_[2];
    state_[0] ^= state_[3];
    state_[2] ^= shifted;
    state_[3] = rotate(state_[3], 45);
    return result;
  }

  // Strictly between 0 and 1.
  double uniform() {
    return (static_cast<double>(static_cast<std::int64_t>((*this)() >> 12U)) + 0.5) * 0x1p-52;
  }
  // One of 0, ..., count - 1, for a count below 2^32.
  std::size_t index(std::size_t count) { return (((*this)() >> 32U) * count) >> 32U; }
  // An index in proportion to its weight. Rounding never gives one whose weight is 0.
  template <class Weights>
  auto pick(const Weights& weights, double total) {
    double left = uniform() * total;
    decltype(weights.size()) chosen = 0;
    for (auto i = chosen; i < weights.size() && left > 0; ++i) {
      if (weights[i] > 0) chosen = i;
      left -= weights[i];
    }
    return chosen;
  }
  double exponential();
  double normal();
  // For a shape of at least 1, and a rate of 1.
  double gamma(double shape);
  // The Metropolis rule. A ratio that is not a number is refused.
  bool accept(double log_ratio) { return log_ratio >= 0 || log_ratio > -exponential(); }

 private:
  static result_type rotate(result_type x, unsigned by) { return (x << by) | (x >> (64U - by)); }

  std::array<result_type, 4> state_{};
};

}  // namespace demefit::genealogy
