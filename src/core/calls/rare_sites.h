// How well the sites at the lowest minor allele counts fit a history, or a filter on rare alleles.
#pragma once

#include <Eigen/Core>
#include <vector>

namespace demefit::calls {

// The counts from `first` to `last`, taken together.
struct Bin {
  int first;
  int last;
};

// The counts 1 to `most`: one to a bin up to 9, and then in bins a fifth as wide as they are high.
std::vector<Bin> count_bins(int most);

// How a sample shows the carriers of an allele.
struct Sampling {
  double copies;
  double doubled;            // the share of carriers that have two copies
  std::vector<double> seen;  // the chances that 1, 2, ... copies are called at all; then 1
};

// A filter that took the sites below the count `edge`, after which a share of the calls was `lost`.
struct Filter {
  int edge;
  double lost;
};

class RareSites {
 public:
  // `sites` has a number for each of `bins`, whose variance is `dispersion` times its mean. No
  // number is trusted to better than the share `slack`.
  RareSites(std::vector<Bin> bins, const std::vector<double>& sites, const Sampling& sampling,
            double dispersion, double slack);

  // The least chi-squared under any history of one population.
  [[nodiscard]] double history_misfit() const;

  // The least chi-squared of a power of the neutral spectrum, behind this filter.
  [[nodiscard]] double power_misfit(const Filter& filter) const;

  // The chance that a site which now has `count` copies had passed the filter.
  [[nodiscard]] double passed(const Filter& filter, int count) const;

 private:
  std::vector<Bin> bins_;
  double doubled_;
  double distinct_;          // the copies that do not repeat another
  Eigen::VectorXd sites_;    // this and the next two are in units of each bin's standard error
  Eigen::MatrixXd showing_;  // the chance of each bin, for 1, 2, ... carriers
  Eigen::MatrixXd powers_;   // the neutral spectrum to the powers 0, 0.1, ... 1.6
};

}  // namespace demefit::calls
