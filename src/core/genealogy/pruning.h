// Felsenstein's pruning of a locus's characters over its tree, and the draws that it allows.
#pragma once

#include <memory>
#include <vector>

#include "core/genealogy/characters.h"
#include "core/genealogy/random.h"
#include "core/genealogy/tree.h"

namespace demefit::genealogy {

class Pruning {
 public:
  Pruning() = default;
  Pruning(const Pruning&) = delete;
  Pruning& operator=(const Pruning&) = delete;
  virtual ~Pruning() = default;

  [[nodiscard]] virtual const Characters& characters() const = 0;
  // See mutation.h.
  [[nodiscard]] virtual double events_per_mutation() const = 0;

  // Of the data on the tree, up to a constant.
  virtual double log_likelihood(const Nodes& nodes, Id root) = 0;
  // Prunes the whole tree, as the calls below need, and now and then moves the shape.
  virtual void start(const Nodes& nodes, Id root, Random& random) = 0;
  // Prunes again from a branch whose upper end has changed, up to the root.
  virtual void update(const Nodes& nodes, Id branch) = 0;
  // Draws the branch that `loose`, which has been taken off the tree, joins at `time`.
  virtual Id draw_partner(const Nodes& nodes, Id loose, double time,
                          const std::vector<Id>& branches, Random& random) = 0;
  // Draws the number of events on each branch, as its `mutations`.
  virtual void draw_mutations(Nodes& nodes, Id root, Random& random) = 0;
};

// Null under infinite sites.
std::unique_ptr<Pruning> make_pruning(const Characters& characters);

}  // namespace demefit::genealogy
