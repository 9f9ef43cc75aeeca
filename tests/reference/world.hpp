#pragma once

#include <functional>
#include <queue>
#include <tuple>

#include "faultline/fabric/state.hpp"
#include "reference/cluster.hpp"
#include "reference/simulator.hpp"

namespace faultline::reference {

/// Events of one instant come in this order, so that simultaneous logged faults make one outage.
enum class Kind { repair_ends, logged_fault, phase_ends, fault };

/// A fault of one mode on one unit, or on one node of a burst.
struct Incident {
  const FailureSpec* mode = nullptr;
  Span span;
  std::optional<std::size_t> clock = {};  // the clock that fired, which a repair renews
  double logged_repair = 0;
  std::uint32_t network_unit = 0;
  bool takes_copies = false;  // it has spread to a node and to the one that holds its copy

  [[nodiscard]] Unit unit() const { return mode->burst ? Unit::node : mode->unit; }
  [[nodiscard]] bool needs_repair() const { return mode->repair || mode->staged || mode->log; }
  [[nodiscard]] bool of_one_node() const {
    return needs_repair() && (unit() == Unit::gpu || unit() == Unit::node) && !mode->every;
  }
};

/// What the parts of the reference simulator share.
struct World {
  World(const Scenario& from, Random& generator, const Given& estimates)
      : scenario(from),
        random(generator),
        cluster(from.cluster),
        power(from.power.value_or(PowerSpec{})),
        heat(from.heat.value_or(HeatSpec{})),
        today(from.today.value_or(TodaySpec{})),
        now(-from.run.warmup.value_or(Duration{}).count()),
        given(estimates),
        fabric_plan(estimates.fabric) {
    if (fabric_plan) fabric.emplace(fabric_plan, FabricSolver::full).restart({generator(), 0});
    const double whole_work = from.job.work ? from.job.work->count() : HUGE_VAL;
    work = whole_work - today.work_done.count();
    horizon =
        (from.run.horizon ? from.run.horizon->count() : 100 * whole_work) - today.elapsed.count();
  }

  void at(double time, Kind kind, std::function<void()> action) {
    if (time > horizon) return;
    events_.push({.time = time, .kind = kind, .number = actions_.size()});
    actions_.push_back(std::move(action));
  }

  /// Runs the next event. Returns false if there is none.
  bool step() {
    if (events_.empty()) return false;
    const Event event = events_.top();
    events_.pop();
    now = event.time;
    std::exchange(actions_[event.number], nullptr)();
    return true;
  }

  double uniform() { return std::uniform_real_distribution()(random); }
  bool chance(double probability) { return uniform() < probability; }
  double exponential(double mean) { return mean * std::exponential_distribution()(random); }
  double time(const RandomTime& spec) { return draw(spec, random); }

  void count(const std::string& measure, double amount = 1) {
    if (now >= 0) history.measures[measure] += amount;
  }

  [[nodiscard]] bool touches_job(const Incident& incident) const {
    return in_network(incident.unit()) || cluster.touches_job(incident.unit(), incident.span);
  }

  [[nodiscard]] bool job_holds(const Incident& incident) const {
    return in_network(incident.unit()) || cluster.touches_job(incident.unit(), incident.span, true);
  }

  [[nodiscard]] std::size_t index_of(const Incident& incident) const {
    std::size_t index = 0;
    while (scenario.failures[index].name != incident.mode->name) ++index;
    return index;
  }

  const Scenario& scenario;
  Random& random;
  Cluster cluster;
  PowerSpec power;
  HeatSpec heat;
  TodaySpec today;
  double now;
  Given given;
  std::shared_ptr<const FabricPlan> fabric_plan;
  std::optional<FabricState> fabric;
  bool job_was_cut = false;
  double work = 0;
  double horizon = 0;
  bool started = false;
  bool running = false;
  std::vector<Incident> cooling_faults;
  History history;

 private:
  struct Event {
    double time;
    Kind kind;
    std::size_t number;  // in the order of scheduling

    bool operator>(const Event& other) const {
      return std::tie(time, kind, number) > std::tie(other.time, other.kind, other.number);
    }
  };

  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::vector<std::function<void()>> actions_;  // by the event's number
};

}  // namespace faultline::reference
