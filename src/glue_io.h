// What the glue of every reader needs.
#pragma once

#include "core/io/scanner.h"
#include "core/io/text.h"
#include "glue.h"

namespace demefit {

// A fault in the file comes back as a string of class "demefit_problem", for read_checked().
template <class Work>
SEXP reading(const Work& work) {
  try {
    return interruptibly([&]() -> SEXP { return work(); });
  } catch (const io::InputError& error) {
    Rcpp::CharacterVector problem(error.what());
    problem.attr("class") = "demefit_problem";
    return problem;
  }
}

template <class Strings>
Rcpp::CharacterVector as_utf8(const Strings& strings) {
  Rcpp::CharacterVector result(strings.size());
  R_xlen_t i = 0;
  for (const auto& string : strings) {
    if (string.size() > INT_MAX || string.find('\0') != std::string::npos) {
      throw io::InputError("The file is damaged: a name or line is binary data, or over 2 GiB.");
    }
    SET_STRING_ELT(result, i++,
                   Rf_mkCharLenCE(string.data(), static_cast<int>(string.size()), CE_UTF8));
  }
  return result;
}

inline io::CallFile as_call_file(const Rcpp::List& input, int populations) {
  io::CallFile file{Rcpp::as<std::string>(input["path"]),
                    Rcpp::as<std::string>(input["sites"]),
                    Rcpp::as<std::vector<int>>(input["groups"]),
                    Rcpp::as<std::vector<bool>>(input["haploid"]),
                    {}};
  require(!file.groups.empty() && file.haploid.size() == file.groups.size(),
          "Each sample needs a population and a ploidy.");
  for (const int group : file.groups) {
    require(group >= 0 && group <= populations, "A sample's population is out of range.");
  }
  return file;
}

// What cpp_scan_calls() returns.
Rcpp::List scanned_list(const io::SiteTable& table, const io::Merged& merged,
                        const io::Regions& regions, const std::vector<io::CallFile>& files);

}  // namespace demefit
