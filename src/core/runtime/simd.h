// Eight lanes of doubles, compiled for each instruction set and chosen at run time.
//
// A kernel is a struct with `template <int W> DEMEFIT_INLINE static void run(...)`, where W is the
// number of doubles in one register. Whatever it calls with a Pack must be DEMEFIT_INLINE too, so
// that it is compiled inside the caller's instruction set.
#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <cstdint>
#include <vector>

#define DEMEFIT_INLINE inline __attribute__((always_inline))
#define DEMEFIT_LAMBDA __attribute__((always_inline))
#define DEMEFIT_UNROLL _Pragma("GCC unroll 8")
#define DEMEFIT_EACH_PART DEMEFIT_UNROLL for (int i = 0; i < kParts; ++i)

// MinGW misaligns stack slots wider than 128 bits.
#if defined(__x86_64__) && !defined(_WIN32)
#define DEMEFIT_WIDE_SIMD
#endif

namespace demefit {

constexpr int kLanes = 8;

// Loads from it at multiples of kLanes never cross a cache line.
using AlignedVector =
    std::vector<double, boost::alignment::aligned_allocator<double, kLanes * sizeof(double)>>;

enum class Simd { kPortable, kAvx2, kAvx512 };

// The widest that the processor has and the environment variable DEMEFIT_SIMD allows.
Simd widest_simd();

template <int W>
struct alignas(W * sizeof(double)) Pack {
  // GCC ignores a dependent vector_size in an alias declaration.
  // NOLINTBEGIN(modernize-use-using)
  typedef double Real __attribute__((vector_size(W * sizeof(double))));
  typedef std::uint64_t Bits __attribute__((vector_size(W * sizeof(double))));
  typedef double Unaligned __attribute__((vector_size(W * sizeof(double)), aligned(8)));
  // NOLINTEND(modernize-use-using)
  static constexpr int kParts = kLanes / W;

  Real part[kParts];

  Pack() = default;
  DEMEFIT_INLINE Pack(
      double value) {  // NOLINT(google-explicit-constructor): lanes mix with scalars
    double lanes[kLanes];
    DEMEFIT_UNROLL for (double& lane : lanes) lane = value;
    DEMEFIT_EACH_PART part[i] = *reinterpret_cast<const Unaligned*>(lanes + i * W);
  }

  DEMEFIT_INLINE static Pack load(const double* from) {
    Pack out;
    DEMEFIT_EACH_PART out.part[i] = *reinterpret_cast<const Unaligned*>(from + i * W);
    return out;
  }
  DEMEFIT_INLINE void store(double* to) const {
    DEMEFIT_EACH_PART { *reinterpret_cast<Unaligned*>(to + i * W) = part[i]; }
  }
  DEMEFIT_INLINE double operator[](int lane) const { return part[lane / W][lane % W]; }
  DEMEFIT_INLINE double sum() const {
    const Pack& a = *this;
    return ((a[0] + a[4]) + (a[2] + a[6])) + ((a[1] + a[5]) + (a[3] + a[7]));
  }

#define DEMEFIT_OPERATOR(op)                                             \
  DEMEFIT_INLINE friend Pack operator op(const Pack& a, const Pack& b) { \
    Pack out;                                                            \
    DEMEFIT_EACH_PART out.part[i] = a.part[i] op b.part[i];              \
    return out;                                                          \
  }                                                                      \
  DEMEFIT_INLINE friend Pack operator op(const Pack& a, double b) {      \
    Pack out;                                                            \
    DEMEFIT_EACH_PART out.part[i] = a.part[i] op b;                      \
    return out;                                                          \
  }                                                                      \
  DEMEFIT_INLINE friend Pack operator op(double a, const Pack& b) {      \
    Pack out;                                                            \
    DEMEFIT_EACH_PART out.part[i] = a op b.part[i];                      \
    return out;                                                          \
  }
  DEMEFIT_OPERATOR(+)
  DEMEFIT_OPERATOR(-)
  DEMEFIT_OPERATOR(*)
  DEMEFIT_OPERATOR(/)
#undef DEMEFIT_OPERATOR

  // `negative` in the lanes where `sign` is below zero, and `otherwise` in the rest. GCC turns a
  // comparison into scalar code when it is inlined into another instruction set; bits are safe.
  DEMEFIT_INLINE static Pack choose(const Pack& sign, const Pack& negative, const Pack& otherwise) {
    Pack out;
    DEMEFIT_EACH_PART {
      const Bits keep = (reinterpret_cast<Bits>(sign.part[i]) >> 63) - 1;
      out.part[i] = reinterpret_cast<Real>((reinterpret_cast<Bits>(negative.part[i]) & ~keep) |
                                           (reinterpret_cast<Bits>(otherwise.part[i]) & keep));
    }
    return out;
  }

  // e^x for x below 700. It stops at e^-200, which keeps products clear of slow subnormals.
  DEMEFIT_INLINE Pack exp() const {
    constexpr double kRound = 0x1.8p52;  // Adding it leaves the nearest integer in the low bits.
    constexpr double kLog2High = 0x1.62e42fee00000p-1;
    constexpr double kLog2Low = 0x1.a39ef35793c76p-33;
    const Pack x = choose(*this + 200.0, -200.0, *this);
    const Pack rounded = x * 0x1.71547652b82fep0 + kRound;
    const Pack twos = rounded - kRound;
    Pack out = ((x - twos * kLog2High) - twos * kLog2Low).template exp_series<0, 13>();
    DEMEFIT_EACH_PART {
      out.part[i] = reinterpret_cast<Real>(reinterpret_cast<Bits>(out.part[i]) +
                                           (reinterpret_cast<Bits>(rounded.part[i]) << 52));
    }
    return out;
  }

  // The sum of x^(k - First) / k! for k from First to Last.
  template <int First, int Last>
  DEMEFIT_INLINE Pack exp_series() const {
    constexpr double kTerm = inverse_factorial(First);
    if constexpr (First + 1 == Last) {
      return *this * (kTerm / Last) + kTerm;
    } else {
      return *this * exp_series<First + 1, Last>() + kTerm;
    }
  }

 private:
  static constexpr double inverse_factorial(int k) {
    double factorial = 1;
    for (int i = 2; i <= k; ++i) factorial *= i;
    return 1 / factorial;
  }
};

#ifdef DEMEFIT_WIDE_SIMD
template <class Kernel, class... Args>
__attribute__((target("avx512f,fma"))) void run_avx512(Args&... args) {
  Kernel::template run<8>(args...);
}

template <class Kernel, class... Args>
__attribute__((target("avx2,fma"))) void run_avx2(Args&... args) {
  Kernel::template run<4>(args...);
}
#endif

template <class Kernel, class... Args>
void run_kernel([[maybe_unused]] Simd simd, Args&&... args) {
#ifdef DEMEFIT_WIDE_SIMD
  if (simd == Simd::kAvx512) return run_avx512<Kernel>(args...);
  if (simd == Simd::kAvx2) return run_avx2<Kernel>(args...);
#endif
  Kernel::template run<2>(args...);
}

}  // namespace demefit
