#include "core/genealogy/random.h"

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <random>

namespace demefit::genealogy {

Random::Random(std::uint64_t seed) {
  std::mt19937_64 mixer(seed);
  for (auto& word : state_) word = mixer();
}

double Random::exponential() { return boost::random::exponential_distribution<>()(*this); }

double Random::normal() { return boost::random::normal_distribution<>()(*this); }

// Marsaglia and Tsang's method, which seldom needs a logarithm; Boost's takes a tangent each time.
double Random::gamma(double shape) {
  if (shape == 1) return exponential();
  const double centre = shape - 1.0 / 3;
  const double spread = 1 / std::sqrt(9 * centre);
  while (true) {
    const double x = normal();
    const double root = 1 + spread * x;
    if (root <= 0) continue;
    const double cube = root * root * root;
    const double u = uniform();
    if (u < 1 - 0.0331 * x * x * x * x ||
        std::log(u) < 0.5 * x * x + centre * (1 - cube + std::log(cube))) {
      return centre * cube;
    }
  }
}

}  // namespace demefit::genealogy
