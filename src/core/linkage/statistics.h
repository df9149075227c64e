// Hill and Robertson's two-locus statistics for any number of populations.
//
// In population i, let x_i and y_i be 1 - 2 p at the left and the right locus, D_i the covariance
// of their alleles, and h_ij = (1 - x_i x_j) / 2 the chance that two copies of a locus differ.
// With the two loci averaged over their order,
//
//   DD(i, j) = E[D_i D_j]              pi2(i, j; k, l) = E[h_ij(left) h_kl(right)] / 4
//   Dz(i; j, k) = E[D_i x_j y_k]       H(i, j) = E[h_ij]
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace demefit::linkage {

enum class Kind { kDD, kDz, kPi2, kH };
constexpr int kKinds = 4;

struct Statistic {
  Kind kind;
  std::array<int, 4> populations;  // The first slots() of them.

  int slots() const { return kind == Kind::kPi2 ? 4 : kind == Kind::kDz ? 3 : 2; }

  // The same statistic with `population` in one slot.
  Statistic with(int slot, int population) const {
    Statistic other = *this;
    other.populations[slot] = population;
    return other;
  }

  // Whether a slot stands for a factor D, and so for a chromosome that carries both loci.
  bool carries_both(int slot) const {
    return kind == Kind::kDD || (kind == Kind::kDz && slot == 0);
  }

  // As in moments, such as "Dz_0_0_1".
  std::string name() const;
};

inline Statistic dd(int i, int j) { return {Kind::kDD, {i, j}}; }
inline Statistic dz(int i, int j, int k) { return {Kind::kDz, {i, j, k}}; }
inline Statistic pi2(int i, int j, int k, int l) { return {Kind::kPi2, {i, j, k, l}}; }
inline Statistic heterozygosity(int i, int j) { return {Kind::kH, {i, j}}; }

// The distinct statistics of some populations, in moments' order: by kind, and then by population.
class Statistics {
 public:
  explicit Statistics(int populations);

  // How many there would be.
  static double count(double populations) {
    const double pairs = populations * (populations + 1) / 2;
    return pairs * (2 + populations + (pairs + 1) / 2);
  }

  int populations() const { return populations_; }
  int size() const { return starts_.back(); }
  int start(Kind kind) const { return starts_[static_cast<int>(kind)]; }
  int end(Kind kind) const { return starts_[static_cast<int>(kind) + 1]; }
  const Statistic& operator[](int index) const { return list_[index]; }

  // The populations may be in any order that has the same meaning.
  int index(const Statistic& statistic) const {
    const auto& [i, j, k, l] = statistic.populations;
    const int first = start(statistic.kind);
    if (statistic.kind == Kind::kDz) return first + i * pairs_ + pair(j, k, populations_);
    const int left = pair(i, j, populations_);
    if (statistic.kind != Kind::kPi2) return first + left;
    return first + pair(left, pair(k, l, populations_), pairs_);
  }

 private:
  // The place of an unordered pair among those of `count` things.
  static int pair(int a, int b, int count) {
    const int low = std::min(a, b);
    return low * count - low * (low + 1) / 2 + std::max(a, b);
  }

  int populations_;
  int pairs_;
  std::array<int, kKinds + 1> starts_{};
  std::vector<Statistic> list_;
};

// Where populations a and b mix, D gains a multiple of (x_a - x_b) (y_a - y_b) / 4. This calls
// add(statistic, coefficient) for the terms of the expectation of `of`, a DD or a Dz, when that
// takes the place of its first factor D.
template <class Add>
void add_admixture_terms(const Statistic& of, int a, int b, double weight, const Add& add) {
  const int j = of.populations[1];
  const int k = of.populations[2];
  for (const int left : {a, b}) {
    for (const int right : {a, b}) {
      const double sign = left == right ? weight : -weight;
      // For Dz, (x_a - x_b) x_j = -2 (h_aj - h_bj), and likewise at the right locus.
      of.kind == Kind::kDD ? add(dz(j, left, right), sign / 4)
                           : add(pi2(left, j, right, k), 4 * sign);
    }
  }
}

}  // namespace demefit::linkage
