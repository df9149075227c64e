// Charts of the likelihood, and how to have them from few predictions.
//
// Slopes are most of the cost of a profile. So all limits share their charts, and between charts
// the slopes are estimated.
#pragma once

#include "core/inference/trust_region.h"

namespace demefit::inference {

// A chart's model serves for about this far on the search scale.
constexpr double chart_spacing = 0.5;

// Estimated slopes have some `drift`, in standard deviations of the data, over the distance
// `travelled` since they were measured.
struct Wear {
  double drift = 0;
  double travelled = 0;
};

// The chart at the end of a `trial` from `chart`, with no new prediction. Any known bends carry the
// slopes there, and a secant adds what those leave unexplained. `wear` is brought up to date.
Chart secant_chart(const Objective& objective, const Chart& chart, const Trial& trial, Wear& wear);

// Whether `z` is further than `by` from each column of `places`.
bool is_distant(const View& places, const Vector& z, double by = chart_spacing);

// The columns that are distant from all those chosen before them.
Indices spaced_columns(const View& places);

}  // namespace demefit::inference
