// The linear map from an ideal spectrum to the one that is seen after inbreeding, sequencing,
// calling, screening by a rule, and projection.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "core/calls/axis.h"
#include "core/calls/chain.h"
#include "core/spectra/transform.h"

namespace demefit::calls {

// Sites that are alike in depth, and their share of all sites.
struct SiteClass {
  double share;
  std::vector<Population> populations;
};

class Observer {
 public:
  // The classes differ only in `called` and `depths`. Throws if the ideal samples are too small.
  Observer(std::vector<SiteClass> classes, Support rule, const Calling& calling);

  [[nodiscard]] std::size_t ideal_cells() const { return spectra::cell_count(from_); }
  [[nodiscard]] std::size_t observed_cells() const { return spectra::cell_count(to_); }

  // Maps a stack of spectra. `inbreeding` has each population's coefficient for each of them in
  // turn. The monomorphic corners are not read, and are set to 0.
  void observe(std::size_t stacked, const double* ideal, const double* inbreeding,
               double* observed);

 private:
  // One population's parts of each of `losses_` in each class, at one value of its inbreeding.
  struct Axis {
    double inbreeding;
    std::vector<std::vector<Part>> parts;
  };
  // A chain for each of `losses_` in each class.
  struct Map {
    std::vector<double> inbreeding;
    std::vector<Chain> chains;
  };

  void share_projection();
  const Axis& axis_at(std::size_t population, double inbreeding);
  std::shared_ptr<const Map> map_at(const std::vector<double>& inbreeding);
  void apply(const Map& map, const double* ideal, double* observed) const;

  std::vector<SiteClass> classes_;
  std::vector<std::vector<Individual>> individuals_;  // by class and population
  spectra::Shape from_;
  spectra::Shape to_;
  // The maps of all sites start from a sample of this shape, which any `projection_` draws.
  spectra::Shape drawn_;
  std::optional<Chain> projection_;
  double negligible_ = 0;  // weights that the matrices leave out
  // All sites; then any at which the derived allele fails; then any at which both do.
  std::vector<Loss> losses_;
  // A search asks again and again for the few values that it last used.
  std::vector<std::vector<Axis>> recent_axes_;
  std::shared_ptr<const Map> recent_map_;
};

}  // namespace demefit::calls
