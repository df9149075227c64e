#include "core/genealogy/posterior.h"

#include <algorithm>
#include <cmath>

#include "core/runtime/interrupt.h"

namespace demefit::genealogy {
namespace {

// Relabelling more loci than this from the tips up, all at once, is seldom accepted.
constexpr std::size_t kMostLociToJump = 4;
// How many times a step tries each move that relabels all loci.
constexpr int kRelabels = 3;
// The best scale of a random walk in one dimension, in standard deviations.
constexpr double kStride = 2.4;

class Chain {
 public:
  Chain(const ChainState& state, const ChainSettings& settings, std::uint64_t seed)
      : settings_(settings),
        random_(seed),
        parameters_(state.parameters),
        loci_(state.genealogies.begin(), state.genealogies.end()),
        tallies_(loci_.size()) {
    for (std::size_t p = 0; p < kParameters; ++p) {
      const int group = settings.group[p];
      const auto same_group = [&](std::size_t earlier) { return settings.group[earlier] == group; };
      if (group >= 0 && std::none_of(free_.begin(), free_.end(), same_group)) free_.push_back(p);
    }
    for (Genealogy& locus : loci_) locus.place_mutations(random_);
  }

  void step() {
    for (Genealogy& locus : loci_) {
      locus.move_tree(parameters_, random_);
      locus.forget_mutations();
    }
    for (int i = 1; i < kRelabels; ++i) move_split();
    if (loci_.size() <= kMostLociToJump) {
      redraw_split();
      for (int i = 0; i < kRelabels; ++i) jump();
    } else {
      move_split();
      relabel_each();
    }
    for (std::size_t i = 0; i < loci_.size(); ++i) {
      loci_[i].redraw_mutations(parameters_, random_);
      loci_[i].place_mutations(random_);
      tallies_[i] = loci_[i].tally();
    }
    rescale();
    for (std::size_t i = 0; settings_.vary_rates && i < loci_.size(); ++i) {
      trade_rates(i, (i + 1 + random_.index(loci_.size() - 1)) % loci_.size());
    }
    sum_features();
    for (const std::size_t p : free_) walk(p);
    for (Genealogy& locus : loci_) locus.warp(parameters_);
  }

  void record(ChainDraws& draws) const {
    draws.parameters.push_back(parameters_);
    draws.features.push_back(features_);
    for (std::size_t i = 0; i < loci_.size(); ++i) {
      draws.log_rates[i] += std::log(loci_[i].scalars().mutation_rate) / settings_.draws;
    }
  }

  ChainState finish() {
    ChainState state{parameters_, {}};
    for (Genealogy& locus : loci_) {
      locus.forget_mutations();
      state.genealogies.push_back(locus.save());
    }
    return state;
  }

 private:
  enum Move : unsigned char { kWindow, kJump };

  void set(Parameters& parameters, std::size_t parameter, double value) const {
    for (std::size_t p = 0; p < kParameters; ++p) {
      if (settings_.group[p] == settings_.group[parameter]) parameters[p] = value;
    }
  }

  [[nodiscard]] double log_prior(const Parameters& parameters) const {
    for (const std::size_t p : free_) {
      if (!(parameters[p] > 0 && parameters[p] <= settings_.upper[p])) return -HUGE_VAL;
    }
    const Tilt& tilt = settings_.tilt;
    if (tilt.heights.empty()) return 0;
    const double sum =
        (tilt.rates[0] ? parameters[kM12] : 0) + (tilt.rates[1] ? parameters[kM21] : 0);
    return tilt
        .heights[std::upper_bound(tilt.edges.begin(), tilt.edges.end(), sum) - tilt.edges.begin()];
  }

  // Proposes other parameters, and relabels every locus to match.
  void relabel_all(Move move, const Parameters& proposed, double jacobian) {
    double log_ratio = log_prior(proposed) - log_prior(parameters_);
    if (std::isinf(log_ratio)) return;
    log_ratio += std::log(jacobian);
    const double floor =
        move == kJump ? 0 : std::min(proposed[kSplitTime], parameters_[kSplitTime]);
    for (Genealogy& locus : loci_) {
      log_ratio += locus.propose_relabel(proposed, locus.scalars().mutation_rate, floor, random_);
      if (std::isinf(log_ratio)) break;
      log_ratio -= locus.relabel_weight(parameters_, floor);
    }
    if (!random_.accept(log_ratio)) return;
    parameters_ = proposed;
    for (Genealogy& locus : loci_) locus.accept_relabel();
  }

  // Adds a difference of two archived draws to the square roots of the chosen parameters.
  template <class Choose>
  void shift(Move move, const Choose& choose) {
    const Parameters& plus = settings_.archive[random_.index(settings_.archive.size())];
    const Parameters& minus = settings_.archive[random_.index(settings_.archive.size())];
    // Sizes are spread over many scales, so none needs tuning.
    const double size = 1.3 * std::exp(-random_.uniform() * (move == kJump ? 1.5 : 3));
    Parameters proposed = parameters_;
    double jacobian = 1;
    for (const std::size_t p : free_) {
      if (!choose(p)) continue;
      const double root = std::sqrt(parameters_[p]);
      const double new_root = root + size * (std::sqrt(plus[p]) - std::sqrt(minus[p]));
      set(proposed, p, new_root * std::abs(new_root));
      jacobian *= new_root / root;
    }
    relabel_all(move, proposed, jacobian);
  }

  void move_split() {
    const bool with_ancestor = random_.uniform() < 0.5;
    shift(kWindow,
          [&](std::size_t p) { return p == kSplitTime || (with_ancestor && p == kThetaA); });
  }

  void jump() {
    shift(kJump, [&](std::size_t p) { return random_.uniform() < (p <= kTheta2 ? 0.25 : 0.75); });
  }

  // A few loci often leave t free over most of its prior.
  void redraw_split() {
    Parameters proposed = parameters_;
    proposed[kSplitTime] = settings_.upper[kSplitTime] * random_.uniform();
    relabel_all(kWindow, proposed, 1);
  }

  void relabel_each() {
    for (Genealogy& locus : loci_) {
      if (random_.uniform() < 0.5) continue;
      const double weight =
          locus.propose_relabel(parameters_, locus.scalars().mutation_rate, 0, random_);
      if (random_.accept(weight - locus.relabel_weight(parameters_, 0))) locus.accept_relabel();
    }
  }

  void sum_features() {
    features_.fill(0);
    for (std::size_t i = 0; i < loci_.size(); ++i) {
      const Features x = loci_[i].features(tallies_[i]);
      for (std::size_t j = 0; j < kFeatures; ++j) features_[j] += x[j];
    }
  }

  // Random-walk steps in the logarithm of one parameter, given the genealogies.
  void walk(std::size_t parameter) {
    double events = 1;
    for (std::size_t p = 0; p < kParameters; ++p) {
      if (settings_.group[p] == settings_.group[parameter]) events += events_behind(features_, p);
    }
    double current = log_density(features_, parameters_) + log_prior(parameters_);
    for (int i = 0; i < 3; ++i) {
      const double step = kStride * random_.normal() / std::sqrt(events);
      Parameters proposed = parameters_;
      set(proposed, parameter, parameters_[parameter] * std::exp(step));
      const double value = log_density(features_, proposed) + log_prior(proposed);
      if (!random_.accept(value - current + step)) continue;
      parameters_ = proposed;
      current = value;
    }
  }

  // Stretches all genealogies along with the parameters, which only the mutations notice.
  void rescale() {
    double mutations = 0;
    double length = 0;
    for (std::size_t i = 0; i < loci_.size(); ++i) {
      length += tallies_[i].length();
      mutations += loci_[i].mutations();
    }
    const double step = kStride * random_.normal() / std::sqrt(mutations + 1);
    const double factor = std::exp(step);
    Parameters proposed = parameters_;
    double log_ratio = mutations * step - (factor - 1) * length;
    for (const std::size_t p : free_) {
      const bool rate = p == kM12 || p == kM21;
      set(proposed, p, rate ? parameters_[p] / factor : parameters_[p] * factor);
      log_ratio += rate ? -step : step;
    }
    if (!random_.accept(log_ratio + log_prior(proposed) - log_prior(parameters_))) return;
    parameters_ = proposed;
    for (std::size_t i = 0; i < loci_.size(); ++i) loci_[i].stretch(factor, 1, tallies_[i]);
  }

  // Raises one locus's mutation rate and lowers another's.
  void trade_rates(std::size_t first, std::size_t second) {
    const double mutations = loci_[first].mutations() + loci_[second].mutations();
    const double step = kStride * random_.normal() / std::sqrt(mutations + 2 / kLogRateVariance);
    const std::array<std::pair<std::size_t, double>, 2> changes{{{first, step}, {second, -step}}};
    double log_ratio = 0;
    for (const auto& [i, change] : changes) {
      log_ratio += rate_step_log_ratio(loci_[i].mutations(), tallies_[i].length(),
                                       std::log(loci_[i].scalars().mutation_rate), change);
    }
    if (!random_.accept(log_ratio)) return;
    for (const auto& [i, change] : changes) {
      const double factor = std::exp(change);
      loci_[i].stretch(factor, factor, tallies_[i]);
    }
  }

  const ChainSettings& settings_;
  Random random_;
  Parameters parameters_;
  std::vector<Genealogy> loci_;
  // The first parameter of each group.
  std::vector<std::size_t> free_;
  std::vector<Tally> tallies_;
  Features features_{};
};

}  // namespace

ChainDraws run_chain(const ChainState& start, const ChainSettings& settings, std::uint64_t seed) {
  Chain chain(start, settings, seed);
  ChainDraws draws;
  draws.log_rates.resize(start.genealogies.size());
  for (int draw = 0; draw < settings.draws; ++draw) {
    for (int i = 0; i < settings.thin; ++i) {
      check_interrupt();
      chain.step();
    }
    chain.record(draws);
  }
  draws.state = chain.finish();
  return draws;
}

}  // namespace demefit::genealogy
