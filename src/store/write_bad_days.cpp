#include "store/write_bad_days.hpp"

#include <algorithm>

#include "faultline/engine/drawn_model.hpp"
#include "faultline/engine/shared_model.hpp"
#include "faultline/engine/shared_outcome.hpp"
#include "faultline/engine/trace.hpp"
#include "faultline/scenario/load.hpp"

namespace faultline {
namespace {

struct BadDay {
  ServiceDay day;
  std::uint64_t trajectory = 0;
};

/// Enough for about a year, unless that would hold up the writing of the file.
std::uint64_t trajectories_to_search(const SharedModel& shared, std::uint64_t done) {
  constexpr double most_events = 1e6;
  const double wanted = std::min({std::round(hours_per_year / shared.measured_until.value()),
                                  most_events / shared.expected_events(), 400.0});
  return std::clamp<std::uint64_t>(static_cast<std::uint64_t>(wanted), 1, done);
}

void write_steps(hdf5::Group& group, const std::vector<ServiceStep>& steps) {
  std::vector<double> values;
  const auto column = [&](double ServiceStep::*field, double unit) -> std::span<const double> {
    values.clear();
    for (const ServiceStep& step : steps) values.push_back(step.*field / unit);
    return values;
  };
  const hdf5::Dataset axis =
      group.add_axis({"time", "start of the step", "h"}, column(&ServiceStep::time, 1));
  const auto add_rate = [&](const char* name, const char* long_name, double ServiceStep::*field) {
    group.add({name, long_name, "1/s"}, hdf5::Type::real, {&axis}, column(field, seconds_per_hour));
  };
  add_rate("demand", "requests that are made", &ServiceStep::demand);
  add_rate("capacity", "requests that the serving replicas can answer", &ServiceStep::capacity);
  add_rate("answered", "requests that are answered", &ServiceStep::answered);
  add_rate("on_time", "requests that are answered within the objective", &ServiceStep::on_time);
  group.add({"replicas_up", "replicas that serve"}, hdf5::Type::integer, {&axis},
            column(&ServiceStep::replicas_up, 1));
  group.add({"replicas_wanted", "replicas that are wanted"}, hdf5::Type::integer, {&axis},
            column(&ServiceStep::replicas_wanted, 1));
}

}  // namespace

void write_bad_days(hdf5::Group& file, const ResultContent& content) {
  constexpr std::size_t most_failures = 1'000'000;
  const SharedModel& shared = *content.model.shared;
  if (shared.services.empty() || content.run.done().empty()) return;
  std::optional<DrawnModel> draws;
  if (content.model.has_prior) draws.emplace(parse_scenario(content.run.scenario), content.model);
  std::vector<BadDay> worst(shared.services.size());
  double hours = 0;
  std::size_t failures = 0;
  const std::uint64_t count = trajectories_to_search(shared, content.run.done().size());
  for (std::uint64_t i = 0; i < count && failures < most_failures; ++i) {
    const TrajectoryKey key{content.summary.seed, content.run.first + i};
    if (!content.can_replay(key.index)) continue;
    Trace replay = trace(draws ? draws->draw(key).model() : content.model, key, most_failures, 0);
    failures += replay.failures.size();
    if (!replay.shared) continue;
    hours += replay.shared->hours;
    for (std::size_t service = 0; service < worst.size(); ++service) {
      ServiceDay& day = replay.worst_days[service];
      if (!worst[service].day.steps.empty() && day.missed <= worst[service].day.missed) continue;
      worst[service] = {.day = std::move(day), .trajectory = key.index};
    }
  }
  if (hours == 0) return;
  hdf5::Group group = file.add_group("bad_days");
  for (std::size_t service = 0; service < worst.size(); ++service) {
    hdf5::Group own = group.add_group(std::to_string(service));
    own.set("service", shared.services[service].name);
    own.set("trajectory", static_cast<std::int64_t>(worst[service].trajectory));
    own.set_real("days", hours / 24);
    own.set_real("end", worst[service].day.end);
    write_steps(own, worst[service].day.steps);
  }
}

}  // namespace faultline
