// Prints the seconds to plan a scenario's fabric, the peak megabytes, and the seconds that the
// fabric takes for each fault of any kind, with its repair and its restart of the job.

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "faultline/fabric/state.hpp"
#include "faultline/scenario/load.hpp"
#include "timing.hpp"

namespace {

using namespace faultline;

struct FabricEvent {
  double hours;
  std::size_t mode;
  std::uint32_t unit;
  bool mends;
};

/// The modes have an afr or an mtbf, and their repairs a mean.
std::vector<FabricEvent> history(const Scenario& scenario, const FabricPlan& plan, double hours) {
  Stream stream({1, 0}, Purpose("history"));
  const auto wait = [&](double mean) { return -mean * std::log(open_uniform(stream.next())); };
  std::vector<FabricEvent> events;
  for (std::size_t mode = 0; mode < scenario.failures.size(); ++mode) {
    const FailureSpec& spec = scenario.failures[mode];
    auto units = static_cast<std::uint32_t>(spec.unit == Unit::job ? 1 : scenario.cluster.nodes);
    if (in_network(spec.unit)) units = plan.units(mode);
    const double between = (spec.mtbf ? spec.mtbf->count() : 8766 / spec.afr.value()) / units;
    for (double time = wait(between); time < hours;) {
      const std::uint32_t unit = choose(stream.next(), units).index;
      events.push_back({time, mode, unit, false});
      if (spec.repair) {
        const double mean = std::get<DistributionSpec>(*spec.repair).mean.value().count();
        events.push_back({time + wait(mean), mode, unit, true});
      }
      time += wait(between);
    }
  }
  std::sort(events.begin(), events.end(), [](auto& a, auto& b) { return a.hours < b.hours; });
  return events;
}

void replay(const FabricEvent& event, Unit unit, FabricState& state) {
  bool interrupts = !event.mends;
  if (in_network(unit)) {
    interrupts &=
        !(event.mends ? state.mend(event.mode, event.unit) : state.fail(event.mode, event.unit))
             .empty();
  } else if (unit == Unit::node) {
    event.mends ? state.server_up(event.unit) : state.server_down(event.unit);
  }
  if (interrupts) state.restart_job();
  static_cast<void>(state.pace());  // flows are rerouted only when it is read
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) {
    std::fputs("usage: faultline-bench-fabric SCENARIO.toml fast|full DAYS [KEY=VALUE]...\n",
               stderr);
    return 2;
  }
  std::vector<Override> overrides;
  for (int i = 4; i < argc; ++i) overrides.push_back({argv[i]});
  const Scenario scenario = load_scenario(argv[1], overrides);
  std::shared_ptr<const FabricPlan> plan;
  const double planning = seconds_each(1, [&] { plan = std::make_shared<FabricPlan>(scenario); });
  FabricState state(
      plan, std::string_view(argv[2]) == "full" ? FabricSolver::full : FabricSolver::incremental);
  const std::vector<FabricEvent> events = history(scenario, *plan, 24 * std::stod(argv[3]));
  const double replaying = seconds_each(1, [&] {
    for (const FabricEvent& event : events)
      replay(event, scenario.failures[event.mode].unit, state);
  });
  const auto faults = std::count_if(events.begin(), events.end(), [](auto& e) { return !e.mends; });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%g %g %g\n", planning, static_cast<double>(usage.ru_maxrss) / 1024,
              replaying / std::max(1.0, static_cast<double>(faults)));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
