// The one place where work goes onto threads.
#pragma once

#include <cstddef>
#include <functional>

namespace demefit {

// Runs task(0), ..., task(count - 1) in any order on RcppParallel's threads; serially in a forked
// child and inside another parallel_for. The first exception that a task throws is thrown again
// here. Tasks must not depend on the thread count, and long ones should call check_interrupt().
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task);

// How many tasks a parallel_for started here would run at once.
std::size_t thread_count();

}  // namespace demefit
