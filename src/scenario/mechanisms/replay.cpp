// Replay: a mode with `log` takes its faults from a recorded log, which [replay] describes.

#include <fmt/format.h>

#include <algorithm>

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys replay_keys(ReplaySpec& replay) {
  return {
      required(
          key("nodes", replay.nodes, node_count, "Number of nodes that the modes' logs cover.")),
      required(key("span", replay.span, positive_time,
                   "Length of the logs. A replay wraps around at their end.")),
      key("together", replay.together, types::Flag{},
          "A larger cluster is covered with copies of the log. This starts them all at one point."),
      key("neighbours", replay.neighbours, types::Flag{},
          "Keeps the log's nodes in order, and only rotates them by whole pods or racks."),
  };
}

void declare_replay(Scenario& scenario, Tables& tables) {
  tables.add_optional({"replay"}, scenario.replay, replay_keys);
}

void check_log(const Scenario& scenario, const FailureSpec& mode, const std::string& key,
               Checker& checker) {
  if (!mode.log) return;
  checker.refuse_unless(mode.unit == Unit::node, key + "unit",
                        "a log can replay only the faults of nodes", R"(use "node")");
  checker.refuse(key + "repair", "the log already has the repair times", "remove it");
  checker.refuse_unless(scenario.replay.has_value(), key + "log",
                        "nothing says how many nodes and how much time the log covers",
                        "add a table [replay]");
  if (!scenario.replay || checker.invalid("replay")) return;
  const ReplaySpec& replay = *scenario.replay;
  const auto outside =
      std::find_if(mode.log->begin(), mode.log->end(), [&](const LoggedFault& fault) {
        return fault.node >= replay.nodes || fault.time > replay.span;
      });
  if (outside == mode.log->end()) return;
  checker.report(
      key + "log",
      fmt::format("entry {} is of node {} at {}, but the log has nodes 0 to {} and lasts {}",
                  outside - mode.log->begin() + 1, outside->node, exact_text(outside->time),
                  replay.nodes - 1, exact_text(replay.span)),
      "raise replay.nodes or replay.span");
}

}  // namespace

Mechanism replay_mechanism() { return {.tables = declare_replay, .check_mode = check_log}; }

}  // namespace faultline
