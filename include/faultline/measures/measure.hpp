#pragma once

#include <functional>
#include <memory>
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

enum class Quantity { flag, count, number, fraction, time, energy };

inline std::string units_of(Quantity quantity) {
  return quantity == Quantity::time ? "h" : quantity == Quantity::energy ? "kWh" : "1";
}

/// One number of each trajectory. Its column of the tally, its JSON field and its datasets all
/// follow from its line in a file of src/measures/sets/.
struct Measure {
  std::string group;  // empty at the top level
  std::string name;
  std::string long_name;
  Quantity quantity;
  Report report;
  std::function<double(const Outcome&)> value;  // NaN where it does not apply
  bool in_samples = false;
  double scale = 1;  // what is reported is this many times what is tallied

  std::shared_ptr<const SecondPassFactory> look{};     // if its value needs Outcome::second_pass
  std::function<Estimate(const Column&)> estimator{};  // in place of the column's mean
  bool needs_histogram = false;                        // for its estimator

  /// Widens the estimator's interval by what other columns show.
  std::function<Estimate(const Estimate&, const Tally&)> safeguard{};

  [[nodiscard]] std::string path() const { return group.empty() ? name : group + "." + name; }
  [[nodiscard]] std::string units() const { return units_of(quantity); }
};

using Measures = std::vector<Measure>;

/// Those that /samples holds come first.
Measures measures_of(const Model& model);

/// With those of `run.rare` and `[sla]`, which take a TrajectorySampler.
Measures measures_of(const Scenario& scenario, const Model& model);

std::size_t sample_columns(const Measures& measures);

/// Those that exist only in a model that has their mechanism, for their names and quantities.
Measures all_mechanism_measures();

/// The keys without which a measure has no value, if the job lacks them; else empty.
std::string keys_lacking_for(std::string_view measure, const JobSpec& job);

/// Of a top-level measure that exists.
std::size_t column_of(const Measures& measures, std::string_view name);

/// A column for each measure, and counters for Outcome::outage_steps.
Tally empty_tally(const Model& model, const Measures& measures);

/// The group of the ledger's accounts. The other groups have a member for each failure mode.
inline constexpr std::string_view ledger_group = "time";

/// The names of the ledger's accounts, in the order of Account.
std::vector<std::string> account_names();

}  // namespace faultline
