#include "engine/sla/shortfall.hpp"

#include <algorithm>

namespace faultline {

/// With starts and ends both in order, unit number i + spares lacks a spare until end number i.
void Shortfall::add_up(double from, double to, DownHours& hours) {
  starts_.clear();
  ends_.clear();
  if (spans_.size() > spares_) list_crowded_spans(from, to);
  spans_.clear();
  std::ranges::sort(starts_);
  std::ranges::sort(ends_);
  for (std::size_t i = 0; i + spares_ < starts_.size(); ++i) {
    if (starts_[i + spares_] < ends_[i]) hours.add(0, starts_[i + spares_], ends_[i]);
  }
}

/// Sorting costs as much as sampling does, and most spans need none. So time is cut into cells, and
/// a span is listed only if it touches a cell that more spans touch than there are spares.
void Shortfall::list_crowded_spans(double from, double to) {
  const double per_hour = static_cast<double>(spans_.size()) / (to - from);
  const auto cell_of = [&](double time) {
    return static_cast<std::size_t>(static_cast<std::int64_t>((time - from) * per_hour));
  };
  cells_.assign(spans_.size() + 3, 0);
  for (const Span& span : spans_) {
    ++cells_[cell_of(span.from) + 1];
    --cells_[cell_of(span.to) + 2];
  }
  // Each entry becomes the number of crowded cells before it.
  const auto spares = static_cast<std::int32_t>(spares_);
  std::int32_t touching = 0;
  std::int32_t crowded = 0;
  for (std::int32_t& cell : cells_) {
    touching += cell;
    cell = crowded += touching > spares ? 1 : 0;
  }
  if (crowded == 0) return;
  for (const Span& span : spans_) {
    if (cells_[cell_of(span.to) + 1] == cells_[cell_of(span.from)]) continue;
    starts_.push_back(span.from);
    ends_.push_back(span.to);
  }
}

}  // namespace faultline
