#pragma once

#include <string>
#include <vector>

#include "faultline/core/limits.hpp"
#include "faultline/scenario/scenario.hpp"
#include "scenario/key.hpp"
#include "scenario/value_types.hpp"

// Each key is declared once: in core_tables.cpp, failure_modes.cpp or a file of mechanisms/.
// Reading, suggestions, overrides, priors, the resolved scenario and docs/reference/keys.md all
// follow from that declaration.

namespace faultline {

inline constexpr types::Time any_time{.may_be_zero = true};
inline constexpr types::Time positive_time{.may_be_zero = false};
inline constexpr types::TimeOrDistribution random_time;
inline constexpr types::Whole node_count{1, limits::nodes};
inline constexpr types::Whole job_priority{-1'000'000'000'000, 1'000'000'000'000};
inline constexpr types::Number rate_in_a_list{0, 1e15};
inline constexpr types::Numbers daily_rates{rate_in_a_list, 1440};  // one a minute at most
inline constexpr types::Numbers weekly_rates{rate_in_a_list, 7 * daily_rates.most};
inline constexpr types::Number probability{0, 1};
inline constexpr types::Number hazard_factor{1, 1e6};

/// The keys of one table.
struct Section {
  std::vector<std::string> names;  // the table's path from the top of the document
  std::string path;                // the same path as a dotted key
  Keys keys;

  /// Such a table, as [jobs.NAME.checkpoint], has the keys of one at the top level.
  [[nodiscard]] bool is_own_table_of_job() const { return names.size() > 2 && names[0] == "jobs"; }
};

/// Returns every table of `scenario` in the order of printing, beginning with the top level.
std::vector<Section> sections_of(Scenario& scenario);

/// Gives `scenario` the optional tables that `document` has.
void open_tables(const Node& document, Scenario& scenario);

/// Returns a scenario with every optional table, and a failure mode, team, job and service called
/// NAME.
Scenario scenario_with_every_table();

Keys distribution_keys(DistributionSpec& spec, bool lifetime);
Keys precision_keys(PrecisionSpec& spec);
Keys planning_keys(PlanningSpec& spec);

/// Returns the keys that say how often a mode fails. A mode has exactly one of them.
std::vector<std::string> rate_keys();

/// Returns the groups of keys of which a mode, a job, a distribution or a prior takes only one.
std::vector<std::vector<std::string>> alternative_keys();

types::Word<Unit> units();
types::Word<Family> families();
types::Word<Effect> effects();

/// Only a scenario with other jobs or with services may leave out [job]. This holds before its keys
/// are read, too.
inline bool expects_job(const Scenario& scenario) {
  if (scenario.is_contract_alone()) return false;
  const bool has_others = !scenario.jobs.empty() || scenario.origins.contains("jobs") ||
                          !scenario.services.empty() || scenario.origins.contains("services");
  return !has_others || scenario.has_job() || scenario.origins.contains("job");
}

constexpr bool is_gpu_or_node(Unit unit) { return unit == Unit::gpu || unit == Unit::node; }

}  // namespace faultline
