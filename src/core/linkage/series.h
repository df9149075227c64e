// The exponential of a constant generator, as a series of Chebyshev polynomials. It is exact to
// rounding, solves no equations, and needs terms only as the square root of the stiffness.
#pragma once

#include "core/linkage/generator.h"
#include "core/runtime/simd.h"

namespace demefit::linkage {

// About how many products with the generator the series takes, if rho is at most `rho`.
double series_length(const Rates& rates, double rho);

// `rho` has kLanes values, and so has `state` for each statistic.
void advance_by_series(const Generator& generator, const double* rho, Simd simd,
                       AlignedVector& state, AlignedVector& memory);

}  // namespace demefit::linkage
