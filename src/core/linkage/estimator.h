// Unbiased estimates of the two-locus statistics from the unphased genotypes at one pair of sites
// (Ragsdale and Gravel 2020).
//
// Let u and v be 1 less an individual's alternate copies at the two sites. Under random mating
// their means are x and y, and their covariance is 2 D. So a mean over distinct individuals, such
// as that of u u' v'', estimates a monomial such as x^2 y without bias. Populations are independent
// samples, so each statistic is a sum of products of one monomial from each.
#pragma once

#include <array>
#include <vector>

#include "core/linkage/statistics.h"
#include "core/runtime/simd.h"

namespace demefit::linkage {

// It takes so many distinct individuals to estimate x^2 y^2.
constexpr int kFewestIndividuals = 4;

// Over one population's individuals that are called at both sites.
template <int W>
struct Sums {
  Pack<W> n, u, v, uu, vv, uv, uuv, uvv, uuvv;
};

// The place of D^d x^i y^j among a population's monomials. The constant has none.
constexpr int monomial(int d, int i, int j) {
  return d == 0 ? 3 * i + j - 1 : d == 1 ? 8 + 2 * i + j : 12;
}
constexpr int kMonomials = 13;

// One over the numbers of ways to pick one to four individuals in order.
template <int W>
struct Reciprocals {
  Pack<W> one, two, three, four;

  // They are 0 in the lanes where `weight` is, whatever `n`.
  DEMEFIT_INLINE Reciprocals(const Pack<W>& n, const Pack<W>& weight) {
    four = weight / (n * (n - 1.0) * ((n - 2.0) * (n - 3.0)) + (1.0 - weight));
    three = four * (n - 3.0);
    two = three * (n - 2.0);
    one = two * (n - 1.0);
  }
};

// Writes kMonomials Packs. A name such as uv_u is a sum over distinct individuals, of which the
// first gives u v and the second u.
template <int W>
DEMEFIT_INLINE void estimate_monomials(const Sums<W>& sum, const Reciprocals<W>& over,
                                       double* monomials) {
  const Pack<W> u_u = sum.u * sum.u - sum.uu;
  const Pack<W> v_v = sum.v * sum.v - sum.vv;
  const Pack<W> u_v = sum.u * sum.v - sum.uv;
  const Pack<W> uv_u = sum.uv * sum.u - sum.uuv;
  const Pack<W> uv_v = sum.uv * sum.v - sum.uvv;
  const Pack<W> uv_uv = sum.uv * sum.uv - sum.uuvv;
  const Pack<W> uv_u_v = sum.uv * u_v - sum.uuv * sum.v - sum.uvv * sum.u + 2.0 * sum.uuvv;
  const Pack<W> xy = u_v * over.two;
  const Pack<W> xxy = (u_u * sum.v - 2.0 * uv_u) * over.three;
  const Pack<W> xyy = (v_v * sum.u - 2.0 * uv_v) * over.three;
  const Pack<W> xxyy = (u_u * v_v - 4.0 * uv_u_v - 2.0 * uv_uv) * over.four;
  const Pack<W> linked = uv_u_v * over.three;
  const auto write = [&](int d, int i, int j, const Pack<W>& value)
                         DEMEFIT_LAMBDA { value.store(monomials + kLanes * monomial(d, i, j)); };
  write(0, 1, 0, sum.u * over.one);
  write(0, 0, 1, sum.v * over.one);
  write(0, 2, 0, u_u * over.two);
  write(0, 0, 2, v_v * over.two);
  write(0, 1, 1, xy);
  write(0, 2, 1, xxy);
  write(0, 1, 2, xyy);
  write(0, 2, 2, xxyy);
  write(1, 0, 0, 0.5 * (sum.uv * over.one - xy));
  write(1, 1, 0, 0.5 * (uv_u * over.two - xxy));
  write(1, 0, 1, 0.5 * (uv_v * over.two - xyy));
  write(1, 1, 1, 0.5 * (linked - xxyy));
  write(2, 0, 0, 0.25 * (uv_uv * over.two - 2.0 * linked + xxyy));
}

// The products of monomials that DD, Dz and pi2 are made of.
class Products {
 public:
  explicit Products(int populations);

  std::size_t size() const { return size_; }
  // How many DD, Dz and pi2 there are.
  std::size_t statistics() const { return statistics_; }

  // Adds each product to its Pack in `sums`. `monomials` has those of each population in turn.
  template <int W>
  DEMEFIT_INLINE void accumulate(const double* monomials, double* sums) const {
    add<W, 1>(monomials, sums);
    add<W, 2>(monomials, sums);
    add<W, 3>(monomials, sums);
    add<W, 4>(monomials, sums);
  }

  // Adds to `statistics` those of so many `pairs`, whose products have these `sums`.
  void combine(const double* sums, double pairs, double* statistics) const;

 private:
  using Factors = std::array<int, 4>;  // Their offsets among the monomials.

  struct Term {
    int statistic;
    int factors;  // 0 for a constant.
    std::size_t product;
    double coefficient;
  };

  template <int W, int Count>
  DEMEFIT_INLINE void add(const double* monomials, double*& sums) const {
    for (const Factors& factors : products_[Count]) {
      Pack<W> product = Pack<W>::load(monomials + factors[0]);
      DEMEFIT_UNROLL for (int k = 1; k < Count; ++k) {
        product = product * Pack<W>::load(monomials + factors[k]);
      }
      (Pack<W>::load(sums) + product).store(sums);
      sums += kLanes;
    }
  }

  std::array<std::vector<Factors>, 5> products_;  // By their number of factors.
  std::vector<Term> terms_;
  std::size_t size_ = 0;
  std::size_t statistics_;
};

}  // namespace demefit::linkage
