// Which pairs of sites fall in each bin of distance.
#pragma once

#include <cstddef>
#include <vector>

namespace demefit::linkage {

// In the order of contigs, and then of positions. Another owns the arrays.
struct Sites {
  std::size_t count;
  const int* contig;
  const double* position;
  const double* morgans;
};

// Follows, for left sites in rising order, the first site to the right that is at least a distance
// away, or else the end of the contig. Sites at one position are no pair.
class Horizon {
 public:
  Horizon(const Sites& sites, double distance, std::size_t first_left)
      : sites_(sites), distance_(distance - kSlack) {
    std::size_t end = sites.count;
    for (right_ = first_left; right_ < end;) {
      const std::size_t middle = right_ + (end - right_) / 2;
      near(first_left, middle) ? right_ = middle + 1 : end = middle;
    }
  }

  std::size_t from(std::size_t left) {
    while (right_ < sites_.count && near(left, right_)) ++right_;
    return right_;
  }

 private:
  // A whole number of bases times a rate can be an edge exactly, and rounding must not decide.
  static constexpr double kSlack = 1e-14;

  bool near(std::size_t left, std::size_t right) const {
    return sites_.contig[right] == sites_.contig[left] &&
           (sites_.morgans[right] - sites_.morgans[left] < distance_ ||
            sites_.position[right] == sites_.position[left]);
  }

  Sites sites_;
  double distance_;
  std::size_t right_;
};

// The number of pairs from each edge up to the next.
std::vector<double> count_pairs(const Sites& sites, const std::vector<double>& edges);

}  // namespace demefit::linkage
