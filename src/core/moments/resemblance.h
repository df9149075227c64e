// Which histories can share a plan.
#pragma once

#include "core/history/history.h"

namespace demefit::moments {

// Whether a plan made for `guide` also serves `other`: the same stages, with nearly the same
// values.
bool resembles(const History& guide, const History& other);

// How many stages two such histories have in common at their start, or -1 if their roots differ.
int shared_stages(const History& a, const History& b);

// Adds to `guide` the forces that act in `other`, which resembles it.
void absorb_forces(History& guide, const History& other);

}  // namespace demefit::moments
