// A few uniform numbers for one site. They depend only on a seed from the data, so that a file
// always gives the same counts, and they cost nothing to start.
#pragma once

#include <cstdint>
#include <random>

namespace demefit::calls {

class Draws {
 public:
  explicit Draws(std::uint64_t seed) : engine_(seed) {}

  double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }

 private:
  // Knuth's constants for MMIX.
  std::linear_congruential_engine<std::uint64_t, 6364136223846793005U, 1442695040888963407U, 0>
      engine_;
};

}  // namespace demefit::calls
