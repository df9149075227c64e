// What every glue file needs: Rcpp, and a way to run core code that the user can interrupt.
#pragma once

#include <Rcpp/Lightest>

#include "core/runtime/interrupt.h"

namespace demefit {

// Users can edit any object, so nothing is read from one before its shape is checked.
inline void require(bool holds,
                    const char* message = "The object is damaged: its parts do not fit together.") {
  if (!holds) Rcpp::stop(message);
}

// While core code runs, R is asked now and then to look for Ctrl-C and at its time limits, and to
// show progress. If R then wants to leave, for an interrupt or an error, its jump is held until
// every thread has stopped, and finish_interruptible() takes it up again as a C++ exception.
void start_interruptible();
void finish_interruptible();

// Runs core code. Whatever stops it reaches R's handlers as the condition that R itself raised.
template <class Work>
auto interruptibly(const Work& work) {
  start_interruptible();
  try {
    return work();
  } catch (...) {
    finish_interruptible();
    throw;
  }
}

}  // namespace demefit
