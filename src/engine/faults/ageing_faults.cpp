#include "engine/faults/ageing_faults.hpp"

#include <algorithm>
#include <utility>

#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

bool ages(const Mode& mode) { return mode.lifetime && !mode.lifetime->memoryless(); }

}  // namespace

AgeingFaults::AgeingFaults(const Model& model)
    : model_(model),
      next_members_(static_cast<std::size_t>(std::ranges::count_if(model.cluster.modes, ages))),
      first_in_cohorts_(next_members_.size()),
      suspended_(model) {
  if (next_members_.empty()) return;
  cohorts_.reserve(next_members_.size());
  for (std::uint32_t mode = 0; mode < model.cluster.modes.size(); ++mode) {
    cohort_of_mode_.push_back(static_cast<std::uint32_t>(cohorts_.size()));
    if (ages(model.cluster.modes[mode])) cohorts_.emplace_back(model, mode);
  }
}

void AgeingFaults::restart(TrajectoryKey key) {
  key_ = key;
  for (Cohort& cohort : cohorts_) cohort.include_all();
  distant_.clear();
  beyond_.clear();
  ceiling_ = 1;
  redrawn_ = popped_ = 0;
  suspended_.clear();
  start_cohorts();
}

void AgeingFaults::take_over(std::vector<RepairTask>& tasks) {
  static constexpr Purpose purpose("clocks of units in repair at the start");
  bool any = false;
  for (const RepairTask& task : tasks) {
    if (task.fault.has_clock()) cohort_of(task.fault).exclude(task.fault.unit);
    any |= task.fault.has_clock();
  }
  if (!any) return;
  start_cohorts();  // again, without those units
  Stream seeds(key_, purpose);
  for (RepairTask& task : tasks) {
    if (!task.fault.has_clock()) continue;
    task.fault.origin = FaultOrigin::ageing_clock(static_cast<std::uint32_t>(clocks_.size()));
    clocks_.push_back({.birth = 0, .hazard = 0, .stream = SmallStream(seeds.next())});
  }
}

void AgeingFaults::start_cohorts() {
  clocks_.clear();
  own_.clear();
  for (std::uint32_t index = 0; index < cohorts_.size(); ++index) {
    cohorts_[index].restart(key_);
    add_next_member(index);
  }
}

Candidate AgeingFaults::pop() {
  ++popped_;
  Candidate candidate;
  if (next_time_ < own_.next_time()) {
    candidate = next_members_[first_in_cohorts_.winner()];
    add_next_member(first_in_cohorts_.winner());
  } else {
    candidate = own_.pop();
    look_ahead();
  }
  if (next_time_ >= model_.usual_end) place_distant(candidate.time);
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
  own_.for_each([&](const Candidate& candidate) { running.push_back(candidate.fault); });
  for (const Distant& each : distant_) running.push_back(each.fault);
  own_.clear();
  distant_.clear();
  for (std::uint32_t index = 0; index < cohorts_.size(); ++index) {
    if (next_members_[index].time < never) running.push_back(next_members_[index].fault);
    cohorts_[index].rescale(now, ceiling_);
    add_next_member(index);
  }
  for (const Fault& fault : running) resume(fault, now);
}

void AgeingFaults::set_aside(const Fault& fault) {
  if (model_.cluster.drift) beyond_.push_back(fault);
}

void AgeingFaults::resume(const Fault& fault, double now) {
  Clock& clock = clocks_[fault.clock()];
  clock.hazard = finite_hazard(model_.cluster.modes[fault.mode], now - clock.birth);
  schedule(fault, now);
}

void AgeingFaults::add_next_member(std::uint32_t index) {
  Cohort& cohort = cohorts_[index];
  Candidate& next = next_members_[index];
  next.time = never;
  if (const std::optional<Cohort::Member> member = cohort.next()) {
    const Fault fault{cohort.mode(), member->unit, member->first_node,
                      FaultOrigin::ageing_clock(static_cast<std::uint32_t>(clocks_.size()))};
    SmallStream stream(member->seed);
    next = {member->time, stream(), fault};
    clocks_.push_back({.birth = cohort.birth(), .hazard = member->hazard, .stream = stream});
  }
  first_in_cohorts_.set(index, next.time);
  look_ahead();
}

/// As -log(u) >= 1 - u, most clocks are seen to outlast the job with no logarithm.
bool AgeingFaults::surely_passes(double hazard, const Fault& fault, double uniform) const {
  const double bound = model_.cluster.modes[fault.mode].bound * ceiling_;
  return 1 - uniform > (hazard - clocks_[fault.clock()].hazard) * bound;
}

void AgeingFaults::schedule(const Fault& fault, double now) {
  const double uniform = open_uniform(clocks_[fault.clock()].stream());
  if (surely_passes(cohort_of(fault).usual_hazard(), fault, uniform) &&
      next_time_ < model_.usual_end) {
    distant_.push_back({fault, uniform});
  } else {
    place(fault, uniform, now);
  }
}

void AgeingFaults::place_distant(double now) {
  for (const Distant& each : distant_) place(each.fault, each.uniform, now);
  distant_.clear();
}

void AgeingFaults::place(const Fault& fault, double uniform, double now) {
  const double last_hazard = cohort_of(fault).last_hazard();
  if (surely_passes(last_hazard, fault, uniform)) return set_aside(fault);
  const Mode& mode = model_.cluster.modes[fault.mode];
  Clock& clock = clocks_[fault.clock()];
  clock.hazard -= portable::log(uniform) / (mode.bound * ceiling_);
  if (clock.hazard > last_hazard) return set_aside(fault);
  const double time = clock.birth + mode.lifetime->age_at(clock.hazard);
  own_.push({std::max(now, time), clock.stream(), fault});
  look_ahead();
}

}  // namespace faultline
