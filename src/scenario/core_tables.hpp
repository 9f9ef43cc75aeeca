#pragma once

#include "scenario/mechanism.hpp"

// The keys and checks that every scenario has, whichever mechanisms it uses.

namespace faultline {

/// Declares the top level, [cluster], [job], [checkpoint], [recovery] and [repair].
void declare_core_tables(Scenario& scenario, Tables& tables);

Keys core_mode_keys(FailureSpec& mode);
Keys checkpoint_keys(CheckpointSpec& checkpoint);
Keys run_keys(RunSpec& run);

void check_core_tables(const Scenario& scenario, Checker& checker);
void check_core_of_mode(const FailureSpec& mode, const std::string& key, Checker& checker);

/// Returns the keys that [recovery] has, and that a failure mode can override.
template <class Spec>
Keys outage_keys(Spec& spec, const std::string& remark) {
  return {
      key("detect", spec.detect, random_time, "Time from a fault until it is noticed." + remark),
      key("diagnose", spec.diagnose, random_time,
          "Time from then until the faulty unit is found." + remark),
      key("restart", spec.restart, random_time,
          "Time from when the job has all its nodes until it computes again." + remark),
  };
}

/// Returns the keys that [checkpoint] shares with the faster tiers.
template <class Spec>
Keys save_and_load_keys(Spec& spec) {
  return {
      key("persist", spec.persist, any_time,
          "Time from the end of `cost` until an asynchronous checkpoint can be restored."),
      key("load", spec.load, random_time, "Time added to a restart that restores from this tier."),
      key("slowdown", spec.slowdown, types::Number{1, 100},
          "Factor by which writing these checkpoints in the background slows all work."),
  };
}

}  // namespace faultline
