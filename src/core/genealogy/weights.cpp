#include "core/genealogy/weights.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/runtime/simd.h"

namespace demefit::genealogy {
namespace {

// Smaller log weights are raised to this, which keeps slow subnormal numbers out of their products.
constexpr float kLeastLogWeight = -40;

// One register of N floats. Registers pass by reference, since these functions are declared outside
// the instruction set into which they are inlined.
template <int N>
struct Register {
  // NOLINTBEGIN(modernize-use-using)
  typedef float Real __attribute__((vector_size(N * sizeof(float))));
  typedef std::int32_t Signed __attribute__((vector_size(N * sizeof(float))));
  typedef std::uint32_t Bits __attribute__((vector_size(N * sizeof(float))));
  typedef float Unaligned __attribute__((vector_size(N * sizeof(float)), aligned(4)));
  // NOLINTEND(modernize-use-using)

  DEMEFIT_INLINE static const Unaligned& at(const Lanes& lanes, std::size_t lane) {
    return *reinterpret_cast<const Unaligned*>(lanes.data() + lane);
  }
  DEMEFIT_INLINE static void store(const Real& x, Lanes& lanes, std::size_t lane) {
    *reinterpret_cast<Unaligned*>(lanes.data() + lane) = x;
  }

  // By bits, for the reason given in simd.h.
  DEMEFIT_INLINE static void raise(Real& x, const Real& least) {
    const Signed below = reinterpret_cast<Signed>(x - least) >> 31;
    x = reinterpret_cast<Real>((reinterpret_cast<Signed>(least) & below) |
                               (reinterpret_cast<Signed>(x) & ~below));
  }

  // To a relative error of 2e-7, plus that of rounding x.
  DEMEFIT_INLINE static void exponentiate(Real& x) {
    constexpr float kRound = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
    const Real rounded = x * 1.44269504F + kRound;
    const Real r = x - (rounded - kRound) * 0.693147181F;
    const Real tail = ((r * (1.0F / 720) + 1.0F / 120) * r + 1.0F / 24) * r + 1.0F / 6;
    const Real series = ((tail * r + 0.5F) * r + 1.0F) * r + 1.0F;
    x = reinterpret_cast<Real>(reinterpret_cast<Bits>(series) +
                               (reinterpret_cast<Bits>(rounded) << 23));
  }

  DEMEFIT_INLINE static float sum(const Real& x) {
    if constexpr (N == 4) {
      std::array<float, N> lanes{};
      std::memcpy(lanes.data(), &x, sizeof x);
      return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
    } else {
      typename Register<N / 2>::Real halves[2];
      std::memcpy(halves, &x, sizeof x);
      return Register<N / 2>::sum(halves[0] + halves[1]);
    }
  }

  DEMEFIT_INLINE static float sum(const Lanes& lanes) {
    Real total{};
    DEMEFIT_UNROLL for (std::size_t i = 0; i < kInBlock; i += N) total += at(lanes, i);
    return sum(total);
  }
};

// The kernels are as in simd.h. This one scales the weights so that the greatest is 1.
struct Weigh {
  template <int W>
  DEMEFIT_INLINE static void run(const Block* blocks, const Features& vector,
                                 std::vector<Lanes>& weights, float& shift, float& total) {
    using R = Register<2 * W>;
    using Real = typename R::Real;
    std::array<float, kFeatures> factors{};
    for (std::size_t j = 0; j < kFeatures; ++j) factors[j] = static_cast<float>(vector[j]);
    Real highest = Real{} + kEmptyLane;
    for (Lanes& logs : weights) {
      const Block& block = *blocks++;
      DEMEFIT_UNROLL for (std::size_t i = 0; i < kInBlock; i += std::size_t{2} * W) {
        Real even = R::at(block.offset, i);
        Real odd{};
        DEMEFIT_UNROLL for (std::size_t j = 0; j < kFeatures; j += 2) {
          even += factors[j] * R::at(block.terms[j], i);
          odd += factors[j + 1] * R::at(block.terms[j + 1], i);
        }
        R::store(even + odd, logs, i);
        R::raise(highest, even + odd);
      }
    }
    float top = kEmptyLane;
    for (int i = 0; i < 2 * W; ++i) top = std::max(top, static_cast<float>(highest[i]));
    Real sum{};
    for (Lanes& lanes : weights) {
      DEMEFIT_UNROLL for (std::size_t i = 0; i < kInBlock; i += std::size_t{2} * W) {
        Real x = R::at(lanes, i) - top;
        R::raise(x, Real{} + kLeastLogWeight);
        R::exponentiate(x);
        R::store(x, lanes, i);
        sum += x;
      }
    }
    shift = top;
    total = R::sum(sum);
  }
};

struct SumSquares {
  template <int W>
  DEMEFIT_INLINE static void run(const std::vector<Lanes>& weights, double& squares) {
    double total = 0;
    for (const Lanes& lanes : weights) {
      const double sum = Register<2 * W>::sum(lanes);
      total += sum * sum;
    }
    squares = total;
  }
};

struct SumPowers {
  template <int W>
  DEMEFIT_INLINE static void run(const std::vector<Lanes>& weights, const Lanes* values,
                                 std::array<double, 2>& sums) {
    using R = Register<2 * W>;
    typename R::Real first{};
    typename R::Real second{};
    for (std::size_t b = 0; b < weights.size(); ++b) {
      DEMEFIT_UNROLL for (std::size_t i = 0; i < kInBlock; i += std::size_t{2} * W) {
        const typename R::Real product = R::at(weights[b], i) * R::at(values[b], i);
        first += product;
        second += product * R::at(values[b], i);
      }
    }
    sums = {R::sum(first), R::sum(second)};
  }
};

// Sums the terms, each lane's times its weight and a factor that is linear in its block's weight
// and quadratic in its value.
struct SumTerms {
  struct Factor {
    float constant, block, centre, linear, quadratic;
  };

  template <int W>
  DEMEFIT_INLINE static void run(const std::vector<Lanes>& weights, const Block* blocks,
                                 const Lanes* values, Factor factor, Features& result) {
    using R = Register<2 * W>;
    using Real = typename R::Real;
    Real sums[kFeatures] = {};
    for (std::size_t b = 0; b < weights.size(); ++b) {
      const float common = factor.constant + factor.block * R::sum(weights[b]);
      DEMEFIT_UNROLL for (std::size_t i = 0; i < kInBlock; i += std::size_t{2} * W) {
        const Real x = R::at(values[b], i) - factor.centre;
        const Real weight =
            R::at(weights[b], i) * ((factor.quadratic * x + factor.linear) * x + common);
        DEMEFIT_UNROLL for (std::size_t j = 0; j < kFeatures; j += 2) {
          sums[j] += weight * R::at(blocks[b].terms[j], i);
          sums[j + 1] += weight * R::at(blocks[b].terms[j + 1], i);
        }
      }
    }
    for (std::size_t j = 0; j < kFeatures; ++j) result[j] = R::sum(sums[j]);
  }
};

}  // namespace

void Block::set(std::size_t lane, const Features& values) {
  for (std::size_t j = 0; j < kFeatures; ++j) terms[j][lane] = static_cast<float>(values[j]);
}

Features Block::get(std::size_t lane) const {
  Features values{};
  for (std::size_t j = 0; j < kFeatures; ++j) values[j] = terms[j][lane];
  return values;
}

Weights::Weights() : simd_(widest_simd()) {}

double Weights::weigh(const Block* blocks, std::size_t count, const Features& vector) {
  weights_.resize(count);
  float shift = 0;
  float total = 0;
  run_kernel<Weigh>(simd_, blocks, vector, weights_, shift, total);
  scale_ = 1 / total;
  return static_cast<double>(shift) + std::log(total);
}

double Weights::concentration() const {
  double squares = 0;
  run_kernel<SumSquares>(simd_, weights_, squares);
  return squares * scale_ * scale_;
}

Moments Weights::moments(const Lanes* values) const {
  std::array<double, 2> sums{};
  run_kernel<SumPowers>(simd_, weights_, values, sums);
  const double mean = scale_ * sums[0];
  return {mean, std::max(0.0, scale_ * sums[1] - mean * mean)};
}

// The gradient of a weighted mean is its covariance with the terms.
Features Weights::gradient(const Block* blocks, const Lanes* values, const Slopes& slopes) const {
  const Moments value = moments(values);
  const double constant =
      1 - 2 * slopes.concentration * concentration() - slopes.variance * value.variance;
  const auto scaled = [&](double x) { return static_cast<float>(scale_ * x); };
  const SumTerms::Factor factor{scaled(constant), scaled(2 * slopes.concentration * scale_),
                                static_cast<float>(value.mean), scaled(slopes.mean),
                                scaled(slopes.variance)};
  Features result{};
  run_kernel<SumTerms>(simd_, weights_, blocks, values, factor, result);
  return result;
}

}  // namespace demefit::genealogy
