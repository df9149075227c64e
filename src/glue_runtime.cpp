#include "core/runtime/parallel.h"
#include "glue.h"

// [[Rcpp::export(rng = false)]]
int cpp_thread_count() { return static_cast<int>(demefit::thread_count()); }
