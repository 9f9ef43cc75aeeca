#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "faultline/core/range.hpp"
#include "faultline/measures/measure.hpp"
#include "faultline/stats/tally.hpp"
#include "faultline/store/sampler_spans.hpp"

namespace faultline {

/// All that is needed to go on with a run or to merge it, except for its sample rows. A snapshot
/// holds one, and so does every result.
struct SavedRun {
  std::string scenario;  // resolved, as TOML
  int sampler = 0;       // its sampler_version, of all trajectories but those below
  std::uint64_t first = 0;
  std::vector<std::string> columns;  // by name, so that a later release can add to them
  Tally tally;
  SamplerSpans earlier_samplers{};

  [[nodiscard]] Range done() const { return {first, first + tally.trajectories}; }

  [[nodiscard]] int sampler_of(std::uint64_t trajectory) const;

  /// The samplers of all its trajectories.
  [[nodiscard]] SamplerSpans samplers() const;

  /// Notes that the trajectories to come are of that version, if it is a later one.
  void go_on_with_sampler(int version);

  /// Whether sampling these measures could have given the tally. Ask before using a stored one.
  [[nodiscard]] bool has_tally_of(const Model& model, const Measures& measures) const;

  [[nodiscard]] std::string to_bytes() const;

  /// Throws std::runtime_error if the bytes are damaged.
  static SavedRun from_bytes(std::string_view bytes);
};

}  // namespace faultline
