// The density D(G) = sum_k weight_k exp(features(G) . coefficients_k - z_k) over anchor points k,
// where z_k guesses the locus's log-likelihood there. If genealogies are drawn from it, the
// likelihood at any point is proportional to the mean of exp(features . coefficients) / D.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "core/genealogy/model.h"

namespace demefit::genealogy {

// Anchors and samples are stored in blocks of this many, a field at a time, for vector arithmetic.
// Single precision leaves errors far below the Monte Carlo error.
constexpr std::size_t kLanes = 16;
using Lanes = std::array<float, kLanes>;

struct Block {
  void set(std::size_t lane, const Features& values);
  [[nodiscard]] Features get(std::size_t lane) const;

  // The logarithm of a lane's weight is its offset, plus its terms times a vector of Features.
  std::array<Lanes, kFeatures> terms;
  Lanes offset;
};

// Sets `weights` to the weights of `count` blocks' lanes, scaled to sum to 1, and returns the
// logarithm of their sum before that.
double weigh(const Block* blocks, std::size_t count, const Features& vector, Lanes* weights);

// The sum over lanes of `weights` times the terms.
Features weighted_terms(const Block* blocks, std::size_t count, const Lanes* weights);

struct Anchors {
  std::vector<Parameters> points;
  std::vector<double> weights;
};

class Mixture {
 public:
  Mixture(const Anchors& anchors, const std::vector<double>& z);

  // Returns log D, and sets the share of each anchor.
  double evaluate(const Features& features);
  [[nodiscard]] float share(std::size_t anchor) const {
    return shares_[anchor / kLanes][anchor % kLanes];
  }
  [[nodiscard]] const std::vector<Lanes>& shares() const { return shares_; }

 private:
  std::vector<Block> blocks_;
  std::vector<Lanes> shares_;
};

}  // namespace demefit::genealogy
