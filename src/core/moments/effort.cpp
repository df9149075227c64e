// The symbols are those of vignette("engine"), under "Powers for rare alleles".
#include "core/moments/effort.h"

#include <numeric>

#include "core/history/ancestry.h"

namespace demefit::moments {
namespace {

// Under strong negative selection the density of a frequency x falls as exp(-rate x). These are the
// least such rates in a history, seen from the present.
struct TailRates {
  double sampled = HUGE_VAL;  // rho: among the alleles that are still there to be sampled.
  double fixing = HUGE_VAL;   // phi: among those that could fix in one population and stay.
  double saddle = HUGE_VAL;   // psi: the same at the saddle, for a recessive allele.
  double purged = 1;          // The factor by which selection has lowered frequencies since then.
  bool additive = true;

  void add(const Population& population, double back, bool alone) {
    const double h = population.dominance;
    const double strength = -population.gamma * population.size.at(back);
    const double rate = h > 0 && strength > 0 ? 4 * h * strength : 0;
    // The series in powers is asymptotic. Its least term is set by the density at x = 1, or by that
    // at the saddle x = -h / (1 - 2h) if the allele is recessive enough.
    const double barrier = rate == 0 ? 0 : 2 * strength * (alone ? purged : 1);
    additive = additive && strength > 0 && std::abs(h - 0.5) < 0.1;
    sampled = std::min(sampled, rate * purged);
    fixing = std::min(fixing, barrier);
    if (h < 0.5) saddle = std::min(saddle, barrier * h * h / (1 - 2 * h));
  }
};

TailRates tail_rates(const History& history) {
  constexpr int kPieces = 8;
  constexpr double kGone = 1e100;
  const std::vector<Axes> reached = reached_axes(history);
  TailRates rates;
  for (std::size_t i = history.stages.size(); i-- > 0;) {
    const Stage& epoch = history.stages[i];
    if (epoch.kind != StageKind::kEpoch || !epoch.forces.lasts) continue;
    const std::vector<int> axes = list_axes(reached[i]);
    double purging = HUGE_VAL;
    for (const int axis : axes) {
      const Population& population = epoch.populations[axis];
      purging = std::min(purging, std::max(0.0, -2 * population.gamma * population.dominance));
    }
    for (int piece = 0; piece <= kPieces; ++piece) {
      if (piece > 0) {
        rates.purged = std::min(kGone, rates.purged * std::exp(purging * epoch.duration / kPieces));
      }
      for (const int axis : axes) {
        if (epoch.populations[axis].frozen) continue;
        rates.add(epoch.populations[axis], 1.0 * piece / kPieces, axes.size() == 1);
      }
    }
  }
  rates.add(history.root, 0, true);
  return rates;
}

}  // namespace

int powers_needed(const History& history, const Marginals& marginals, double depth,
                  bool past_saddle) {
  if (history.root.gamma >= 0) return 0;
  TailRates rates = tail_rates(history);
  if (!past_saddle) rates.fixing = std::min(rates.fixing, rates.saddle);
  double copies = 0;
  int largest = 0;
  for (const Marginal& marginal : marginals) {
    copies = std::max(copies, std::accumulate(marginal.begin(), marginal.end(), 0.0));
    largest = std::max(largest, *std::max_element(marginal.begin(), marginal.end()));
  }
  // The sample's chances are alternating sums of the moments. For an allele at frequency 1 their
  // terms add up to 3^n.
  constexpr double kMostCancellation = 1e5;
  if (largest * std::log(3.0) - rates.fixing > std::log(kMostCancellation)) return 0;
  // The k-th moment is about k! / rho^k. What the highest leaves out acts as sites that fix.
  // Without dominance that halves with each degree, however weak selection is, but the sums
  // amplify it until they have all their terms.
  constexpr int kMostPowers = 120;
  constexpr int kSpare = 4;
  const double slowest = rates.additive ? 0.5 : HUGE_VAL;
  const double enough = std::exp(-depth);
  double rare = 1;       // R_k
  double fixed = 1;      // F_k
  double amplified = 1;  // C_k
  for (int k = 1; k <= kMostPowers && rare < kMostCancellation; ++k) {
    rare *= std::max(2 * (copies - k), 0.5 * k) / (rates.sampled + k);
    // Solving the truncated equations sums a continued fraction, which converges past the saddle.
    const double root = std::sqrt(1 + 2 * k / rates.saddle);
    const double fraction = rates.saddle > 0 ? (root - 1) / (root + 1) : 1;
    fixed *= std::min(std::max(k / rates.fixing, fraction), slowest);
    amplified = k < largest ? amplified * std::max(1.0, 2.0 * (largest - k) / k) : 1;
    if (std::max(rare, fixed * amplified) < enough) return k + kSpare;
  }
  return 0;
}

}  // namespace demefit::moments
