#include "planning/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/text.hpp"

namespace faultline::planning {

bool is_cut_off(const Base& base, const Reading& reading) {
  return base.scenario.job.work && reading["completed"].mean.value < 1;
}

InputError none_valid(const Base& base, const std::string& noun, const Reading& first) {
  return InputError({{base.name},
                     "",
                     fmt::format("none of the {} is valid; the first: {}", noun, first.reason),
                     ""});
}

void add_warnings(Page& page, const Base& base, const std::vector<Reading>& readings,
                  const std::string& noun) {
  std::vector<const Reading*> invalid;
  std::uint64_t censored = 0;
  for (const Reading& reading : readings) {
    if (!reading.valid() && reading.reason != not_sampled && reading.overload.empty())
      invalid.push_back(&reading);
    if (is_cut_off(base, reading)) ++censored;
  }
  if (invalid.size() == readings.size()) throw none_valid(base, noun, readings.front());
  const std::string all = with_commas(readings.size());
  if (!invalid.empty()) {
    page.warnings.push_back(fmt::format("{} of {} {} are invalid; the first: {}",
                                        with_commas(invalid.size()), all, noun,
                                        invalid.front()->reason));
  }
  const auto starts_new = [](const Reading& each) { return !each.no_steady_state.empty(); };
  if (const auto first = std::ranges::find_if(readings, starts_new); first != readings.end()) {
    page.warnings.push_back(fmt::format(
        "{} of {} {} have no steady state, so they start new, with nothing in repair; the first: "
        "{}",
        with_commas(static_cast<std::uint64_t>(std::ranges::count_if(readings, starts_new))), all,
        noun, first->no_steady_state));
  }
  const auto is_overloaded = [](const Reading& each) { return !each.overload.empty(); };
  if (const auto first = std::ranges::find_if(readings, is_overloaded); first != readings.end()) {
    page.warnings.push_back(fmt::format(
        "in {} of {} {} the cluster cannot carry its load, so {}; in the first, {}",
        with_commas(static_cast<std::uint64_t>(std::ranges::count_if(readings, is_overloaded))),
        all, noun,
        first->valid() ? "their waits are too low, or depend on run.horizon" : "they are left out",
        first->overload));
  }
  if (censored > 0) {
    page.warnings.push_back(
        fmt::format("in {} of {} {} some trajectories reached run.horizon with work left, and "
                    "completion_time leaves those out{}",
                    with_commas(censored), all, noun,
                    base.scenario.cost ? ", and the cost is only that up to the horizon" : ""));
  }
}

}  // namespace faultline::planning
