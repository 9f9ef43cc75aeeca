#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "faultline/engine/model.hpp"
#include "faultline/engine/outcome.hpp"
#include "faultline/engine/second_pass.hpp"
#include "faultline/stats/estimate.hpp"
#include "faultline/stats/tally.hpp"

namespace faultline {

/// What is reported of a measure.
enum class Report { probability, mean, distribution, curve_only };

/// What a measure's values are, which gives their unit and range. Studies store these numbers, so
/// a new one goes at the end. Only a `change` can be below 0.
enum class Quantity { flag, count, number, fraction, time, energy, node_time, change, money };

std::string units_of(Quantity quantity);

/// Which way `optimize` and `tornado` push a measure.
enum class Better { less, more };

/// How much room the planning commands give to a measure.
enum class Prominence {
  detail,    // one of many, as for each mode or size: a sweep leaves it out
  normal,    // its mean is in the files of sweeps
  headline,  // it is in the printed tables too, and keeps its quantiles
};

/// Gives a number of a trajectory, or NaN where the measure does not apply to it.
using Extractor = std::function<double(const Outcome&)>;

/// Something that is reported of the trajectories. Its column of the tally, its JSON field and its
/// datasets all follow from its line in a file of src/measures/sets/. Most measures are one number
/// of each trajectory; ratio_measure() and pooled_measure() make the other two kinds.
struct Measure {
  /// The groups that hold it, outermost first, as in {"jobs", "small"}. A part may be any name
  /// that a user gave. No group may have the path of a measure.
  std::vector<std::string> group;
  std::string name;
  std::string long_name;
  Quantity quantity;
  Better better;
  Report report;
  Extractor value;  // for a ratio, the numerator
  Prominence prominence = Prominence::normal;
  bool in_samples = false;
  double scale = 1;  // what is reported is this many times what is tallied

  Extractor denominator{};
  std::function<const PooledValues&(const Outcome&)> pooled{};

  std::shared_ptr<const SecondPassFactory> second_pass{};  // if it reads weighted_miss
  std::function<Estimate(const Column&)> estimator{};      // in place of the column's mean
  bool needs_histogram = false;                            // for the estimator

  /// Widens the estimator's interval by what other columns show.
  std::function<Estimate(const Estimate&, const Tally&)> safeguard{};

  /// The groups and the name, joined by dots.
  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::string units() const { return units_of(quantity); }

  /// Whether its mean is a ratio of sums over trajectories, as that of pooled values is too.
  [[nodiscard]] bool is_ratio() const { return denominator || pooled; }

  [[nodiscard]] bool is_in(std::string_view top_group) const {
    return group.size() == 1 && group.front() == top_group;
  }
};

/// The sum of the numerators of all trajectories over the sum of their denominators. With
/// Quantity::flag it is the share of some things that pass a test, and both must be counts.
Measure ratio_measure(std::vector<std::string> group, std::string name, std::string long_name,
                      Quantity quantity, Better better, Extractor numerator, Extractor denominator,
                      Prominence prominence = Prominence::normal);

/// The distribution of all values of all trajectories together, each with its weight.
Measure pooled_measure(std::vector<std::string> group, std::string name, std::string long_name,
                       Quantity quantity, Better better,
                       std::function<const PooledValues&(const Outcome&)> values,
                       Prominence prominence = Prominence::normal);

using Measures = std::vector<Measure>;

/// The measures of a model.
Measures measures_of(const Model& model);

/// The same with the measures of `[sla]`, and those of `run.rare`, which need a second pass over a
/// trajectory.
Measures measures_of(const Scenario& scenario, const Model& model);

/// The columns of the measures that /samples holds.
std::vector<std::size_t> sample_columns(const Measures& measures);

/// The measures that exist only in a model with their mechanism. Use only their descriptions.
Measures all_mechanism_measures();

/// The keys without which a measure has no value, if the job lacks them. Otherwise it is empty.
std::string keys_lacking_for(std::string_view measure, const JobSpec& job);

/// The column of a top-level measure. A scenario need not have any given one, not even goodput.
std::optional<std::size_t> find_column(const Measures& measures, std::string_view name);

/// The same for a measure that must exist. Throws std::out_of_range.
std::size_t column_of(const Measures& measures, std::string_view name);

/// A column for each measure, and counters for Outcome::outage_steps.
Tally empty_tally(const Model& model, const Measures& measures);

/// Gives what a tally takes of one trajectory. `row` has a place for each measure.
void fill_row(const Measures& measures, const Outcome& outcome, std::span<double> row,
              RowDetails& details);

/// The group of the ledger's accounts.
inline constexpr std::string_view ledger_group = "time";

/// The group of the parts of a cost, at the top level and in `cluster`.
inline constexpr std::string_view cost_parts_group = "cost_by_part";

/// The group that holds a set of jobs by size. Each size is named by its most GPUs.
inline constexpr std::string_view size_group = "by_size";

/// Whether the measure is in the ledger of the scenario's own `[job]`, or is one for each mode.
bool is_by_account_or_mode(const Measure& measure);

/// The names of the ledger's accounts, in the order of Account.
std::vector<std::string> account_names();

/// The same for the node-hours of a shared cluster, in the order of NodeAccount.
std::vector<std::string> node_account_names();

}  // namespace faultline
