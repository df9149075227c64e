#include "core/calls/minor_spectrum.h"

#include <numeric>
#include <utility>

namespace demefit::calls {
namespace {

using Numbers = std::vector<double>;
// No real spectrum follows a simple shape more closely than this.
constexpr double slack = 0.02;
// The chi-squared that a filter must explain.
constexpr double proof = 9;

double sum(const Numbers& values, int first, int last) {
  return std::accumulate(values.begin() + first, values.begin() + last + 1, 0.0);
}

// The filters that would leave a site at their edge about as many copies as the `peak`.
std::vector<Filter> filters_near(int peak) {
  std::vector<Filter> filters;
  for (const double lost :
       {0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.9, 0.97}) {
    const double low = std::max(std::max(0.8 * peak - 2, 0.2) / (1 - lost), 2.0);
    const double high = (1.5 * peak + 2) / (1 - lost);
    for (int step = 0, before = 0; step < 24; ++step) {
      const auto edge = static_cast<int>(std::lround(low * std::pow(high / low, step / 23.0)));
      if (edge != std::exchange(before, edge)) filters.push_back({edge, lost});
    }
  }
  return filters;
}

}  // namespace

Numbers flat_spectrum(int most, double doubled, const Numbers& seen) {
  Numbers sites(std::max(most, 1) + 1, 1 - doubled);
  sites[0] = 1;
  for (std::size_t count = 2; count < sites.size(); ++count) {
    sites[count] = (1 - doubled) * sites[count - 1] + doubled * sites[count - 2];
  }
  sites[0] = 0;
  for (std::size_t i = 0; i < std::min(seen.size(), sites.size() - 1); ++i) {
    sites[i + 1] *= seen[i];
  }
  return sites;
}

MinorSpectrum::MinorSpectrum(Numbers sites, Sampling sampling,
                             std::function<double(int)> clustering)
    : sites_(std::move(sites)),
      sampling_(std::move(sampling)),
      clustering_(std::move(clustering)),
      most_(static_cast<int>(sites_.size()) - 1),
      flat_(flat_spectrum(most_, sampling_.doubled, sampling_.seen)) {}

// A median is not moved by an edge or a bump; a chi-squared's is 0.455.
double MinorSpectrum::raggedness() const {
  const int step = sampling_.doubled > 0.2 ? 2 : 1;
  Numbers squares;
  for (int count = 1 + step; count + step <= most_; ++count) {
    const auto around = [&](const auto& at) { return at(count - step) + at(count + step); };
    const double all = sites_[count] + around([&](int k) { return sites_[k]; });
    // A smooth spectrum bends by something between a flat one and a neutral one.
    const double flat = flat_[count] / (flat_[count] + around([&](int k) { return flat_[k]; }));
    const double neutral =
        flat_[count] / (flat_[count] + around([&](int k) { return flat_[k] * count / k; }));
    const double due = all * std::clamp(sites_[count] / all, std::min(neutral, flat), flat);
    if (all > 0) squares.push_back(std::pow(sites_[count] - due, 2) / (all * flat * (1 - flat)));
  }
  const double ragged = squares.size() >= 5 ? quantile(squares, 0.5) / 0.455 : 1;
  return ragged > 4 ? ragged : 1;
}

RareSites MinorSpectrum::rare_sites(int most, double dispersion) const {
  const std::vector<Bin> bins = count_bins(most);
  Numbers sums;
  for (const Bin& bin : bins) {
    sums.push_back(sum(sites_, bin.first, bin.last));
  }
  return {bins, sums, sampling_, dispersion, slack};
}

// The count at which the sites stop rising. A bump further on is no sign of a filter.
int MinorSpectrum::first_peak() const {
  const std::vector<Bin> bins = count_bins(most_);
  // Inbreeding makes counts alternate, so they are then taken in pairs.
  const auto level = [&](const Bin& bin) {
    const int last = std::min(std::max(bin.last, bin.first + (sampling_.doubled > 0.2)), most_);
    return sum(sites_, bin.first, last) / sum(flat_, bin.first, last);
  };
  const double strays = 0.01 * sum(sites_, 1, most_);
  for (auto bin = bins.begin(); bin != bins.end(); ++bin) {
    double ahead = 0;
    for (auto later = bin + 1; later != bins.end() && later->first <= 2 * bin->first; ++later) {
      ahead = std::max(ahead, level(*later));
    }
    if (level(*bin) >= 0.9 * ahead && sum(sites_, 1, bin->last) > strays) return bin->first;
  }
  return 1;
}

// The sites well before the `peak`, over what those beyond it lead one to expect. A bump from a few
// hybrids or migrants falls away again and leaves 1 or more. After a filter there are far fewer.
double MinorSpectrum::rare_level(int peak) const {
  const auto level = [&](int first, int last) {
    double sites = 0;
    double neutral = 0;
    for (int count = first; count <= last; ++count) {
      const double carriers = std::max(count / (1 + sampling_.doubled), 1.0);
      sites += sites_[count];
      neutral += flat_[count] / (carriers * (sampling_.copies - count));
    }
    return sites / neutral;
  };
  const int first = std::min(std::max(std::min(2 * peak + 1, most_ - 2), peak + 1), most_);
  const int width = std::min(std::max(4 * peak, 6), most_) - first + 1;
  const int parts = std::min(width, 4);
  Numbers beyond;
  for (int part = 0; part < parts; ++part) {
    beyond.push_back(level(first + part * width / parts, first + (part + 1) * width / parts - 1));
  }
  return level(1, std::max(peak / 2, 1)) / quantile(beyond, 0.5);
}

int MinorSpectrum::blurred_edge(int edge, const Context& context) const {
  if (most_ < 3) return edge;
  const int peak = first_peak();
  if ((edge > 1 && peak <= edge) || !(rare_level(peak) < 0.85)) return edge;
  const int most = std::min(3 * peak + 6, most_);
  const RareSites rare = rare_sites(most, std::max(clustering_(most), raggedness()));
  const double history = rare.history_misfit();
  const double unfiltered = context.cut ? rare.power_misfit({1, 0}) : history;
  if (unfiltered < proof) return edge;

  std::vector<std::pair<double, Filter>> fits;
  double best = unfiltered;
  for (const Filter& filter : filters_near(peak)) {
    const double misfit = rare.power_misfit(filter);
    best = std::min(best, misfit);
    // To have lost more than the missing calls, the file must have lost samples too.
    const double samples = filter.lost - context.missing;
    fits.emplace_back(misfit + (samples > 0.05 ? 1 + 3 * samples : 0), filter);
  }
  // Structure fits neither, so the filter must leave little unexplained.
  const double tolerated = context.tolerated * static_cast<double>(count_bins(most).size());
  if (best > std::min({unfiltered - proof, 0.35 * unfiltered, history + 4, tolerated})) return edge;
  // The most cautious of the fits that are as good.
  std::sort(fits.begin(), fits.end(), [](auto& a, auto& b) { return a.first < b.first; });
  for (const auto& [score, filter] : fits) {
    if (score > fits.front().first + 1) break;
    while (rare.passed(filter, edge) < 0.98) ++edge;
  }
  return edge;
}

}  // namespace demefit::calls
