#pragma once

#include <functional>
#include <queue>
#include <tuple>

#include "faultline/fabric/state.hpp"
#include "reference/cluster.hpp"
#include "reference/simulator.hpp"

namespace faultline::reference {

/// At one instant, events come in this order. So logged faults of one instant make one outage.
enum class Kind { repair_ends, logged_fault, phase_ends, fault };

/// One mode on one unit, or on one node of a burst.
struct Incident {
  const FailureSpec* mode = nullptr;
  Span span;
  std::optional<std::size_t> clock = {};  // to be renewed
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
        today(from.today.value_or(TodaySpec{})),
        now(-from.run.warmup.value_or(Duration{}).count()),
        given(estimates),
        fabric_plan(estimates.fabric) {
    if (fabric_plan) fabric.emplace(fabric_plan).restart({generator(), 0});
    const double whole_work = from.job.work ? from.job.work->count() : HUGE_VAL;
    work = whole_work - today.work_done.count();
    horizon =
        (from.run.horizon ? from.run.horizon->count() : 100 * whole_work) - today.elapsed.count();
  }

  void at(double time, Kind kind, std::function<void()> action) {
    if (time <= horizon) events_.push({time, kind, ++scheduled_, std::move(action)});
  }

  /// False if nothing is left to happen.
  bool step() {
    if (events_.empty()) return false;
    const Event event = events_.top();
    events_.pop();
    now = event.time;
    event.action();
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
  TodaySpec today;
  double now;
  Given given;
  std::shared_ptr<const FabricPlan> fabric_plan;
  std::optional<ReferenceFabricState> fabric;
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
    std::uint64_t number;
    std::function<void()> action;

    bool operator>(const Event& other) const {
      return std::tie(time, kind, number) > std::tie(other.time, other.kind, other.number);
    }
  };

  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::uint64_t scheduled_ = 0;
};

}  // namespace faultline::reference
