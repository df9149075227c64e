#include "core/io/regions.h"

#include "core/io/text.h"
#include "core/runtime/interrupt.h"

namespace demefit::io {
namespace {

void merge_overlaps(std::vector<Interval>& intervals) {
  std::sort(intervals.begin(), intervals.end(),
            [](const Interval& a, const Interval& b) { return a.start < b.start; });
  std::size_t kept = 0;
  for (std::size_t i = 1; i < intervals.size(); ++i) {
    Interval& last = intervals[kept];
    if (intervals[i].start <= last.end) {
      last.end = std::max(last.end, intervals[i].end);
    } else {
      intervals[++kept] = {intervals[i].start, intervals[i].end,
                           last.before + last.end - last.start};
    }
  }
  intervals.resize(kept + 1);
}

}  // namespace

Regions parse_bed(std::string_view text) {
  Regions regions;
  for (std::size_t number = 1; !text.empty(); ++number) {
    if (number % 4096 == 0) check_interrupt();
    const std::string_view line = take_until(text, '\n');
    std::string_view rest = line;
    const std::string_view contig = take_word(rest);
    if (contig.empty() || contig[0] == '#' || contig == "track" || contig == "browser") continue;
    const auto start = parse_whole(take_word(rest));
    const auto end = parse_whole(take_word(rest));
    if (!start && !end && regions.empty()) continue;  // a title or column names
    if (!start || !end || *end < *start) {
      throw at_line(number, quoted(line) + " is not a contig, a start and an end after it.");
    }
    // GATK's CallableLoci and mosdepth list the regions that are not callable too.
    const std::string_view state = take_word(rest);
    if (state == "NO_COVERAGE" || state == "LOW_COVERAGE") {
      throw at_line(number, "the region is marked " + quoted(state) + ". Keep only callable ones.");
    }
    regions[std::string(contig)].push_back({*start, *end, 0});
  }
  if (regions.empty()) {
    throw InputError("No line has a contig, a start and an end, separated by tabs or spaces.");
  }
  for (auto& region : regions) merge_overlaps(region.second);
  return regions;
}

double callable_through(const std::vector<Interval>& intervals, double position) {
  const auto after = std::partition_point(intervals.begin(), intervals.end(),
                                          [&](const Interval& i) { return i.start < position; });
  if (after == intervals.begin()) return 0;
  const Interval& last = *(after - 1);
  return last.before + std::min(position, last.end) - last.start;
}

}  // namespace demefit::io
