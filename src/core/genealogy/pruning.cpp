#include "core/genealogy/pruning.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "core/genealogy/mutation.h"
#include "core/runtime/interrupt.h"

namespace demefit::genealogy {
namespace {

using Eigen::Index;

// Each is an event to store.
constexpr double kMostEventsOnBranch = 1e6;

// The logarithm of a product of powers of chances, most of which are first powers.
class LogProduct {
 public:
  void multiply(double chance, int power) {
    if (power > 1) {
      log_ += power * std::log(chance);
    } else if ((product_ *= chance) < 1e-100) {
      log_ += std::log(product_);
      product_ = 1;
    }
  }
  [[nodiscard]] double value() const { return log_ + std::log(product_); }

 private:
  double product_ = 1, log_ = 0;
};

// A binomial draw, by the geometric gaps between successes, which are rare.
int draw_successes(int trials, double chance, Random& random) {
  for (int successes = 0;; ++successes) {
    const double u = random.uniform();
    if (u >= trials * chance) return successes;
    const double gap = trials == 1 || chance >= 1 ? 0 : std::log1p(-u) / std::log1p(-chance);
    if (gap >= trials) return successes;
    trials -= static_cast<int>(gap) + 1;
  }
}

template <class Model>
class PruningUnder final : public Pruning {
 public:
  explicit PruningUnder(const Characters& characters)
      : characters_(characters),
        model_(characters),
        patterns_(static_cast<Index>(characters.weights.size())),
        tips_(characters.states.size() / patterns_),
        from_below_(Message::Zero(model_.stationary().size(), patterns_)),
        from_above_(from_below_),
        below_(2 * tips_ - 1, from_below_),
        top_(below_),
        above_(below_),
        knows_above_(below_.size()),
        sites_(below_.size()),
        reached_(model_.stationary()),
        next_(reached_) {
    for (std::size_t i = 0; i < characters.states.size(); ++i) {
      below_[i % tips_](characters.states[i], static_cast<Index>(i / tips_)) = 1;
    }
  }

  [[nodiscard]] const Characters& characters() const override { return characters_; }
  [[nodiscard]] double events_per_mutation() const override { return model_.events_per_mutation(); }

  double log_likelihood(const Nodes& nodes, Id root) override {
    LogProduct chance;
    prune(nodes, root, &chance);
    for (Index p = 0; p < patterns_; ++p) {
      chance.multiply((model_.stationary() * below_[root].col(p)).sum(), characters_.weights[p]);
    }
    return chance.value();
  }

  void start(const Nodes& nodes, Id root, Random& random) override {
    if (nodes[root].time > kMostEventsOnBranch) {
      throw std::runtime_error("A lineage has over a million mutations. Lower theta and t.");
    }
    // The shape hardly bears on the history, and one microsatellite has all of its locus's rate.
    const bool matters = characters_.model == MutationModel::kHky || patterns_ > 1;
    if (!(matters && random.uniform() < 0.25 && move_shape(nodes, root, random))) {
      prune(nodes, root, nullptr);
    }
  }

  void update(const Nodes& nodes, Id branch) override {
    for (; nodes[branch].parent != kNoNode; branch = nodes[branch].parent) {
      model_.propagate(branch_length(nodes, branch), below_[branch], top_[branch]);
      join(nodes, nodes[branch].parent, nullptr);
    }
  }

  // Each weight is the chance of the loose tips' data given all the others', so scales cancel.
  Id draw_partner(const Nodes& nodes, Id loose, double time, const std::vector<Id>& branches,
                  Random& random) override {
    check_interrupt();
    std::fill(knows_above_.begin(), knows_above_.end(), false);
    Eigen::ArrayXd logs(branches.size());
    for (Index i = 0; i < logs.size(); ++i) {
      const Node& node = nodes[branches[i]];
      model_.propagate(nodes[node.parent].time - time, above(nodes, branches[i]), from_above_);
      model_.propagate(time - node.time, below_[branches[i]], from_below_);
      LogProduct chance;
      for (Index p = 0; p < patterns_; ++p) {
        next_ = model_.stationary() * from_above_.col(p) * from_below_.col(p);
        chance.multiply((next_ * top_[loose].col(p)).sum() / next_.sum(), characters_.weights[p]);
      }
      logs[i] = chance.value();
    }
    logs = (logs - logs.maxCoeff()).exp();
    return branches[random.pick(logs, logs.sum())];
  }

  void draw_mutations(Nodes& nodes, Id root, Random& random) override {
    sites_[root].clear();
    for (Index p = 0; p < patterns_; ++p) {
      next_ = model_.stationary() * below_[root].col(p);
      Index likeliest = 0;
      const double most = next_.maxCoeff(&likeliest);
      next_[likeliest] = 0;
      const int count = characters_.weights[p];
      const double rest = next_.sum();
      const int others = draw_successes(count, rest / (most + rest), random);
      if (others < count) sites_[root].push_back({p, likeliest, count - others});
      for (int i = 0; i < others; ++i) sites_[root].push_back({p, random.pick(next_, rest), 1});
    }
    nodes[root].mutations = 0;
    descend(nodes, root, random);
  }

 private:
  using Message = typename Model::Message;

  // Some sites of one pattern that have the same state at a node.
  struct Sites {
    Index pattern, state;
    int count;
  };

  void normalize(Message& message, LogProduct* scale) const {
    for (Index p = 0; p < patterns_; ++p) {
      const double sum = message.col(p).sum();
      message.col(p) *= 1 / sum;
      if (scale != nullptr) scale->multiply(sum, characters_.weights[p]);
    }
  }

  void join(const Nodes& nodes, Id id, LogProduct* scale) {
    below_[id] = top_[nodes[id].children[0]] * top_[nodes[id].children[1]];
    normalize(below_[id], scale);
  }

  void prune(const Nodes& nodes, Id id, LogProduct* scale) {  // NOLINT(misc-no-recursion)
    if (id < tips_) return;
    for (const Id child : nodes[id].children) {
      prune(nodes, child, scale);
      model_.propagate(branch_length(nodes, child), below_[child], top_[child]);
    }
    join(nodes, id, scale);
  }

  double log_posterior(const Nodes& nodes, Id root, const std::vector<double>& shape) {
    model_.set_shape(shape);
    return log_likelihood(nodes, root) + Model::log_prior(shape);
  }

  // Returns whether the shape moved, which leaves the tree pruned.
  bool move_shape(const Nodes& nodes, Id root, Random& random) {
    std::vector<double> shape = characters_.shape;
    shape[random.index(shape.size())] += 2 * std::exp(-2 * random.uniform()) * random.normal();
    if (std::isinf(Model::log_prior(shape))) return false;
    const double before = log_posterior(nodes, root, characters_.shape);
    const bool accepted = random.accept(log_posterior(nodes, root, shape) - before);
    if (accepted) characters_.shape = shape;
    model_.set_shape(characters_.shape);
    return accepted;
  }

  const Message& above(const Nodes& nodes, Id branch) {  // NOLINT(misc-no-recursion)
    Message& message = above_[branch];
    if (knows_above_[branch]) return message;
    const Id parent = nodes[branch].parent;
    if (nodes[parent].parent == kNoNode) {
      message.setOnes();
    } else {
      model_.propagate(branch_length(nodes, parent), above(nodes, parent), message);
    }
    message *= top_[sibling(nodes, branch)];
    normalize(message, nullptr);
    knows_above_[branch] = true;
    return message;
  }

  void descend(Nodes& nodes, Id id, Random& random) {  // NOLINT(misc-no-recursion)
    if (id < tips_) return;
    for (const Id child : nodes[id].children) {
      nodes[child].mutations = draw_branch(sites_[id], child, branch_length(nodes, child), random);
      descend(nodes, child, random);
    }
  }

  // Sets the states at the lower end of a branch, and returns its events. Most sites have none.
  int draw_branch(const std::vector<Sites>& upper, Id branch, double length, Random& random) {
    sites_[branch].clear();
    int events = 0;
    double mean = 0;
    double none = 1;
    for (Sites sites : upper) {
      if (const double own = length * model_.site_rate(sites.pattern); own != mean) {
        mean = own;
        none = std::exp(-mean);
      }
      const double all = top_[branch](sites.state, sites.pattern);
      const double some = all - none * below_[branch](sites.state, sites.pattern);
      for (int hit = draw_successes(sites.count, some / all, random); hit > 0; --hit) {
        events += draw_events(sites, branch, mean, some * random.uniform());
        const Index state = random.pick(next_, next_.sum());
        if (state == sites.state) continue;
        sites_[branch].push_back({sites.pattern, state, 1});
        --sites.count;
      }
      if (sites.count > 0) sites_[branch].push_back(sites);
    }
    return events;
  }

  // Finds by inversion the events at a site that has some, and leaves in next_ the weights of its
  // state after them. Rounding may leave the sum short of `quantile`, hence the limit.
  int draw_events(const Sites& sites, Id branch, double mean, double quantile) {
    const double most = mean + 10 * std::sqrt(mean) + 12;
    reached_.setZero();
    reached_[sites.state] = 1;
    double log_poisson = -mean;
    for (int events = 1;; ++events) {
      model_.step(reached_, next_);
      reached_ = next_;
      next_ *= below_[branch].col(sites.pattern);
      log_poisson += std::log(mean / events);
      const double chance = next_.sum();
      quantile -= std::exp(log_poisson) * chance;
      if (chance > 0 && (quantile <= 0 || events > most)) return events;
    }
  }

  Characters characters_;
  Model model_;
  Index patterns_;
  std::size_t tips_;
  Message from_below_, from_above_;
  // By branch: the chance of the data below it, given the state at its lower end and at its top,
  // and that of all other data given the state at its top. Each is scaled, but top_ as below_ is.
  std::vector<Message> below_, top_, above_;
  std::vector<bool> knows_above_;
  std::vector<std::vector<Sites>> sites_;
  typename Model::Column reached_, next_;
};

}  // namespace

std::unique_ptr<Pruning> make_pruning(const Characters& characters) {
  if (characters.model == MutationModel::kInfiniteSites) return nullptr;
  if (characters.model == MutationModel::kHky) {
    return std::make_unique<PruningUnder<Hky>>(characters);
  }
  return std::make_unique<PruningUnder<Stepwise>>(characters);
}

}  // namespace demefit::genealogy
