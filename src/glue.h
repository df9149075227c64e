// What every glue file needs: Rcpp, and a way to run core code that the user can interrupt.
#pragma once

#include <Rcpp/Lightest>

#include "core/runtime/interrupt.h"

namespace demefit {

inline bool user_interrupted() {
  return R_ToplevelExec([](void* /*unused*/) { R_CheckUserInterrupt(); }, nullptr) == FALSE;
}

// Runs core code, and hands an interrupt back to R as R's own.
template <class Work>
auto interruptibly(const Work& work) {
  watch_for_interrupts(user_interrupted);
  clear_interrupt();
  try {
    return work();
  } catch (const Interrupted&) {
    clear_interrupt();
    throw Rcpp::internal::InterruptedException();
  }
}

}  // namespace demefit
