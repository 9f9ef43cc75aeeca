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
inline constexpr types::Number probability{0, 1};
inline constexpr types::Number hazard_factor{1, 1e6};

/// The keys of one table.
struct Section {
  std::vector<std::string> names;  // the table's path from the top of the document
  std::string path;                // the same path as a dotted key
  Keys keys;
};

/// Returns every table of `scenario` in the order of printing, beginning with the top level.
std::vector<Section> sections_of(Scenario& scenario);

/// Gives `scenario` the optional tables that `document` has.
void open_tables(const Node& document, Scenario& scenario);

/// Returns a scenario with every optional table, and one failure mode called NAME.
Scenario scenario_with_every_table();

Keys distribution_keys(DistributionSpec& spec, bool lifetime);
Keys precision_keys(PrecisionSpec& spec);
Keys planning_keys(PlanningSpec& spec);

/// Returns the keys that say how often a mode fails. A mode has exactly one of them.
std::vector<std::string> rate_keys();

/// Returns the groups of keys of which a mode, a distribution or a prior takes only one.
std::vector<std::vector<std::string>> alternative_keys();

types::Word<Unit> units();
types::Word<Family> families();
types::Word<Effect> effects();

constexpr bool is_gpu_or_node(Unit unit) { return unit == Unit::gpu || unit == Unit::node; }

}  // namespace faultline
