#pragma once

#include <cstdint>
#include <vector>

#include "faultline/core/range.hpp"

namespace faultline {

/// Trajectories that one version of the sampler drew.
struct SamplerSpan {
  Range trajectories;
  std::int64_t version = 0;

  bool operator==(const SamplerSpan&) const = default;
};

/// In order, and without overlaps.
using SamplerSpans = std::vector<SamplerSpan>;

/// Gives `span.version` to those of its trajectories that `spans` lacks.
void add_span(SamplerSpans& spans, SamplerSpan span);

/// Whether stored spans are in order, within `all`, and of versions before `sampler`.
bool are_earlier_spans(const SamplerSpans& spans, Range all, int sampler);

/// The earlier samplers of one point of a study. Its trajectories are counted from its own first.
struct PointSamplers {
  std::uint64_t round = 0;
  std::uint64_t point = 0;
  SamplerSpans spans{};
};

}  // namespace faultline
