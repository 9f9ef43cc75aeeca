#include "planning/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "planning/grid.hpp"

namespace faultline::planning {
namespace {

void add_figure(std::vector<Array>& arrays, const std::vector<std::string>& axes,
                const std::vector<Reading>& readings, const Figure& example) {
  const auto add = [&](std::string_view statistic, const std::string& suffix) {
    std::vector<Estimate> estimates(readings.size());
    std::transform(readings.begin(), readings.end(), estimates.begin(),
                   [&](const Reading& each) { return each[example.name].statistic(statistic); });
    const std::string long_name = fmt::format("{}: {}", statistic, example.long_name);
    add_estimates(arrays, {example.name + suffix, long_name, example.units(), axes, {}}, estimates);
  };
  add("mean", "");
  // Release 0.3 stored no quantiles for a point where the measure had no value.
  const Reading& fullest = *std::ranges::max_element(
      readings, {}, [&](const Reading& each) { return each[example.name].levels().size(); });
  for (const SummaryQuantile& quantile : fullest[example.name].levels()) {
    add(quantile.name, fmt::format("_{}", quantile.name));
  }
}

}  // namespace

void add_estimates(std::vector<Array>& arrays, const Array& like,
                   const std::vector<Estimate>& estimates) {
  // A path may hold a user's name, or be that of an axis.
  const bool is_path = like.name.find('.') != std::string::npos;
  const std::string name = is_path ? array_name(like.name, arrays) : like.name;
  const auto add = [&](const char* suffix, const char* remark, double Estimate::*field) {
    Array::Numbers values(estimates.size());
    std::transform(estimates.begin(), estimates.end(), values.begin(), std::mem_fn(field));
    arrays.push_back(
        {name + suffix, like.long_name + remark, like.units, like.axes, std::move(values)});
  };
  add("", "", &Estimate::value);
  add("_stderr", " (standard error)", &Estimate::standard_error);
  add("_low", " (lower end of the 95% interval)", &Estimate::low);
  add("_high", " (upper end of the 95% interval)", &Estimate::high);
}

void add_readings(std::vector<Array>& arrays, const std::vector<std::string>& axes,
                  const std::vector<Reading>& readings) {
  std::set<std::string> added;
  Array::Texts reasons;
  for (const Reading& reading : readings) {
    reasons.push_back(reading.reason);
    for (const Figure& figure : reading.figures) {
      if (added.insert(figure.name).second) add_figure(arrays, axes, readings, figure);
    }
  }
  arrays.push_back({"reason", "why there are no figures; empty if there are", "1", axes, reasons});
  if (!added.contains("cluster.offered_load")) return;
  Array::Texts overloads(readings.size());
  std::ranges::transform(readings, overloads.begin(), &Reading::overload);
  arrays.push_back(
      {"overload", "why the cluster cannot carry its load; empty if it can", "1", axes, overloads});
}

}  // namespace faultline::planning
