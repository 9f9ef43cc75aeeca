#pragma once

#include <map>

#include "faultline/store/sampler_spans.hpp"
#include "planning/pass.hpp"

namespace faultline::planning {

/// Which trajectories of a study came from earlier samplers that drew other numbers than today's.
class EarlierSamplers {
 public:
  /// Notes that `sampler` drew what `state` holds, as far as nothing else is noted of that.
  void add(std::uint64_t round, const Design& design, const DesignState& state, int sampler);

  /// Joins those of another shard.
  void add(const EarlierSamplers& other);

  /// For a round that is sampled again from its first trajectory.
  void forget(std::uint64_t round) { rounds_.erase(round); }

  /// Whether some trajectory came from different samplers at different points. Those points then
  /// do not share its faults.
  [[nodiscard]] bool breaks_pairs(std::uint64_t round) const;

  [[nodiscard]] bool empty() const { return rounds_.empty(); }
  [[nodiscard]] std::vector<PointSamplers> table() const;

  void write(ByteWriter& out) const;

  /// Throws std::runtime_error if the bytes are damaged.
  static EarlierSamplers read(ByteReader& in, int sampler);

 private:
  std::map<std::uint64_t, std::vector<SamplerSpans>> rounds_;  // the spans of each point
};

}  // namespace faultline::planning
