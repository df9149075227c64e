// Callable regions, from a BED file.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace demefit::io {

// The bases from `start` + 1 to `end`, counting from 1, with `before` callable bases to their left.
struct Interval {
  double start;
  double end;
  double before;
};

// Each contig's intervals, in order and without overlaps.
using Regions = std::map<std::string, std::vector<Interval>, std::less<>>;

Regions parse_bed(std::string_view text);

// How many of the bases 1, ..., `position` are callable.
double callable_through(const std::vector<Interval>& intervals, double position);

}  // namespace demefit::io
