// Lets long work stop when the user asks, without the core knowing who is asking.
#pragma once

#include <stdexcept>

namespace demefit {

struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("Interrupted.") {}
};

// Makes the calling thread the one that runs `poll`, which says whether the user wants to stop.
void watch_for_interrupts(bool (*poll)());

// Throws Interrupted once the user has asked to stop. Any thread may call it. It reads the clock,
// so call it every 10 microseconds to 100 milliseconds of work.
void check_interrupt();

// Forgets an interrupt that has been handled.
void clear_interrupt();

}  // namespace demefit
