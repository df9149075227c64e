#include "glue_history.h"

#include <algorithm>
#include <cmath>

#include "core/history/backward.h"
#include "core/history/history.h"
#include "core/history/timeline.h"

namespace demefit {
namespace {

[[noreturn]] void damaged(const char* field) {
  Rcpp::stop("The model is damaged: a field `%s` is missing or has been changed.", field);
}

SEXP with_type(SEXP x, int type, const char* name) {
  if (TYPEOF(x) != type) damaged(name);
  return x;
}

// R keeps one copy of each ASCII string, so a word is known by its address.
class Word {
 public:
  Word(const char* text)  // NOLINT(google-explicit-constructor)
      : string_(PRINTNAME(Rf_install(text))) {}
  bool operator==(SEXP string) const { return string == string_; }
  const char* text() const { return CHAR(string_); }

 private:
  SEXP string_;
};

// In the order of EventKind and of Shape.
const Word kKinds[] = {"size", "migration", "branch", "pulse", "sample", "end"};
const Word kShapes[] = {"constant", "exponential", "linear"};
// The fields of an event.
const Word kKind = "kind", kTime = "time", kPopulation = "population", kUntil = "until",
           kFrom = "from", kTo = "to", kShape = "shape", kRate = "rate", kSources = "sources",
           kProportions = "proportions";
// The same for a history that runs backward, with kinds in the order of BackwardKind and of Resize.
enum class BackwardKind { kDeme, kMatrix, kHistorical };
const Word kBackwardKinds[] = {"deme", "matrix", "historical"};
const Word kResizes[] = {"factor", "absolute", "bottleneck"};
const Word kSize = "size", kGrowth = "growth", kRates = "rates", kShare = "share",
           kResize = "resize", kMatrix = "matrix", kNoMigration = "nomig";
// Those of a model, and those that a solver adds.
const Word kEvents = "events", kDefinitions = "definitions", kAllPopulations = "all_populations";
const Word kPopulations = "populations", kTimes = "times", kGamma = "gamma", kDominance = "h";
const Word kFactors = "factors";

template <class Enum, std::size_t Count>
Enum read_choice(SEXP string, const Word (&choices)[Count], const Word& field) {
  const Word* found = std::find(choices, choices + Count, string);
  if (found == choices + Count) damaged(field.text());
  return static_cast<Enum>(found - choices);
}

// A named list.
class Record {
 public:
  Record(SEXP list, const char* name)
      : list_(with_type(list, VECSXP, name)),
        names_(STRING_PTR_RO(with_type(Rf_getAttrib(list, R_NamesSymbol), STRSXP, name))),
        end_(names_ + XLENGTH(list)) {}

  SEXP operator[](const Word& name) const {
    const SEXP* found = std::find_if(names_, end_, [&](SEXP each) { return name == each; });
    if (found == end_) damaged(name.text());
    return VECTOR_ELT(list_, found - names_);
  }

  // A vector of this type, and of this length if one is given.
  SEXP vector(const Word& name, int type, R_xlen_t length = -1) const {
    SEXP field = (*this)[name];
    if (TYPEOF(field) != type || (length >= 0 && XLENGTH(field) != length)) damaged(name.text());
    return field;
  }

  SEXP string(const Word& name) const { return STRING_ELT(vector(name, STRSXP, 1), 0); }

 private:
  SEXP list_;
  const SEXP* names_;
  const SEXP* end_;
};

bool is_number(SEXP expression) {
  return TYPEOF(expression) == REALSXP && XLENGTH(expression) == 1;
}

class Reader {
 public:
  explicit Reader(SEXP model)
      : model_(model, "model"),
        names_(model_.vector(kAllPopulations, STRSXP)),
        stated_{{}, Expressions(model_.vector(kDefinitions, VECSXP))} {
    for (R_xlen_t i = 0; i < Rf_xlength(names_); ++i) {
      stated_.program.populations.emplace_back(Rf_translateChar(STRING_ELT(names_, i)));
    }
    SEXP events = model_.vector(kEvents, VECSXP);
    const auto record = [&](R_xlen_t i) { return Record(VECTOR_ELT(events, i), "events"); };
    const R_xlen_t count = Rf_xlength(events);
    if (count > 0 && kBackwardKinds[0] == record(0).string(kKind)) {
      for (R_xlen_t i = 0; i < count; ++i) read_backward(record(i));
      if (stated_.program.backward.demes.size() != stated_.program.populations.size()) {
        damaged("events");
      }
      return;
    }
    stated_.program.events.reserve(count);
    for (R_xlen_t i = 0; i < count; ++i) stated_.program.events.push_back(read_event(record(i)));
  }

  void read_samples() {
    SEXP populations = model_.vector(kPopulations, STRSXP);
    const R_xlen_t count = Rf_xlength(populations);
    const int* shape = INTEGER(model_.vector(kShape, INTSXP, count));
    SEXP times = model_.vector(kTimes, VECSXP, count);
    for (R_xlen_t i = 0; i < count; ++i) {
      if (shape[i] < 2) damaged("shape");
      SEXP time = VECTOR_ELT(times, i);
      stated_.program.samples.push_back({population(STRING_ELT(populations, i)), shape[i] - 1,
                                         Rf_isNull(time) ? -1 : value(time)});
    }
    if (count == 0) damaged("populations");
  }

  void read_selection() {
    if (Rf_isNull(model_[kGamma])) return;
    SEXP gamma = model_.vector(kGamma, VECSXP, Rf_xlength(names_));
    SEXP h = model_.vector(kDominance, VECSXP, Rf_xlength(names_));
    for (R_xlen_t i = 0; i < Rf_xlength(names_); ++i) {
      stated_.program.selection.push_back({value(VECTOR_ELT(gamma, i)), value(VECTOR_ELT(h, i))});
    }
  }

  void read_factors() {
    if (Rf_isNull(model_[kFactors])) return;
    SEXP factors = model_.vector(kFactors, VECSXP, 2);
    stated_.program.size_factor = value(VECTOR_ELT(factors, 0));
    stated_.program.migration_factor = value(VECTOR_ELT(factors, 1));
  }

  StatedProgram take() { return std::move(stated_); }

 private:
  int value(SEXP expression) { return stated_.expressions.add(expression); }

  // R keeps one copy of each string, but one more for each other encoding of it.
  int population(SEXP name) const {
    const auto count = static_cast<int>(stated_.program.populations.size());
    for (int j = 0; j < count; ++j) {
      if (STRING_ELT(names_, j) == name) return j;
    }
    for (int j = 0; j < count; ++j) {
      if (stated_.program.populations[j] == Rf_translateChar(name)) return j;
    }
    damaged("all_populations");
  }

  Event read_event(const Record& record) {
    const auto named = [&](const Word& field) { return population(record.string(field)); };
    Event event;
    event.kind = read_choice<EventKind>(record.string(kKind), kKinds, kKind);
    event.population = named(event.kind == EventKind::kMigration ? kTo : kPopulation);
    event.time = stated_.expressions.add_time(record[kTime]);
    if (event.kind == EventKind::kSize) {
      event.until = value(record[kUntil]);
      event.from = value(record[kFrom]);
      event.to = value(record[kTo]);
      event.shape = read_choice<Shape>(record.string(kShape), kShapes, kShape);
    } else if (event.kind == EventKind::kMigration) {
      event.sources.push_back({named(kFrom), value(record[kRate])});
      if (event.sources[0].population == event.population) damaged("from");
    } else if (event.kind == EventKind::kSample) {
      event.sources.push_back({named(kSources), 0});
    } else if (event.kind != EventKind::kEnd) {
      SEXP sources = record.vector(kSources, STRSXP);
      SEXP shares = record.vector(kProportions, VECSXP, Rf_xlength(sources));
      for (R_xlen_t i = 0; i < Rf_xlength(sources); ++i) {
        event.sources.push_back({population(STRING_ELT(sources, i)), value(VECTOR_ELT(shares, i))});
      }
      if (event.sources.empty()) damaged("sources");
    }
    return event;
  }

  int value_or_none(SEXP expression) { return Rf_isNull(expression) ? -1 : value(expression); }

  void read_backward(const Record& record) {
    BackwardHistory& past = stated_.program.backward;
    switch (read_choice<BackwardKind>(record.string(kKind), kBackwardKinds, kKind)) {
      case BackwardKind::kDeme:
        return past.demes.push_back(
            {value(record[kSize]), value(record[kGrowth]), value_or_none(record[kTime])});
      case BackwardKind::kMatrix:
        return past.matrices.push_back(read_routes(record));
      case BackwardKind::kHistorical:
        return past.events.push_back(read_past_event(record));
    }
  }

  std::vector<Route> read_routes(const Record& record) {
    SEXP rates = record.vector(kRates, VECSXP);
    SEXP from = record.vector(kFrom, STRSXP, Rf_xlength(rates));
    SEXP to = record.vector(kTo, STRSXP, Rf_xlength(rates));
    std::vector<Route> routes;
    for (R_xlen_t i = 0; i < Rf_xlength(rates); ++i) {
      routes.push_back({population(STRING_ELT(from, i)), population(STRING_ELT(to, i)),
                        value(VECTOR_ELT(rates, i))});
      if (routes.back().from == routes.back().to) damaged("from");
    }
    return routes;
  }

  PastEvent read_past_event(const Record& record) {
    SEXP share = record[kShare];
    PastEvent event;
    event.time = value(record[kTime]);
    event.source = population(record.string(kFrom));
    event.sink = population(record.string(kTo));
    event.share = is_number(share) && REAL(share)[0] == 0 ? -1 : value(share);
    event.moves_all = is_number(share) && REAL(share)[0] == 1;
    event.resize = read_choice<Resize>(record.string(kResize), kResizes, kResize);
    event.size = value(record[kSize]);
    event.growth = value_or_none(record[kGrowth]);
    event.matrix = value_or_none(record[kMatrix]);
    event.stops_migration = LOGICAL(record.vector(kNoMigration, LGLSXP, 1))[0] == TRUE;
    return event;
  }

  Record model_;
  SEXP names_;
  StatedProgram stated_;
};

// The forward events at one point. Throws InvalidHistory unless they make a history.
ForwardProgram checked_forward(const Program& program, const double* point, std::size_t count,
                               double bottleneck_time = 0) {
  ForwardProgram forward = program.runs_backward()
                               ? run_forward(program, point, bottleneck_time)
                               : ForwardProgram{program, {point, point + count}};
  check_events(forward.program, forward.values.data());
  return forward;
}

Rcpp::NumericMatrix empty_result(std::size_t rows, std::size_t columns) {
  return Rcpp::no_init_matrix(static_cast<int>(rows), static_cast<int>(columns));
}

}  // namespace

// The first value is the present.
Expressions::Expressions(SEXP definitions)
    : definitions_(with_type(definitions, VECSXP, "definitions")), numbers_{0} {}

int Expressions::add(SEXP expression) {
  const auto index = static_cast<int>(size());
  if (is_number(expression)) {
    numbers_.push_back(REAL(expression)[0]);
    return index;
  }
  if (!formulas_.empty() && formulas_.back().expression == expression)
    return formulas_.back().index;
  formulas_.push_back({expression, index});
  numbers_.push_back(0);
  return index;
}

int Expressions::add_time(SEXP expression) {
  if (expression == last_time_.expression) return last_time_.index;
  if (is_number(expression) && REAL(expression)[0] == 0) return 0;
  const bool repeated = last_time_.expression != nullptr && TYPEOF(expression) != SYMSXP &&
                        R_compute_identical(expression, last_time_.expression, 0) == TRUE;
  if (!repeated) last_time_ = {expression, add(expression)};
  return last_time_.index;
}

void Expressions::evaluate_in(SEXP scope, double* values) const {
  for (R_xlen_t i = 0, count = XLENGTH(definitions_); i < count; ++i) {
    Rf_eval(VECTOR_ELT(definitions_, i), scope);
  }
  std::copy(numbers_.begin(), numbers_.end(), values);
  for (const Formula& formula : formulas_) {
    SEXP value = Rf_eval(formula.expression, scope);
    if (Rf_isNumeric(value) == FALSE || XLENGTH(value) != 1) {
      Rf_errorcall(R_NilValue, "Each formula of a model must give one number.");
    }
    values[formula.index] = Rf_asReal(value);
  }
}

std::vector<double> Expressions::evaluate(SEXP points) const {
  const Rcpp::NumericVector numbers(points);
  const bool matrix = Rf_isMatrix(points) == TRUE;
  const R_xlen_t count = matrix ? Rf_ncols(points) : 1;
  const R_xlen_t parameters = matrix ? Rf_nrows(points) : numbers.size();
  SEXP names = Rf_getAttrib(points, matrix ? R_DimNamesSymbol : R_NamesSymbol);
  if (matrix && !Rf_isNull(names)) names = VECTOR_ELT(names, 0);
  if (Rf_xlength(names) != parameters) Rcpp::stop("Each parameter of a model needs a name.");

  static SEXP functions = Rcpp::Environment::namespace_env("stats");
  std::vector<double> values(size() * count);
  // An error in R leaves this function by a jump, so nothing in it may need a destructor.
  Rcpp::unwindProtect([&] {
    // Below this many names a plain list is the faster scope.
    constexpr R_xlen_t kFewNames = 30;
    const R_xlen_t bound = parameters + Rf_xlength(definitions_);
    SEXP scope = PROTECT(R_NewEnv(functions, bound > kFewNames ? 1 : 0, static_cast<int>(bound)));
    for (R_xlen_t j = 0; j < count; ++j) {
      for (R_xlen_t i = 0; i < parameters; ++i) {
        SEXP value = PROTECT(Rf_ScalarReal(numbers[j * parameters + i]));
        Rf_defineVar(Rf_installTrChar(STRING_ELT(names, i)), value, scope);
        UNPROTECT(1);
      }
      evaluate_in(scope, values.data() + j * size());
    }
    UNPROTECT(1);
    return R_NilValue;
  });
  return values;
}

StatedProgram read_model(SEXP model) { return Reader(model).take(); }

StatedProgram read_solver(SEXP solver) {
  Reader reader(solver);
  reader.read_samples();
  reader.read_selection();
  reader.read_factors();
  return reader.take();
}

}  // namespace demefit

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_model_values(SEXP definitions, const Rcpp::List& stated, SEXP points) {
  demefit::Expressions expressions(definitions);
  std::vector<int> rows;
  for (SEXP expression : stated) rows.push_back(expressions.add(expression));
  const std::vector<double> values = expressions.evaluate(points);
  Rcpp::NumericMatrix result =
      demefit::empty_result(rows.size(), values.size() / expressions.size());
  double* cell = result.begin();
  for (std::size_t point = 0; point < values.size(); point += expressions.size()) {
    for (const int row : rows) *cell++ = values[point + row];
  }
  return result;
}

// `times` has a column for each point, and `populations` count from 1.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_model_sizes(SEXP model, SEXP points, const Rcpp::IntegerVector& populations,
                                    const Rcpp::NumericVector& times) {
  const auto [program, expressions] = demefit::read_model(model);
  const std::vector<double> values = expressions.evaluate(points);
  Rcpp::NumericMatrix sizes =
      demefit::empty_result(populations.size(), values.size() / expressions.size());
  if (times.size() != sizes.size()) Rcpp::stop("Each population needs a time at each point.");
  std::fill(sizes.begin(), sizes.end(), NA_REAL);
  for (R_xlen_t j = 0; j < sizes.ncol(); ++j) {
    try {
      const auto forward = demefit::checked_forward(program, values.data() + j * expressions.size(),
                                                    expressions.size());
      R_xlen_t cell = j * sizes.nrow();
      for (const int population : populations) {
        const double size = demefit::population_size(forward.program, forward.values.data(),
                                                     std::max(population, 0) - 1, times[cell]);
        sizes[cell++] = std::isnan(size) ? NA_REAL : size;
      }
    } catch (const demefit::InvalidHistory&) {
      continue;
    }
  }
  return sizes;
}

// Why each of `points` is no history, or NA if it is one.
// [[Rcpp::export(rng = false)]]
Rcpp::CharacterVector cpp_history_problems(SEXP model, SEXP points) {
  const auto [program, expressions] = demefit::read_model(model);
  const std::vector<double> values = expressions.evaluate(points);
  Rcpp::CharacterVector problems(values.size() / expressions.size(), NA_STRING);
  for (R_xlen_t j = 0; j < problems.size(); ++j) {
    try {
      demefit::checked_forward(program, values.data() + j * expressions.size(), expressions.size());
    } catch (const demefit::InvalidHistory& problem) {
      problems[j] = problem.what();
    }
  }
  return problems;
}

// The forward events at one `point`, oldest first, as columns of numbers. Populations count from 1,
// and an event has at most one source, whose `share` is a rate for migration.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_forward_events(SEXP model, SEXP point, double bottleneck_time) {
  const auto [program, expressions] = demefit::read_model(model);
  const std::vector<double> stated = expressions.evaluate(point);
  if (stated.size() != expressions.size()) Rcpp::stop("Events are for one point at a time.");
  const auto forward =
      demefit::checked_forward(program, stated.data(), stated.size(), bottleneck_time);
  const auto count = static_cast<R_xlen_t>(forward.program.events.size());
  Rcpp::CharacterVector kind(count);
  Rcpp::IntegerVector population(count), source(count, NA_INTEGER);
  Rcpp::NumericVector time(count), until(count), from(count), to(count), share(count);
  for (R_xlen_t i = 0; i < count; ++i) {
    const demefit::Event& event = forward.program.events[i];
    kind[i] = demefit::kKinds[static_cast<int>(event.kind)].text();
    population[i] = event.population + 1;
    time[i] = forward.values[event.time];
    until[i] = forward.values[event.until];
    from[i] = forward.values[event.from];
    to[i] = forward.values[event.to];
    if (event.sources.empty()) continue;
    source[i] = event.sources[0].population + 1;
    share[i] = forward.values[event.sources[0].share];
  }
  using Rcpp::Named;
  return Rcpp::List::create(Named("kind") = kind, Named("population") = population,
                            Named("source") = source, Named("time") = time, Named("until") = until,
                            Named("from") = from, Named("to") = to, Named("share") = share);
}

// Each epoch's size at the fraction `back` of its length before its end.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_size_curve(const Rcpp::NumericVector& from, const Rcpp::NumericVector& to,
                                   const Rcpp::CharacterVector& shapes,
                                   const Rcpp::NumericVector& back) {
  const R_xlen_t count = back.size();
  if (from.size() != count || to.size() != count || shapes.size() != count)
    demefit::damaged("epochs");
  Rcpp::NumericVector sizes(count);
  for (R_xlen_t i = 0; i < count; ++i) {
    const auto shape = demefit::read_choice<demefit::Shape>(STRING_ELT(shapes, i), demefit::kShapes,
                                                            demefit::kShape);
    sizes[i] = demefit::SizeCurve(from[i], to[i], shape).at(back[i]);
  }
  return sizes;
}
