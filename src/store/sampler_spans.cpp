#include "faultline/store/sampler_spans.hpp"

#include <algorithm>

namespace faultline {

void add_span(SamplerSpans& spans, SamplerSpan span) {
  SamplerSpans joined;
  const auto append = [&](Range range, std::int64_t version) {
    if (range.first >= range.end) return;
    if (!joined.empty() && joined.back().version == version &&
        joined.back().trajectories.end == range.first) {
      joined.back().trajectories.end = range.end;
    } else {
      joined.push_back({range, version});
    }
  };
  Range rest = span.trajectories;
  for (const SamplerSpan& known : spans) {
    append({rest.first, std::min(rest.end, known.trajectories.first)}, span.version);
    append(known.trajectories, known.version);
    rest.first = std::max(rest.first, known.trajectories.end);
  }
  append(rest, span.version);
  spans = std::move(joined);
}

bool are_earlier_spans(const SamplerSpans& spans, Range all, int sampler) {
  for (const auto& [range, version] : spans) {
    if (range.first < all.first || range.first >= range.end || range.end > all.end || version < 1 ||
        version >= sampler) {
      return false;
    }
    all.first = range.end;
  }
  return true;
}

}  // namespace faultline
