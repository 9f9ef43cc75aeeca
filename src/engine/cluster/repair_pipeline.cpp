#include "engine/cluster/repair_pipeline.hpp"

namespace faultline {

RepairPipeline::RepairPipeline(const ClusterModel& cluster, EventLog& log)
    : cluster_(cluster), log_(log), shortages_(cluster), hours_(cluster) {
  static const Delay no_delay;
  durations_.reserve(stage_count + 1 + cluster.modes.size());
  for (std::size_t stage = 0; stage < stage_count; ++stage) {
    const StagePlan& plan = cluster.stages[stage];
    stations_[stage] = {plan.crews, 0, Chance(plan.chance), Chance(plan.miss), {}};
    durations_.emplace_back(plan.time);
  }
  stations_[Station::plain].all = cluster.crews;
  durations_.emplace_back(
      cluster.retirement && cluster.retirement->replace ? *cluster.retirement->replace : no_delay);
  for (const Mode& mode : cluster.modes) durations_.emplace_back(mode.repair);
}

void RepairPipeline::restart(TrajectoryKey key) {
  static constexpr Purpose purpose("stages of repair");
  draws_ = Stream(key, purpose);
  shortages_.restart(key);
  hours_.restart(key);
  for (VariateStream& stream : durations_) stream.restart(key);
  for (Crews& station : stations_) {
    station.idle = station.all;
    station.waiting.clear();
  }
  in_progress_.clear();
  last_burst_ = {};
  shared_times_.clear();
}

void RepairPipeline::admit(const Fault& fault, bool by_lender, double now) {
  const Mode& mode = cluster_.modes[fault.mode];
  const Shortages::Number shortage = shortages_.catching(mode, now);
  if (!mode.staged) {
    enter({now, fault, Station::plain, RepairEnd::cured, by_lender, shortage});
  } else if (const RepairTask task{now, fault, Station::none, RepairEnd::uncured, by_lender,
                                   shortage};
             !send_on(task, 0)) {
    wait_without_crew(task);
  }
}

void RepairPipeline::order_replacement(const Fault& fault, double now) {
  enter({now, fault, Station::delivery, RepairEnd::replaced});
}

RepairEnd RepairPipeline::finish() {
  const RepairTask done = in_progress_.pop();
  release_crew(done);
  bool goes_on = false;
  if (done.station < Station::burn_in) {
    goes_on = send_on(done, done.station + 1);
  } else if (done.station == Station::burn_in && done.state == RepairEnd::uncured) {
    goes_on = !stations_[done.station].missed.happens(draws_.next()) && send_on(done, 0);
  }
  if (!goes_on && done.shortage != Shortages::none) goes_on = hold(done);
  if (!goes_on && cluster_.repair_hours) goes_on = wait_for_hours(done);
  return {done.fault, goes_on ? RepairEnd::under_way : done.state};
}

void RepairPipeline::take_over(const RepairTask& task) {
  if (find_crew(task)) in_progress_.push(task);
}

void RepairPipeline::list_tasks(std::vector<RepairTask>& tasks) const {
  in_progress_.for_each([&](const RepairTask& task) { tasks.push_back(task); });
  for (const Crews& station : stations_) {
    for (const auto& [rank, task] : station.waiting) tasks.push_back(task);
  }
}

bool RepairPipeline::hold(RepairTask task) {
  const double now = task.time;
  task.time = shortages_.release(std::exchange(task.shortage, Shortages::none), now);
  if (task.time == now) return false;
  log_.note(now, EventKind::held, task.fault.first_node);
  wait_without_crew(task);
  return true;
}

bool RepairPipeline::wait_for_hours(RepairTask task) {
  if (!cluster_.modes[task.fault.mode].keeps_hours && task.state != RepairEnd::replaced)
    return false;
  const double now = task.time;
  task.time = hours_.next_open(now);
  if (task.time == now) return false;
  log_.note(now, EventKind::after_hours, task.fault.first_node);
  task.shortage = Shortages::none;
  wait_without_crew(task);
  return true;
}

void RepairPipeline::wait_without_crew(RepairTask task) {
  task.station = Station::none;
  take_over(task);
}

bool RepairPipeline::send_on(RepairTask task, std::uint8_t stage) {
  while (stage < stage_count && !stations_[stage].entered.happens(draws_.next())) ++stage;
  if (stage == stage_count) return false;
  task.station = stage;
  if (stage != Station::burn_in) {
    task.state =
        stations_[stage].missed.happens(draws_.next()) ? RepairEnd::uncured : RepairEnd::cured;
  }
  enter(task);
  return true;
}

bool RepairPipeline::find_crew(const RepairTask& task) {
  if (task.by_lender) return true;
  Crews& station = stations_[task.station];
  if (station.idle > 0) {
    --station.idle;
    return true;
  }
  join_queue(task);
  return false;
}

void RepairPipeline::join_queue(const RepairTask& task) {
  Crews& station = stations_[task.station];
  const bool ranked = cluster_.crews_triage() && !cluster_.modes[task.fault.mode].of_network;
  station.waiting.emplace_hint(station.waiting.end(),
                               ranked ? task.fault.first_node / cluster_.triage_group : 0, task);
}

void RepairPipeline::release_crew(const RepairTask& done) {
  if (done.by_lender) return;
  Crews& station = stations_[done.station];
  if (station.waiting.empty()) {
    ++station.idle;
  } else {
    begin(station.waiting.extract(station.waiting.begin()).mapped(), done.time);
  }
}

void RepairPipeline::enter(const RepairTask& task) {
  if (find_crew(task)) begin(task, task.time);
}

void RepairPipeline::begin(RepairTask task, double now) {
  if (task.station < stage_count) {
    log_.note(now, after(EventKind::automatic_repair, task.station), task.fault.first_node);
  }
  task.time = now + time_for(task);
  in_progress_.push(task);
}

void RepairPipeline::share_time(const Fault& fault, double now) {
  if (last_burst_.struck != now || last_burst_.mode != fault.mode) {
    last_burst_ = {now, fault.mode, durations_[stage_count + 1 + fault.mode].next()};
  }
  shared_times_[fault.first_node] = last_burst_.repair;
}

double RepairPipeline::time_for(const RepairTask& task) {
  if (task.station != Station::plain) {
    return durations_[std::min<std::size_t>(task.station, stage_count)].next();
  }
  const Mode& mode = cluster_.modes[task.fault.mode];
  if (mode.logged_rate > 0) return cluster_.replay.entries[task.fault.origin.index()].repair;
  if (mode.burst && mode.burst->together) [[unlikely]] {
    if (const auto shared = shared_times_.extract(task.fault.first_node)) return shared.mapped();
  }
  return durations_[stage_count + 1 + task.fault.mode].next();
}

}  // namespace faultline
