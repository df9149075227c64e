#include "core/moments/pass.h"

#include "core/moments/branch.h"
#include "core/moments/sampling.h"
#include "core/moments/steppers.h"
#include "core/runtime/interrupt.h"

namespace demefit::moments {
namespace {

void evolve(const GroupEpoch& group, std::vector<double>& state) {
  switch (group.plan.method) {
    case Method::kClosedForm:
      return evolve_closed_form(group, state);
    case Method::kContour:
      return evolve_by_contour(group, state);
    case Method::kImplicit:
      return evolve_implicitly(group, state);
    case Method::kExplicit:
      return evolve_explicitly(group, state);
  }
}

// The sites that have fixed in a lone population are no part of any later spectrum, and their mass
// would swamp the rest in rounding.
void discard_fixed_sites(const Basis& basis, std::vector<double>& state) {
  if (basis.legendre()) {
    state[1] = 0;
    return;
  }
  const double fixed = state.back();
  for (double& moment : state) moment -= fixed;
}

}  // namespace

double run_pass(const History& history, const Plan& plan, const Marginals& marginals, Simd simd,
                double* spectrum) {
  constexpr std::size_t kLongStage = 10000;
  std::vector<double> state = equilibrium(history.root, plan.root_degree, plan.basis, simd);
  const IndexSet* set = &plan.root;
  for (std::size_t i = 0; i < history.stages.size(); ++i) {
    const Stage& stage = history.stages[i];
    const IndexSet& next = *plan.stages[i].set;
    if (stage.kind == StageKind::kBranch) {
      state = branch(state, *set, next, stage.weights, plan.basis);
    } else if (&next != set) {
      state = reindex(state, *set, next, stage.kind == StageKind::kDrop ? stage.dropped : -1);
    }
    set = &next;
    for (const GroupPlan& group : plan.stages[i].groups) {
      if (stage.duration > 0) evolve({stage, group, next, plan.basis, simd}, state);
      if (state.size() > kLongStage) check_interrupt();
    }
    const std::vector<Cap>& classes = next.bounds().classes;
    const bool alone = classes.size() == 1 && __builtin_popcountll(classes[0].axes) == 1;
    if (alone) discard_fixed_sites(plan.basis, state);
  }
  double total = 0;
  for (const Marginal& marginal : marginals) {
    sample_spectrum(state, *set, history.sample_of_axis, marginal, plan.basis, simd, spectrum);
    const std::size_t cells = cell_count(marginal);
    spectrum[0] = spectrum[cells - 1] = 0;
    total += floor_cells(spectrum + 1, cells - 2);
    spectrum += cells;
  }
  return total;
}

}  // namespace demefit::moments
