#include "faultline/measures/measure.hpp"

#include <algorithm>
#include <stdexcept>

namespace faultline {

std::size_t sample_columns(const Measures& measures) {
  return static_cast<std::size_t>(std::count_if(
      measures.begin(), measures.end(), [](const Measure& measure) { return measure.in_samples; }));
}

std::size_t column_of(const Measures& measures, std::string_view name) {
  for (std::size_t column = 0; column < measures.size(); ++column) {
    if (measures[column].group.empty() && measures[column].name == name) return column;
  }
  throw std::out_of_range("no measure is called " + std::string(name));
}

Tally empty_tally(const Model& model, const Measures& measures) {
  Tally tally;
  tally.counters.resize(model.job.availability_grid.times().size());
  for (const Measure& measure : measures) {
    Column& column = tally.columns.emplace_back();
    if (measure.report == Report::distribution || measure.report == Report::curve_only ||
        measure.needs_histogram) {
      column.histogram.emplace();
    }
  }
  return tally;
}

}  // namespace faultline
