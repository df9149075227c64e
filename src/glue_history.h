// Reads a model or a solver from R. Either can have been edited, so each field is checked.
#pragma once

#include <algorithm>
#include <vector>

#include "core/history/program.h"
#include "glue.h"

namespace demefit {

// The expressions in a model's parameters that a program's values come from.
class Expressions {
 public:
  // `definitions` are calls that assign names which the expressions may use.
  explicit Expressions(SEXP definitions);

  // The index of the expression's value. The caller protects the expression.
  int add(SEXP expression);
  // The same for an event's time. Events in a row that state one time get one index.
  int add_time(SEXP expression);

  std::size_t size() const { return numbers_.size(); }

  // All the values at each of `points` in turn: a named vector, or a matrix with named rows.
  std::vector<double> evaluate(SEXP points) const;

 private:
  struct Formula {
    SEXP expression = nullptr;
    int index = 0;
  };

  void evaluate_in(SEXP scope, double* values) const;

  SEXP definitions_;
  std::vector<double> numbers_;  // Every value, with 0 for those that formulas give.
  std::vector<Formula> formulas_;
  Formula last_time_;
};

struct StatedProgram {
  Program program;
  Expressions expressions;
};

// The populations and events of a model, as described in R/model-class.R.
StatedProgram read_model(SEXP model);

// The same, with the samples and selection of a solver from R/engine-solver.R.
StatedProgram read_solver(SEXP solver);

// If any column of `values` has failed, gives the attribute "problems": each one's cause, or NA.
template <class Outcome>
void add_problems(const std::vector<Outcome>& outcomes, Rcpp::NumericMatrix& values) {
  const auto failed = [](const Outcome& outcome) { return !outcome.problem.empty(); };
  if (std::none_of(outcomes.begin(), outcomes.end(), failed)) return;
  Rcpp::CharacterVector problems(values.ncol(), NA_STRING);
  for (int j = 0; j < values.ncol(); ++j) {
    if (failed(outcomes[j])) problems[j] = outcomes[j].problem;
  }
  values.attr("problems") = problems;
}

}  // namespace demefit
