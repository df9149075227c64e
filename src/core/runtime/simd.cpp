#include "core/runtime/simd.h"

#include <cstdlib>
#include <string_view>

namespace demefit {

Simd widest_simd() {
#ifdef DEMEFIT_WIDE_SIMD
  const char* setting = std::getenv("DEMEFIT_SIMD");
  const std::string_view cap = setting == nullptr ? "" : setting;
  if (cap == "portable") return Simd::kPortable;
  if (cap != "avx2" && __builtin_cpu_supports("avx512f")) return Simd::kAvx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return Simd::kAvx2;
#endif
  return Simd::kPortable;
}

}  // namespace demefit
