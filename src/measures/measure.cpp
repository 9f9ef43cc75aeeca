#include "faultline/measures/measure.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace faultline {

std::string units_of(Quantity quantity) {
  switch (quantity) {
    case Quantity::time:
      return "h";
    case Quantity::energy:
      return "kWh";
    case Quantity::node_time:
      return "node h";
    case Quantity::money:
      return "money";
    default:
      return "1";
  }
}

std::string Measure::path() const {
  std::string text;
  for (const std::string& part : group) text += part + ".";
  return text + name;
}

Measure ratio_measure(std::vector<std::string> group, std::string name, std::string long_name,
                      Quantity quantity, Better better, Extractor numerator, Extractor denominator,
                      Prominence prominence) {
  return {.group = std::move(group),
          .name = std::move(name),
          .long_name = std::move(long_name),
          .quantity = quantity,
          .better = better,
          .report = quantity == Quantity::flag ? Report::probability : Report::mean,
          .value = std::move(numerator),
          .prominence = prominence,
          .denominator = std::move(denominator)};
}

Measure pooled_measure(std::vector<std::string> group, std::string name, std::string long_name,
                       Quantity quantity, Better better,
                       std::function<const PooledValues&(const Outcome&)> values,
                       Prominence prominence) {
  Extractor sum = [values](const Outcome& outcome) { return values(outcome).totals().sum; };
  return {.group = std::move(group),
          .name = std::move(name),
          .long_name = std::move(long_name),
          .quantity = quantity,
          .better = better,
          .report = Report::distribution,
          .value = std::move(sum),
          .prominence = prominence,
          .pooled = std::move(values)};
}

std::vector<std::size_t> sample_columns(const Measures& measures) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < measures.size(); ++column) {
    if (measures[column].in_samples) columns.push_back(column);
  }
  return columns;
}

std::optional<std::size_t> find_column(const Measures& measures, std::string_view name) {
  for (std::size_t column = 0; column < measures.size(); ++column) {
    if (measures[column].group.empty() && measures[column].name == name) return column;
  }
  return std::nullopt;
}

std::size_t column_of(const Measures& measures, std::string_view name) {
  if (const auto column = find_column(measures, name)) return *column;
  throw std::out_of_range("no measure is called " + std::string(name));
}

Tally empty_tally(const Model& model, const Measures& measures) {
  Tally tally;
  tally.counters.resize(model.job.availability_grid.times().size());
  for (const Measure& measure : measures) {
    Column& column = tally.columns.emplace_back();
    if (measure.is_ratio()) {
      column.denominators.emplace();
      if (measure.pooled) column.pooled.emplace();
    } else if (measure.report == Report::distribution || measure.report == Report::curve_only ||
               measure.needs_histogram) {
      column.histogram.emplace();
    }
  }
  return tally;
}

void fill_row(const Measures& measures, const Outcome& outcome, std::span<double> row,
              RowDetails& details) {
  details.clear();
  for (std::size_t column = 0; column < row.size(); ++column) {
    const Measure& measure = measures[column];
    row[column] = measure.value(outcome);
    if (measure.denominator) details.set_denominator(column, measure.denominator(outcome));
    if (measure.pooled) details.set_pooled(column, measure.pooled(outcome));
  }
}

bool is_by_account_or_mode(const Measure& measure) {
  return measure.is_in(ledger_group) || measure.is_in("failures") ||
         measure.is_in("interruptions_by_mode") || measure.is_in("time_by_mode") ||
         measure.is_in("slowdown_by_mode");
}

}  // namespace faultline
