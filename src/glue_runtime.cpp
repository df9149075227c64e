#include <exception>
#include <utility>

#include "core/runtime/parallel.h"
#include "glue.h"

namespace demefit {
namespace {

// Only R's own thread touches it.
std::exception_ptr& held_jump() {
  static std::exception_ptr jump;
  return jump;
}

SEXP check_user_interrupt(void* /*unused*/) {
  R_CheckUserInterrupt();
  SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("demefit"))));
  Rf_eval(PROTECT(Rf_lang1(Rf_install("heartbeat"))), package);
  UNPROTECT(3);
  return R_NilValue;
}

bool r_wants_to_leave() {
  try {
    Rcpp::unwindProtect(check_user_interrupt, nullptr);
    return false;
  } catch (const Rcpp::LongjumpException&) {
    held_jump() = std::current_exception();
    return true;
  }
}

}  // namespace

void start_interruptible() {
  watch_for_interrupts(r_wants_to_leave);
  clear_interrupt();
}

void finish_interruptible() {
  clear_interrupt();
  if (held_jump()) std::rethrow_exception(std::exchange(held_jump(), nullptr));
}

}  // namespace demefit

// [[Rcpp::export(rng = false)]]
int cpp_thread_count() { return static_cast<int>(demefit::thread_count()); }
