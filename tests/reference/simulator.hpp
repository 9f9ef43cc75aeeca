#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "faultline/fabric/plan.hpp"
#include "reference/laws.hpp"

// The model of docs/model/core.md, written plainly and sharing nothing with the engine
// but the parsed scenario. Each unit has a clock in a priority queue, a clock is drawn again when
// its hazard factor changes (the engine thins), and checkpoints are events.

namespace faultline::reference {

/// What the reference takes on trust: estimates from which policies decide, and a network's plan.
struct Given {
  std::shared_ptr<const FabricPlan> fabric{};
  double fault_rate = 0;  // of a job that shrinks, at full width
  double mean_restart = 0;
  bool takes_returns = false;
  bool borrows_while_cold = false;
  bool lender_last = false;
  bool crews_triage = false;
};

struct History {
  /// The names are those of the summary: "goodput", "time.lost", "failures.gpu". A measure that
  /// does not apply to the trajectory is left out, and so is a count that stays at 0.
  std::map<std::string, double> measures;
  std::vector<std::pair<double, double>> outages;  // the last may end at infinity
};

/// A scenario with no warm-up starts new. A network is left to the full solver of `given.fabric`.
History simulate(const Scenario& scenario, Random& random, const Given& given = {});

}  // namespace faultline::reference
