#include "engine/faults/ageing_faults.hpp"

#include <algorithm>
#include <utility>

#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

bool ages(const Mode& mode) { return mode.lifetime && !mode.lifetime->memoryless(); }

}  // namespace

AgeingFaults::AgeingFaults(const Model& model)
    : model_(model), cohorts_(model.cluster.modes.size()), suspended_(model) {
  for (std::size_t index = 0; index < model.cluster.modes.size(); ++index) {
    if (ages(model.cluster.modes[index]))
      cohorts_[index].emplace(model, model.cluster.modes[index]);
  }
}

void AgeingFaults::restart(TrajectoryKey key) {
  key_ = key;
  in_repair_at_first_.clear();
  distant_.clear();
  beyond_.clear();
  ceiling_ = 1;
  redrawn_ = popped_ = 0;
  suspended_.clear();
  start_cohorts();
}

void AgeingFaults::take_over(std::vector<RepairTask>& tasks) {
  static constexpr Purpose purpose("clocks of units in repair at the start");
  for (RepairTask& task : tasks) {
    Fault& fault = task.fault;
    if (fault.has_clock()) in_repair_at_first_.emplace(fault.mode, fault.unit);
  }
  if (in_repair_at_first_.empty()) return;
  start_cohorts();  // again, without those units
  Stream seeds(key_, purpose);
  for (RepairTask& task : tasks) {
    if (!task.fault.has_clock()) continue;
    task.fault.origin = FaultOrigin::ageing_clock(static_cast<std::uint32_t>(clocks_.size()));
    clocks_.push_back(
        {.birth = 0, .hazard = 0, .stream = SmallStream(seeds.next()), .leads_cohort = false});
  }
}

void AgeingFaults::start_cohorts() {
  clocks_.clear();
  candidates_.clear();
  for (std::uint32_t index = 0; index < cohorts_.size(); ++index) {
    if (!cohorts_[index]) continue;
    cohorts_[index]->restart(key_);
    add_next_member(index);
  }
}

Candidate AgeingFaults::pop() {
  const Candidate candidate = candidates_.pop();
  ++popped_;
  if (std::exchange(clocks_[candidate.fault.clock()].leads_cohort, false)) {
    add_next_member(candidate.fault.mode);
  }
  if (candidates_.next_time() >= model_.usual_end) {
    for (const Distant& each : distant_) place(each.fault, each.uniform, candidate.time);
    distant_.clear();
  }
  return candidate;
}

void AgeingFaults::pass_over(const Fault& rejected, double now) { schedule(rejected, now); }

void AgeingFaults::renew(const Fault& fault, double now) {
  Clock& clock = clocks_[fault.clock()];
  clock.birth = now;
  clock.hazard = 0;
  schedule(fault, now);
}

/// A clock's residual cumulative hazard is exponential, so every running clock can be drawn anew.
/// That takes a step for each clock. So the ceiling is lowered only once wasted candidates have
/// cost more than that, and gets more headroom if they have cost little.
void AgeingFaults::follow_drift(double now, double factor) {
  const bool wasteful = 3 * factor < ceiling_ && popped_ > 2 * redrawn_;
  if (factor <= ceiling_ && !wasteful) return;
  const double headroom = 4 * popped_ < redrawn_ ? 2.8 : 1.4;
  ceiling_ = std::min(headroom * factor, model_.cluster.drift->cap);
  redrawn_ = clocks_.size();
  popped_ = 0;
  std::vector<Fault> running = std::exchange(beyond_, {});
  for (const Candidate& candidate : candidates_.events()) running.push_back(candidate.fault);
  for (const Distant& each : distant_) running.push_back(each.fault);
  candidates_.clear();
  distant_.clear();
  for (std::uint32_t index = 0; index < cohorts_.size(); ++index) {
    if (!cohorts_[index]) continue;
    cohorts_[index]->rescale(now, ceiling_);
    add_next_member(index);
  }
  for (const Fault& fault : running) {
    clocks_[fault.clock()].leads_cohort = false;
    resume(fault, now);
  }
}

void AgeingFaults::set_aside(const Fault& fault) {
  if (model_.cluster.drift) beyond_.push_back(fault);
}

void AgeingFaults::resume(const Fault& fault, double now) {
  Clock& clock = clocks_[fault.clock()];
  clock.hazard = finite_hazard(model_.cluster.modes[fault.mode], now - clock.birth);
  schedule(fault, now);
}

void AgeingFaults::add_next_member(std::uint32_t mode_index) {
  Cohort& cohort = *cohorts_[mode_index];
  std::optional<Cohort::Member> member = cohort.next();
  while (member && in_repair_at_first_.contains({mode_index, member->unit})) member = cohort.next();
  if (!member) return;
  const Mode& mode = model_.cluster.modes[mode_index];
  const Fault fault{mode_index, member->unit, mode.first_node_of(member->unit),
                    FaultOrigin::ageing_clock(static_cast<std::uint32_t>(clocks_.size()))};
  clocks_.push_back({.birth = cohort.birth(),
                     .hazard = member->hazard,
                     .stream = SmallStream(member->seed),
                     .leads_cohort = true});
  candidates_.push({member->time, clocks_.back().stream(), fault});
}

void AgeingFaults::schedule(const Fault& fault, double now) {
  const Cohort& cohort = *cohorts_[fault.mode];
  Clock& clock = clocks_[fault.clock()];
  const double uniform = open_uniform(clock.stream());
  // As -log(u) >= 1 - u, most clocks are seen to outlast the job with no logarithm.
  const double least_hazard =
      clock.hazard + (1 - uniform) / (model_.cluster.modes[fault.mode].bound * ceiling_);
  if (least_hazard > cohort.last_hazard()) return set_aside(fault);
  if (least_hazard > cohort.usual_hazard() && candidates_.next_time() < model_.usual_end) {
    distant_.push_back({fault, uniform});
  } else {
    place(fault, uniform, now);
  }
}

void AgeingFaults::place(const Fault& fault, double uniform, double now) {
  const Mode& mode = model_.cluster.modes[fault.mode];
  Clock& clock = clocks_[fault.clock()];
  clock.hazard -= portable::log(uniform) / (mode.bound * ceiling_);
  if (clock.hazard > cohorts_[fault.mode]->last_hazard()) return set_aside(fault);
  const double time = clock.birth + mode.lifetime->age_at(clock.hazard);
  candidates_.push({std::max(now, time), clock.stream(), fault});
}

}  // namespace faultline
