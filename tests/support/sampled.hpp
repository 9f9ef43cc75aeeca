#pragma once

#include <string>
#include <vector>

#include "faultline/measures/results.hpp"
#include "faultline/scenario/load.hpp"

namespace faultline::test {

/// A scenario sampled on one thread, through the same measures and tally as in a run.
struct Sampled {
  Sampled(const std::string& toml, std::uint64_t trajectories,
          const std::vector<Override>& overrides = {});

  [[nodiscard]] Estimate mean(const std::string& name) const { return summary.at(name).mean; }
  [[nodiscard]] Estimate time(const std::string& account) const {
    return summary.at("time", account).mean;
  }
  [[nodiscard]] Curve curve(const std::string& name) const;

  Scenario scenario;
  Model model;
  Measures measures;
  Tally tally;
  Summary summary;
};

}  // namespace faultline::test
