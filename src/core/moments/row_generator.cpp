#include "core/moments/row_generator.h"

#include <cstring>

namespace demefit::moments {

RowGenerator::RowGenerator(const GroupEpoch& group)
    : group_(group),
      basis_(group.basis),
      neighbours_(group.plan.neighbours),
      fibres_(*group.plan.fibres),
      axes_(group.axes()),
      top_(neighbours_.top),
      tables_(neighbours_.table_size()),
      values_(top_ + 2 * kLanes),
      outflows_(axes_),
      mutation_(kLanes),
      source_of_(count(top_ - 1) / kLanes),
      sums_(1, std::ptrdiff_t{2} * axes_ * Neighbours::kShells * neighbours_.stride) {
  for (int p = 0, end = moments(top_ - 1); p < end; ++p) {
    if (fibres_.mutation[p] == 0) continue;
    int& source = source_of_[slot(p) / kLanes];
    if (source == 0) {
      source = static_cast<int>(mutation_.size());
      mutation_.resize(source + kLanes);
    }
    mutation_[source + slot(p) % kLanes] = fibres_.mutation[p];
  }
  for (int j = 0; j < axes_; ++j) {
    selected_ = selected_ || group.population(j).gamma != 0;
    for (int i = 0; i < axes_; ++i) {
      rates_.push_back(group.duration() * group.rate(i, j));
      if (rates_.back() != 0) outflows_[j].push_back({i, rates_.back()});
    }
  }
  for (int i = 0; i < axes_; ++i) {
    const AxisForces forces(group, i, 0);
    for (int k = 0; k <= top_; ++k) terms_.push_back(forces.at(k));
    const AxisTerms* terms = &terms_[i * (top_ + std::size_t{1})];
    set_field(i, kSlope, [&](int k) { return basis_.slope(k); });
    set_field(i, kCarry, [&](int k) { return basis_.carry(k); });
    set_field(i, kUp, [&](int k) { return basis_.up(k); });
    set_field(i, kDown, [&](int k) { return basis_.down(k); });
    set_field(i, kLeaving, [&](int k) { return terms[k].leaving; });
    set_field(i, kInside, [](int /*k*/) { return 1.0; });
    for (int b = 0; b <= 2 * kBandReach && selected_; ++b) {
      set_field(i, kBand + b, [&](int k) { return terms[k].band[b]; });
    }
  }
}

template <class Value>
void RowGenerator::set_field(int axis, int field, const Value& value) {
  constexpr std::ptrdiff_t kPack = kLanes;
  double* table = tables_.data() + neighbours_.table_place(axis, 0);
  if (axis < axes_ - 2) {
    for (int k = 0; k <= top_; ++k) table[k * kFields + field] = value(k);
  } else if (axis == axes_ - 2) {
    for (int k = 0; k <= top_; ++k) values_[top_ - k] = value(k);
    for (int k = 0; k <= top_; ++k) {
      std::memcpy(table + (k * kFields + field) * kPack, &values_[top_ - k],
                  sizeof(double) * kPack);
    }
  } else {
    for (int k = 0; k <= top_; ++k)
      table[(k / kPack * kFields + field) * kPack + k % kPack] = value(k);
  }
}

void RowGenerator::set_drift(const double* now, const double* frozen) {
  for (int i = 0; i < axes_; ++i) {
    const AxisTerms* terms = &terms_[i * (top_ + std::size_t{1})];
    set_field(i, kOwn, [&](int k) { return terms[k].own(k, now[i], frozen[i]); });
    if (!basis_.legendre())
      set_field(i, kOwn - 1, [&](int k) { return terms[k].merging(k, now[i]); });
  }
}

void RowGenerator::set_diagonal(const double* frozen) {
  for (int i = 0; i < axes_; ++i) {
    const AxisTerms* terms = &terms_[i * (top_ + std::size_t{1})];
    set_field(i, kDiagonal, [&](int k) { return terms[k].taken(k, frozen[i]); });
  }
}

}  // namespace demefit::moments
