// The linear map from an ideal spectrum to the one that is seen after inbreeding, sequencing,
// calling, screening by a rule, and projection.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/calls/axis.h"
#include "core/calls/chain.h"
#include "core/spectra/transform.h"

namespace demefit::calls {

class Observer {
 public:
  // Throws if the ideal samples are too small for the rest.
  Observer(std::vector<Population> populations, Evidence rule, const Calling& calling);

  [[nodiscard]] std::size_t ideal_cells() const { return spectra::cell_count(from_); }
  [[nodiscard]] std::size_t observed_cells() const { return spectra::cell_count(to_); }

  // Adds `share` times the images of a stack of spectra to `observed`. `inbreeding` has each
  // population's coefficient for each of them in turn. The monomorphic corners are passed over.
  void observe(std::size_t stacked, const double* ideal, const double* inbreeding, double share,
               double* observed);

 private:
  // One population's parts of each of `losses_`, at one value of its inbreeding.
  struct Axis {
    double inbreeding;
    std::vector<std::vector<Part>> parts;
  };
  // A chain for each of `losses_`.
  struct Map {
    std::vector<double> inbreeding;
    std::vector<Chain> chains;
  };

  const Axis& axis_at(std::size_t population, double inbreeding);
  std::shared_ptr<const Map> map_at(const std::vector<double>& inbreeding);
  void apply(const Map& map, const double* ideal, double share, double* sum) const;

  std::vector<Population> populations_;
  std::vector<Individual> individuals_;
  spectra::Shape from_;
  spectra::Shape to_;
  // All sites; then any at which the derived allele fails; then any at which both do.
  std::vector<Loss> losses_;
  // A search asks again and again for the few values that it last used.
  std::vector<std::vector<Axis>> recent_axes_;
  std::shared_ptr<const Map> recent_map_;
};

}  // namespace demefit::calls
