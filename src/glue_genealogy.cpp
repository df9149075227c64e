#include <algorithm>
#include <climits>
#include <cmath>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "core/genealogy/posterior.h"
#include "core/genealogy/simulate.h"
#include "core/genealogy/surface.h"
#include "core/genealogy/tempering.h"
#include "core/runtime/parallel.h"
#include "glue.h"

namespace {

using namespace demefit::genealogy;  // NOLINT(google-build-using-namespace)
using demefit::require;
using Rcpp::List;
using Rcpp::Named;

template <class T>
T field(const List& list, const char* name) {
  return Rcpp::as<T>(list[name]);
}

template <class T, std::size_t N>
std::array<T, N> fixed_field(const List& list, const char* name) {
  const auto values = field<std::vector<T>>(list, name);
  std::array<T, N> result{};
  for (std::size_t i = 0; i < N; ++i) result[i] = values.at(i);
  return result;
}

// Points are the columns of a matrix.
std::vector<Parameters> as_points(const Rcpp::NumericVector& matrix) {
  const auto usable = [](double x) { return std::isfinite(x) && x >= 0; };
  require(matrix.size() > 0 && matrix.size() % kParameters == 0 &&
          std::all_of(matrix.begin(), matrix.end(), usable));
  std::vector<Parameters> points(matrix.size() / kParameters);
  for (std::size_t k = 0; k < points.size(); ++k) {
    std::copy_n(matrix.begin() + k * kParameters, kParameters, points[k].begin());
  }
  return points;
}

template <std::size_t N>
Rcpp::NumericMatrix as_matrix(const std::vector<std::array<double, N>>& columns) {
  Rcpp::NumericMatrix matrix(static_cast<int>(N), static_cast<int>(columns.size()));
  auto* out = matrix.begin();
  for (const auto& column : columns) out = std::copy(column.begin(), column.end(), out);
  return matrix;
}

template <class T>
Rcpp::RawVector as_bytes(const std::vector<T>& values) {
  const auto* bytes = reinterpret_cast<const Rbyte*>(values.data());
  return {bytes, bytes + values.size() * sizeof(T)};
}

std::uint64_t seed_of(const List& task) {
  return static_cast<std::uint64_t>(field<double>(task, "seed"));
}

// Infinite-sites genealogies have none.
Characters characters_of(const List& genealogy) {
  if (!genealogy.containsElementNamed("characters")) return {};
  const auto list = field<List>(genealogy, "characters");
  const bool hky = field<std::string>(list, "model") == "H";
  return {hky ? MutationModel::kHky : MutationModel::kStepwise,
          field<std::vector<int>>(list, "states"), field<std::vector<int>>(list, "weights"),
          fixed_field<double, 4>(list, "frequencies"), field<std::vector<double>>(list, "shape")};
}

List as_list(const Characters& characters) {
  return List::create(Named("model") = characters.model == MutationModel::kHky ? "H" : "S",
                      Named("states") = characters.states, Named("weights") = characters.weights,
                      Named("frequencies") = characters.frequencies,
                      Named("shape") = characters.shape);
}

SavedGenealogy unchecked_genealogy(const List& list) {
  using Integers = std::vector<int>;
  using Doubles = std::vector<double>;
  return {field<Integers>(list, "parent"),
          field<Integers>(list, "haplotype"),
          field<Integers>(list, "population"),
          field<Integers>(list, "mutations"),
          field<Doubles>(list, "time"),
          field<Integers>(list, "migration_branch"),
          field<Doubles>(list, "migration_time"),
          field<double>(list, "split"),
          {field<double>(list, "inheritance"), field<double>(list, "mutation_rate")},
          characters_of(list)};
}

SavedGenealogy as_genealogy(const List& list) {
  SavedGenealogy saved = unchecked_genealogy(list);
  require(is_valid(saved));
  return saved;
}

List as_list(const SavedGenealogy& saved) {
  List list =
      List::create(Named("parent") = saved.parent, Named("haplotype") = saved.haplotype,
                   Named("population") = saved.population, Named("mutations") = saved.mutations,
                   Named("time") = saved.time, Named("migration_branch") = saved.migration_branch,
                   Named("migration_time") = saved.migration_time, Named("split") = saved.split,
                   Named("inheritance") = saved.scalars.inheritance,
                   Named("mutation_rate") = saved.scalars.mutation_rate);
  if (saved.characters.model != MutationModel::kInfiniteSites) {
    list.push_back(as_list(saved.characters), "characters");
  }
  return list;
}

ChainState as_chain(const List& list) {
  ChainState state{as_points(field<Rcpp::NumericVector>(list, "parameters"))[0], {}};
  for (const List saved : field<List>(list, "genealogies")) {
    state.genealogies.push_back(as_genealogy(saved));
  }
  return state;
}

List as_list(const ChainDraws& draws) {
  List genealogies(draws.state.genealogies.size());
  for (R_xlen_t i = 0; i < genealogies.size(); ++i) {
    genealogies[i] = as_list(draws.state.genealogies[i]);
  }
  const List state = List::create(Named("parameters") = draws.state.parameters,
                                  Named("genealogies") = genealogies);
  return List::create(Named("state") = state, Named("parameters") = as_matrix(draws.parameters),
                      Named("features") = as_matrix(draws.features),
                      Named("log_rates") = draws.log_rates);
}

std::vector<double> as_z(SEXP values, const Anchors& anchors) {
  auto z = Rcpp::as<std::vector<double>>(values);
  require(z.size() == anchors.points.size());
  return z;
}

List as_list(const TemperingResult& result) {
  const List state = List::create(Named("genealogy") = as_list(result.walker.genealogy),
                                  Named("z") = result.walker.z);
  return List::create(Named("state") = state, Named("moments") = result.moments,
                      Named("probed") = result.probed, Named("samples") = as_bytes(result.samples),
                      Named("log_rates") = as_bytes(result.log_rates));
}

Anchors as_anchors(const List& list) {
  Anchors anchors{as_points(field<Rcpp::NumericVector>(list, "points")),
                  field<std::vector<double>>(list, "weights")};
  const auto positive = [](double x) { return std::isfinite(x) && x > 0; };
  require(anchors.weights.size() == anchors.points.size() &&
          std::all_of(anchors.weights.begin(), anchors.weights.end(), positive));
  return anchors;
}

void check_settings(const TemperingSettings& settings) {
  const std::size_t count = settings.anchors.points.size();
  const auto is_anchor = [&](int k) { return static_cast<std::size_t>(k) < count; };
  require((settings.neighbours.empty() || settings.neighbours.size() == count) &&
          settings.batches >= 0 && settings.watched <= settings.probes.size());
  for (const std::vector<int>& near : settings.neighbours) {
    require(!near.empty() && std::all_of(near.begin(), near.end(), is_anchor));
  }
}

// Calls run(state, seed) for each task, on threads.
template <class Read, class Run>
List run_tasks(const List& tasks, const Read& read, const Run& run) {
  std::vector<decltype(read(tasks))> states;
  std::vector<std::uint64_t> seeds;
  for (const List task : tasks) {
    states.push_back(read(field<List>(task, "state")));
    seeds.push_back(seed_of(task));
  }
  std::vector<decltype(run(states[0], 0))> results(states.size());
  demefit::interruptibly([&] {
    demefit::parallel_for(states.size(),
                          [&](std::size_t i) { results[i] = run(states[i], seeds[i]); });
  });
  List lists(tasks.size());
  for (R_xlen_t i = 0; i < lists.size(); ++i) lists[i] = as_list(std::exchange(results[i], {}));
  return lists;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
bool cpp_is_genealogy(const Rcpp::List& genealogy) {
  try {
    return is_valid(unchecked_genealogy(genealogy));
  } catch (const std::exception&) {
    return false;  // A field is missing, or of the wrong type.
  }
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_run_chains(const Rcpp::List& tasks, const Rcpp::List& settings) {
  const ChainSettings chain{
      fixed_field<int, kParameters>(settings, "group"),
      fixed_field<double, kParameters>(settings, "upper"),
      field<bool>(settings, "vary"),
      {fixed_field<bool, 2>(settings, "tilted"), field<std::vector<double>>(settings, "edges"),
       field<std::vector<double>>(settings, "heights")},
      as_points(field<Rcpp::NumericVector>(settings, "archive")),
      field<int>(settings, "draws"),
      field<int>(settings, "thin")};
  const Tilt& tilt = chain.tilt;
  require(tilt.heights.empty() || tilt.heights.size() == tilt.edges.size() + 1);
  const auto read_chain = [&](const List& list) {
    ChainState state = as_chain(list);
    require(state.genealogies.size() > (chain.vary_rates ? 1U : 0U));
    return state;
  };
  return run_tasks(tasks, read_chain, [&](const ChainState& state, std::uint64_t seed) {
    return run_chain(state, chain, seed);
  });
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_temper(const Rcpp::List& tasks, const Rcpp::List& settings) {
  const auto probes = field<Rcpp::NumericVector>(settings, "probes");
  const TemperingSettings tempering{
      as_anchors(settings),
      field<std::vector<std::vector<int>>>(settings, "neighbours"),
      field<bool>(settings, "vary"),
      field<int>(settings, "stages"),
      field<int>(settings, "stage_steps"),
      field<int>(settings, "batches"),
      field<int>(settings, "batch_steps"),
      field<int>(settings, "thin"),
      probes.size() > 0 ? as_points(probes) : std::vector<Parameters>(),
      field<std::size_t>(settings, "watched")};
  check_settings(tempering);
  const auto read_walker = [&](const List& list) {
    const auto effort = field<double>(list, "effort");
    require(effort > 0 && effort < 1e6);
    return Walker{as_genealogy(field<List>(list, "genealogy")), as_z(list["z"], tempering.anchors),
                  effort};
  };
  return run_tasks(tasks, read_walker, [&](const Walker& walker, std::uint64_t seed) {
    return temper(walker, tempering, seed);
  });
}

// `rounds` has each round's anchors, their z by locus, and its number of samples at each locus.
// Returns each locus's `samples`, old and new, as one pool.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_pool_rounds(const Rcpp::List& old_samples, const Rcpp::List& new_samples,
                           const Rcpp::List& rounds) {
  require(old_samples.size() == new_samples.size() && rounds.size() > 0);
  std::vector<Anchors> anchors;
  for (const List round : rounds) anchors.push_back(as_anchors(round));
  List pools(new_samples.size());
  std::vector<Block*> blocks;
  std::vector<std::vector<Round>> by_locus(pools.size());
  for (R_xlen_t i = 0; i < pools.size(); ++i) {
    const Rcpp::RawVector before = old_samples[i];
    const Rcpp::RawVector after = new_samples[i];
    Rcpp::RawVector pool(Rcpp::no_init(before.size() + after.size()));
    std::copy(after.begin(), after.end(), std::copy(before.begin(), before.end(), pool.begin()));
    pools[i] = pool;
    blocks.push_back(reinterpret_cast<Block*>(pool.begin()));
    double bytes = 0;
    for (R_xlen_t r = 0; r < rounds.size(); ++r) {
      const List round = rounds[r];
      const auto z = field<List>(round, "z");
      const auto size = field<double>(round, "bytes");
      bytes += size;
      require(i < z.size() && size >= 0 && bytes <= static_cast<double>(pool.size()));
      by_locus[i].push_back(
          {&anchors[r], as_z(z[i], anchors[r]), static_cast<std::size_t>(size) / sizeof(Block)});
    }
    require(bytes >= sizeof(Block));
  }
  demefit::interruptibly([&] {
    demefit::parallel_for(blocks.size(),
                          [&](std::size_t i) { pool_rounds(by_locus[i], blocks[i]); });
  });
  return pools;
}

// `point` may be a matrix of them.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_evaluate_surface(const Rcpp::List& samples, const Rcpp::List& log_rates,
                                const Rcpp::NumericVector& point, bool vary, bool gradient,
                                double caution) {
  require(samples.size() == log_rates.size());
  std::vector<Pool> pools;
  for (R_xlen_t i = 0; i < samples.size(); ++i) {
    // A copy made to change the type would not outlive this loop.
    require(TYPEOF(samples[i]) == RAWSXP && TYPEOF(log_rates[i]) == RAWSXP);
    const Rcpp::RawVector blocks = samples[i];
    const Rcpp::RawVector lanes = log_rates[i];
    const std::size_t count = blocks.size() / sizeof(Block);
    require(count > 0 && lanes.size() / sizeof(Lanes) == count);
    pools.push_back({reinterpret_cast<const Block*>(blocks.begin()),
                     reinterpret_cast<const Lanes*>(lanes.begin()), count});
  }
  const std::vector<Parameters> parameters = as_points(point);
  const Surface result = demefit::interruptibly([&] {
    return evaluate_surface(pools, parameters, {vary, gradient, caution});
  });
  return List::create(Named("value") = result.log_likelihoods, Named("variance") = result.variances,
                      Named("locus_values") = result.locus_log_likelihoods,
                      Named("locus_variances") = result.locus_variances,
                      Named("gradient") = result.gradient);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_rate_constraint(const Rcpp::NumericVector& mean,
                                        const Rcpp::NumericVector& variance) {
  require(mean.size() == variance.size());
  Rcpp::NumericVector result(mean.size());
  std::transform(mean.begin(), mean.end(), variance.begin(), result.begin(), rate_constraint);
  return result;
}

// Returns a 0/1 matrix of gene copies by sites for each task.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_simulate_loci(const Rcpp::List& tasks, const Rcpp::NumericVector& point) {
  const Parameters parameters = as_points(point).at(0);
  List loci(tasks.size());
  for (R_xlen_t i = 0; i < tasks.size(); ++i) {
    const List task = tasks[i];
    const auto sizes = fixed_field<int, 2>(task, "sample_sizes");
    require(sizes[0] >= 0 && sizes[1] >= 0 && sizes[0] <= INT_MAX - sizes[1]);
    const Rates rates(parameters,
                      {field<double>(task, "inheritance"), field<double>(task, "mutation_rate")});
    Random random(seed_of(task));
    const auto dated = field<bool>(task, "dated");
    const auto sites =
        demefit::interruptibly([&] { return simulate_locus(sizes, rates, dated, random); });
    Rcpp::IntegerMatrix alleles(sizes[0] + sizes[1], static_cast<int>(sites.size()));
    auto* out = alleles.begin();
    for (const auto& site : sites) out = std::copy(site.begin(), site.end(), out);
    loci[i] = alleles;
  }
  return loci;
}
