#include "core/genealogy/tempering.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "core/runtime/interrupt.h"

namespace demefit::genealogy {
namespace {

// The powers 0, 1 and 2 of the log mutation rate.
constexpr std::size_t kPowers = 3;
// The most that a starting genealogy is stretched to meet an anchor.
constexpr double kMostStretch = 100;

// Weighs genealogies at the probes, as many at a time as fit in the cache.
class Probes {
 public:
  explicit Probes(const std::vector<Parameters>& points)
      : etas_(points.size()), sums_(kPowers * points.size()) {
    std::transform(points.begin(), points.end(), etas_.begin(), coefficients);
  }

  void add(const Features& features, double log_mixture, double log_rate) {
    if (etas_.empty()) return;
    const std::size_t lane = waiting_ % kInBlock;
    Block& block = blocks_[waiting_ / kInBlock];
    if (lane == 0) block.offset.fill(kEmptyLane);
    block.set(lane, features);
    block.offset[lane] = static_cast<float>(-log_mixture);
    log_rates_[waiting_ / kInBlock][lane] = static_cast<float>(log_rate);
    ++added_;
    if (++waiting_ == kBlocks * kInBlock) weigh();
  }

  // The moments since the last call, by probe and then power.
  std::vector<double> take_moments() {
    if (waiting_ > 0) weigh();
    std::vector<double> moments = std::exchange(sums_, std::vector<double>(sums_.size()));
    for (double& moment : moments) moment /= static_cast<double>(added_);
    added_ = 0;
    return moments;
  }

 private:
  static constexpr std::size_t kBlocks = 32;

  void weigh() {
    const std::size_t blocks = (std::exchange(waiting_, 0) + kInBlock - 1) / kInBlock;
    const std::size_t count = etas_.size();
    for (std::size_t k = 0; k < count; ++k) {
      const double sum = std::exp(weights_.weigh(blocks_.data(), blocks, etas_[k]));
      const Moments rate = weights_.moments(log_rates_.data());
      sums_[k] += sum;
      sums_[count + k] += sum * rate.mean;
      sums_[2 * count + k] += sum * (rate.variance + rate.mean * rate.mean);
    }
  }

  alignas(sizeof(Lanes)) std::array<Block, kBlocks> blocks_{};
  std::array<Lanes, kBlocks> log_rates_{};
  std::vector<Features> etas_;
  std::vector<double> sums_;
  Weights weights_;
  std::size_t waiting_ = 0, added_ = 0;
};

class Tempering {
 public:
  Tempering(const Walker& walker, const TemperingSettings& settings, std::uint64_t seed)
      : settings_(settings),
        anchors_(settings.anchors),
        random_(seed),
        genealogy_(walker.genealogy),
        z_(walker.z),
        mixture_(anchors_, z_),
        cumulative_weights_(z_.size()) {
    std::partial_sum(anchors_.weights.begin(), anchors_.weights.end(), cumulative_weights_.begin());
    genealogy_.place_mutations(random_);
    const auto far = [&](const Parameters& point) {
      return point[kSplitTime] > kMostStretch * walker.genealogy.split;
    };
    if (std::all_of(anchors_.points.begin(), anchors_.points.end(), far)) relabel_start();
    draw_anchor(genealogy_.tally());
  }

  // Moves each z by the log of how much too often its anchor was visited, damped by `caution`.
  void adapt(double caution) {
    const std::vector<double> moments = run(settings_.stage_steps, nullptr, nullptr);
    for (std::size_t k = 0; k < z_.size(); ++k) {
      z_[k] += std::log((moments[k] / anchors_.weights[k] + caution) / (1 + caution));
    }
    mixture_ = Mixture(anchors_, z_);
  }

  // Returns the moments by anchor and then power.
  std::vector<double> run(std::int64_t steps, Probes* probes, TemperingResult* keep) {
    const std::size_t count = z_.size();
    std::vector<double> moments(kPowers * count);
    for (std::int64_t i = 0; i < steps; ++i) {
      if (i % 16 == 0) check_interrupt();
      step();
      const double log_rate = std::log(genealogy_.scalars().mutation_rate);
      for (std::size_t k = 0; k < count; ++k) {
        const double share = mixture_.share(k);
        moments[k] += share;
        if (!settings_.vary_rate) continue;
        moments[count + k] += share * log_rate;
        moments[2 * count + k] += share * log_rate * log_rate;
      }
      if (keep != nullptr && i % settings_.thin == 0) store(log_rate, *keep);
      // Successive genealogies are much alike, and there may be thousands of probes.
      if (probes != nullptr && i % 2 == 0) probes->add(features_, log_mixture_, log_rate);
    }
    for (double& moment : moments) moment /= static_cast<double>(std::max<std::int64_t>(steps, 1));
    return moments;
  }

  Walker finish() {
    genealogy_.forget_mutations();
    return {genealogy_.save(), z_};
  }

  [[nodiscard]] std::size_t full_blocks() const { return stored_ / kInBlock; }

 private:
  // Stretched to a far older split, a tree would fill with migrations that keep it from shrinking.
  // So it keeps its times, and gets the migrations of the first anchor that allows it.
  void relabel_start() {
    genealogy_.forget_mutations();
    const double rate = genealogy_.scalars().mutation_rate;
    for (const Parameters& point : anchors_.points) {
      if (std::isinf(genealogy_.propose_relabel(point, rate, 0, random_))) continue;
      genealogy_.accept_relabel();
      break;
    }
    genealogy_.place_mutations(random_);
  }

  void step() {
    genealogy_.move_tree(anchors_.points[anchor_], random_);
    genealogy_.forget_mutations();
    weight_ = genealogy_.relabel_weight(anchors_.points[anchor_], 0);
    jump_anywhere();
    jump_anywhere();
    if (settings_.neighbours.empty()) {
      jump_anywhere();
    } else {
      jump_nearby();
    }
    genealogy_.redraw_mutations(anchors_.points[anchor_], random_);
    genealogy_.place_mutations(random_);
    Tally tally = genealogy_.tally();
    if (settings_.vary_rate) walk_rate(tally);
    draw_anchor(tally);
  }

  void jump_anywhere() {
    const auto found = std::lower_bound(cumulative_weights_.begin(), cumulative_weights_.end(),
                                        random_.uniform() * cumulative_weights_.back());
    jump(found - cumulative_weights_.begin(), 0, 0);
  }

  void jump_nearby() {
    const std::vector<int>& near = settings_.neighbours[anchor_];
    const std::size_t target = near[random_.index(near.size())];
    const double choices =
        static_cast<double>(near.size()) / static_cast<double>(settings_.neighbours[target].size());
    const double rate_step =
        settings_.vary_rate ? random_.normal() / std::sqrt(genealogy_.mutations() + 4) : 0;
    jump(target, std::log(choices * anchors_.weights[target] / anchors_.weights[anchor_]),
         rate_step);
  }

  // The tree stays as it is in units of mutations, so a new rate meets only its prior.
  void jump(std::size_t target, double log_odds, double rate_step) {
    double rate = genealogy_.scalars().mutation_rate;
    if (rate_step != 0) {
      log_odds += rate_step_log_ratio(0, 0, std::log(rate), rate_step);
      rate *= std::exp(rate_step);
    }
    const double weight = genealogy_.propose_relabel(anchors_.points[target], rate, 0, random_);
    if (!random_.accept(log_odds + weight - z_[target] - (weight_ - z_[anchor_]))) return;
    genealogy_.accept_relabel();
    anchor_ = target;
    weight_ = weight;
  }

  void walk_rate(Tally& tally) {
    const int mutations = genealogy_.mutations();
    const double step = 2 * random_.normal() / std::sqrt(mutations + 1 / kLogRateVariance);
    const double log_rate = std::log(genealogy_.scalars().mutation_rate);
    if (!random_.accept(rate_step_log_ratio(mutations, tally.length(), log_rate, step))) return;
    const double factor = std::exp(step);
    genealogy_.stretch(factor, factor, tally);
  }

  void draw_anchor(const Tally& tally) {
    features_ = genealogy_.features(tally);
    log_mixture_ = mixture_.evaluate(features_);
    // Rounding may leave the shares short of 1, and an impossible anchor has a tiny share.
    constexpr float kPossible = 1e-12F;
    double left = random_.uniform();
    for (std::size_t k = 0; k < z_.size() && left > 0; ++k) {
      const float share = mixture_.share(k);
      left -= share;
      anchor_ = share > kPossible ? k : anchor_;
    }
    genealogy_.warp(anchors_.points[anchor_]);
  }

  void store(double log_rate, TemperingResult& result) {
    const std::size_t lane = stored_++ % kInBlock;
    if (lane == 0) {
      result.samples.emplace_back();
      result.log_rates.emplace_back();
    }
    result.samples.back().set(lane, features_);
    result.log_rates.back()[lane] = static_cast<float>(log_rate);
  }

  const TemperingSettings& settings_;
  const Anchors& anchors_;
  Random random_;
  Genealogy genealogy_;
  std::vector<double> z_;
  Mixture mixture_;
  std::vector<double> cumulative_weights_;
  std::size_t anchor_ = 0, stored_ = 0;
  double weight_ = 0, log_mixture_ = 0;
  Features features_{};
};

}  // namespace

TemperingResult temper(const Walker& start, const TemperingSettings& settings, std::uint64_t seed) {
  Tempering tempering(start, settings, seed);
  for (int stage = 1; stage <= settings.stages; ++stage) {
    tempering.adapt(std::exp2(stage - settings.stages));
  }
  TemperingResult result;
  Probes probes(settings.probes);
  result.probed.resize(kPowers * settings.probes.size());
  const auto steps = static_cast<std::int64_t>(std::ceil(start.effort * settings.batch_steps));
  for (int batch = 0; batch < settings.batches; ++batch) {
    const auto anchored = tempering.run(steps, &probes, settings.thin > 0 ? &result : nullptr);
    const auto probed = probes.take_moments();
    const auto out = std::back_inserter(result.moments);
    for (std::size_t power = 0; power < kPowers; ++power) {
      std::copy_n(anchored.data() + power * start.z.size(), start.z.size(), out);
      std::copy_n(probed.data() + power * settings.probes.size(), settings.watched, out);
    }
    for (std::size_t i = 0; i < probed.size(); ++i) result.probed[i] += probed[i];
  }
  result.samples.resize(tempering.full_blocks());
  result.log_rates.resize(tempering.full_blocks());
  result.walker = tempering.finish();
  return result;
}

}  // namespace demefit::genealogy
