#pragma once

#include "measures/measure_list.hpp"

// Turns what a trajectory used into money. docs/model/money.md has the formulas.

namespace faultline {

/// What one payer used: `[job]`, a team or the whole of a shared cluster.
struct Usage {
  double gpu_hours = 0;       // of its own GPUs
  double reserved_gpus = 0;   // that a reservation is for
  double given_up_gpus = 0;   // held only until today; negative if GPUs are added today
  double loan_gpu_hours = 0;  // of borrowed GPUs, which no reservation covers
  double kwh = 0;
  double repairs = 0;  // in money, as each mode has its own price
  double crew_hours = 0;
  double hours_late = 0;
  std::optional<double> term{};  // in place of the reservation's
};

/// The model is the one that was drawn for the outcome.
using UsageOf = std::function<Usage(const Model&, const Outcome&)>;

double gpus_of_job(const Model& model);

/// The GPUs that `[job]` pays for. On a shared cluster they are only those that it held.
Usage gpus_held(const Model& model, const Outcome& o);

/// The energy of `[job]`, and the part that gave no kept work. The model must have `[power]`.
double kwh_used(const Model& model, const Outcome& o);
double kwh_wasted(const Model& model, const Outcome& o);

Usage usage_of_job(const Model& model, const Outcome& o);

/// What `[job]` owes already for each part of its cost, and for how long that has paid.
SpentSpec money_owed(const Model& model);

/// The sum of those parts.
double total_owed(const Model& model);

/// `failures_of` gives the number of failures of the mode with that index.
template <class Failures>
double cost_of_repairs(const Model& model, Failures failures_of) {
  double sum = 0;
  for (std::size_t mode = 0; mode < model.repair_prices.size(); ++mode) {
    sum += model.repair_prices[mode] * static_cast<double>(failures_of(mode));
  }
  return sum;
}

/// The model must have prices.
double cost_of(const Model& model, const Usage& usage);

/// The measure `cost` of a group.
Measure cost_measure(MeasureList& list, std::vector<std::string> group, std::string long_name,
                     const UsageOf& usage_of);

/// Adds `cost_by_part` to a group, if the model has a part that it can name.
void add_cost_parts(MeasureList& list, std::vector<std::string> group, const UsageOf& usage_of);

/// Whether the results break the cost down. A bare price of GPU-hours and energy gives only the
/// total, so that runs which were stored with just that column can be resumed.
bool is_itemised(const Model& model);

/// Divides the cost of `[job]` by the millions of tokens in its kept work.
Extractor per_million_tokens(MeasureList& list, Extractor cost);

}  // namespace faultline
