#include "core/io/regions.h"

#include <array>
#include <set>

#include "core/io/text.h"
#include "core/runtime/interrupt.h"

namespace demefit::io {
namespace {

constexpr auto npos = std::string_view::npos;

// The states of GATK's CallableLoci other than CALLABLE, and the one that mosdepth's manual adds.
bool is_uncallable_state(std::string_view label) {
  constexpr std::array<std::string_view, 6> states{"REF_N",         "NO_COVERAGE",
                                                   "LOW_COVERAGE",  "EXCESSIVE_COVERAGE",
                                                   "HIGH_COVERAGE", "POOR_MAPPING_QUALITY"};
  return std::any_of(states.begin(), states.end(),
                     [=](std::string_view state) { return same_letters(label, state); });
}

// The least depth of a bin of `mosdepth --quantize`, such as "5:150" or "150:inf".
std::optional<double> bin_floor(std::string_view label) {
  if (label.find(':') == npos) return std::nullopt;
  const auto low = parse_whole(take_until(label, ':'));
  const auto high = parse_number(label);
  return low && high && *high > *low ? low : std::nullopt;
}

// A line's region, as BED counts, and its further columns.
struct Row {
  std::size_t line;
  std::string_view contig;
  double start;
  double end;
  std::vector<std::string_view> extra;

  [[nodiscard]] std::string_view label() const { return extra.empty() ? "" : extra[0]; }
};

// GATK's "chr1:101-200" or "chr1:101", which count from 1.
bool read_locus(std::string_view word, Row& row) {
  const std::size_t colon = word.rfind(':');
  if (colon == npos) return false;
  std::string_view range = word.substr(colon + 1);
  const bool single = range.find('-') == npos;
  const auto first = parse_whole(take_until(range, '-'));
  const auto last = single ? first : parse_whole(range);
  if (!first || !last) return false;
  row.contig = word.substr(0, colon);
  row.start = *first - 1;
  row.end = *last;
  return true;
}

// Names may hold spaces where tabs separate the columns.
void split_columns(std::string_view text, std::vector<std::string_view>& columns) {
  columns.clear();
  const bool tabs = text.find('\t') != npos;
  for (text = trim(text); !text.empty();) {
    columns.push_back(unquoted(tabs ? trim(take_until(text, '\t')) : take_word(text)));
  }
}

// `mosdepth --thresholds` heads its columns "1X", "10X" and so on, and lists every region.
void refuse_thresholds(std::string_view header, std::size_t line) {
  for (int column = 0; column < 4; ++column) take_word(header);
  const std::string_view word = take_word(header);
  if (word.size() > 1 && word.back() == 'X' && parse_whole(word.substr(0, word.size() - 1))) {
    throw at_line(line,
                  "these are mosdepth's counts of bases at each depth, which do not say where the "
                  "callable ones are. Use its --quantize.");
  }
}

template <class Visit>
void for_each_row(std::string_view text, const Visit& visit) {
  Row row{};
  bool begun = false;
  bool picard = false;
  for (row.line = 1; !text.empty(); ++row.line) {
    if (row.line % 4096 == 0) check_interrupt();
    const std::string_view line = take_until(text, '\n');
    std::string_view rest = line;
    row.contig = take_field(rest);
    if (row.contig.empty() || row.contig == "track" || row.contig == "browser") continue;
    if (row.contig[0] == '#' || row.contig[0] == '@') {
      picard |= row.contig == "@HD" || row.contig == "@SQ";
      refuse_thresholds(line, row.line);
      continue;
    }
    const std::string_view after_contig = rest;
    const auto start = parse_whole(take_field(rest));
    const auto end = parse_whole(take_field(rest));
    bool valid = start && end;
    if (valid) {
      split_columns(rest, row.extra);
      // Picard's lists count from 1. Without their header they still show a strand and a name.
      const bool stranded = row.extra.size() == 2 && (row.label() == "+" || row.label() == "-");
      row.start = *start - (picard || stranded ? 1 : 0);
      row.end = *end;
    } else if (!start && !end) {
      split_columns(after_contig, row.extra);
      valid = read_locus(row.contig, row);
      if (!valid && !begun) continue;  // a title or column names
    }
    if (!valid || row.start < 0 || row.end < row.start) {
      throw at_line(row.line, quoted(line) + " is not a contig, a start and an end after it.");
    }
    begun = true;
    visit(row);
  }
  if (!begun) {
    throw InputError("No line has a contig, a start and an end, separated by tabs or spaces.");
  }
}

// What the columns after the third say about which rows are callable.
class Labels {
 public:
  void add(const Row& row) {
    const std::string_view label = row.label();
    if (same_letters(label, "CALLABLE")) states_ = true;
    const auto floor = all_bins_ ? bin_floor(label) : std::nullopt;
    all_bins_ = floor.has_value();
    if (floor && *floor > 0 && bins_.size() < 2) bins_.insert(label);
    // A depth is the fourth and last column, or mosdepth's mean after the name of a region.
    const bool mean = row.extra.size() == 2 && row.extra[1].find('.') != npos;
    const auto depth = all_depths_ && (mean || row.extra.size() == 1)
                           ? parse_number(row.extra.back())
                           : std::nullopt;
    all_depths_ = depth.has_value();
    if (depth && *depth < 1 && shallow_line_ == 0) {
      shallow_line_ = row.line;
      column_ = mean ? "fifth" : "fourth";
    }
  }

  void check() const {
    const std::string advice = ". Keep the rows that are callable, and their first three columns.";
    if (all_bins_ && bins_.size() > 1) {
      throw InputError("The fourth column has several bins of depth, such as " +
                       quoted(*bins_.begin()) + " and " + quoted(*bins_.rbegin()) + advice);
    }
    if (all_depths_ && shallow_line_ > 0) {
      throw at_line(shallow_line_,
                    "the " + column_ + " column looks like a depth, and is below 1" + advice);
    }
  }

  [[nodiscard]] bool callable(const Row& row) const {
    if (states_) return same_letters(row.label(), "CALLABLE");
    return all_bins_ ? bin_floor(row.label()) != 0.0 : !is_uncallable_state(row.label());
  }

 private:
  bool states_ = false;
  bool all_bins_ = true;
  bool all_depths_ = true;
  std::set<std::string_view> bins_;  // two of those that start above 0
  std::size_t shallow_line_ = 0;
  std::string column_;
};

// In BED12, columns 10 to 12 give the number, sizes and offsets of the blocks that make a region.
void add_blocks(const Row& row, std::vector<Interval>& intervals) {
  const bool stranded = row.extra.size() >= 9 && row.extra[2].size() == 1 &&
                        std::string_view("+-.").find(row.extra[2]) != npos;
  const auto count = stranded ? parse_whole(row.extra[6]) : std::nullopt;
  if (!count || *count == 0 || !(row.extra[8] == "0" || starts_with(row.extra[8], "0,"))) {
    intervals.push_back({row.start, row.end, 0});
    return;
  }
  std::string_view sizes = row.extra[7];
  std::string_view offsets = row.extra[8];
  for (auto left = static_cast<std::size_t>(*count); left > 0; --left) {
    const auto size = parse_whole(take_until(sizes, ','));
    const auto offset = parse_whole(take_until(offsets, ','));
    if (!size || !offset || row.start + *offset + *size > row.end) {
      throw at_line(row.line, "the blocks in columns 10 to 12 do not fit their region.");
    }
    intervals.push_back({row.start + *offset, row.start + *offset + *size, 0});
  }
}

}  // namespace

Regions parse_bed(std::string_view text) {
  Labels labels;
  for_each_row(text, [&](const Row& row) { labels.add(row); });
  labels.check();
  Regions regions;
  auto contig = regions.end();
  for_each_row(text, [&](const Row& row) {
    if (!labels.callable(row)) return;
    if (contig == regions.end() || contig->first != row.contig) {
      contig = regions.try_emplace(std::string(row.contig)).first;
    }
    add_blocks(row, contig->second);
  });
  if (regions.empty()) throw InputError("The fourth column marks every region as not callable.");
  merge_overlaps(regions);
  return regions;
}

void merge_overlaps(Regions& regions) {
  for (auto& region : regions) {
    std::vector<Interval>& intervals = region.second;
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
}

double callable_through(const std::vector<Interval>& intervals, double position) {
  const auto after = std::partition_point(intervals.begin(), intervals.end(),
                                          [&](const Interval& i) { return i.start < position; });
  if (after == intervals.begin()) return 0;
  const Interval& last = *(after - 1);
  return last.before + std::min(position, last.end) - last.start;
}

}  // namespace demefit::io
