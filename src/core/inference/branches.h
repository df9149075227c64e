// Which branches of a contour to follow. R/infer-profile.R says how the limits share their work.
#pragma once

#include "core/inference/contour.h"

namespace demefit::inference {

// Whether a `height` lies clearly beyond a limit at `reach`.
inline bool passes(double height, double reach) { return height > 1.02 * reach + 1e-6; }

// Seeks the side's limit from any point that is known to lie `beyond` it, and from the best of the
// `stations`. On an `irregular` likelihood, it goes on to any distant ones that promise more.
void search_side(const Landscape& landscape, Side& side, const Vector& beyond,
                 std::vector<Station> stations, bool irregular);

// Sends scouts from up to three of the `stations` whose steps lead off the map, which is further
// than `spacings` chart spacings from all its `places`. They go on while they do, and count only
// for the points that they meet.
void scout_side(const Landscape& landscape, Side& side, const std::vector<Station>& stations,
                Matrix places, double spacings);

}  // namespace demefit::inference
