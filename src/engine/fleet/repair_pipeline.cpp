#include "engine/fleet/repair_pipeline.hpp"

namespace faultline {
namespace {

constexpr auto burn_in_station = static_cast<std::uint8_t>(Stage::burn_in);

}  // namespace

RepairPipeline::RepairPipeline(const Model& model, Logbook& log)
    : model_(model), log_(log), shortages_(model) {
  static const Delay no_delay;
  for (std::size_t stage = 0; stage < stage_count; ++stage) {
    const StagePlan& plan = model.stages[stage];
    stations_[stage] = {plan.crews, 0, Chance(plan.chance), Chance(plan.miss), {}};
    durations_.emplace_back(plan.time);
  }
  stations_[plain_station].crews = model.crews;
  durations_.emplace_back(model.retirement && model.retirement->replace ? *model.retirement->replace
                                                                        : no_delay);
  for (const Mode& mode : model.modes) durations_.emplace_back(mode.repair);
}

void RepairPipeline::restart(TrajectoryKey key) {
  static constexpr Purpose purpose("stages of repair");
  luck_ = Stream(key, purpose);
  shortages_.restart(key);
  for (VariateStream& stream : durations_) stream.restart(key);
  for (Station& station : stations_) {
    station.idle_crews = station.crews;
    station.waiting.clear();
  }
  in_progress_.clear();
}

void RepairPipeline::admit(const Fault& fault, double now) {
  const Mode& mode = model_.modes[fault.mode];
  const Shortages::Number shortage = shortages_.catching(mode, now);
  if (!mode.staged) {
    enter({now, fault, plain_station, Mended::cured, shortage});
  } else if (const Task task{now, fault, no_station, Mended::uncured, shortage};
             !send_on(task, 0)) {
    wait_without_crew(task);
  }
}

void RepairPipeline::order_replacement(const Fault& fault, double now) {
  enter({now, fault, delivery, Mended::replaced});
}

Mended RepairPipeline::finish() {
  const Task done = in_progress_.pop();
  Station& station = stations_[done.station];
  if (station.waiting.empty()) {
    ++station.idle_crews;
  } else {
    begin(station.waiting.pop(), done.time);
  }
  bool goes_on = false;
  if (done.station < burn_in_station) {
    goes_on = send_on(done, done.station + 1);
  } else if (done.station == burn_in_station && done.state == Mended::uncured) {
    goes_on = !station.missed.happens(luck_.next()) && send_on(done, 0);
  }
  if (!goes_on && done.shortage != Shortages::none) goes_on = hold(done);
  return {done.fault, goes_on ? Mended::under_way : done.state};
}

bool RepairPipeline::hold(Task task) {
  const double now = task.time;
  task.time = shortages_.release(std::exchange(task.shortage, Shortages::none), now);
  if (task.time == now) return false;
  log_.note(now, Happening::held, task.fault.first_node);
  wait_without_crew(task);
  return true;
}

void RepairPipeline::wait_without_crew(Task task) {
  task.station = no_station;
  --stations_[no_station].idle_crews;
  in_progress_.push(task);
}

bool RepairPipeline::send_on(Task task, std::uint8_t stage) {
  while (stage < stage_count && !stations_[stage].entered.happens(luck_.next())) ++stage;
  if (stage == stage_count) return false;
  task.station = stage;
  if (stage != burn_in_station) {
    task.state = stations_[stage].missed.happens(luck_.next()) ? Mended::uncured : Mended::cured;
  }
  enter(task);
  return true;
}

void RepairPipeline::enter(const Task& task) {
  Station& station = stations_[task.station];
  if (station.idle_crews == 0) {
    station.waiting.push(task);
    return;
  }
  --station.idle_crews;
  begin(task, task.time);
}

void RepairPipeline::begin(Task task, double now) {
  std::size_t duration = stage_count;
  if (task.station < stage_count) {
    duration = task.station;
    log_.note(now, after(Happening::automatic_repair, task.station), task.fault.first_node);
  } else if (task.station == plain_station) {
    duration = stage_count + 1 + task.fault.mode;
  }
  const bool logged =
      task.station == plain_station && model_.modes[task.fault.mode].logged_rate > 0;
  task.time =
      now + (logged ? model_.replay.entries[task.fault.unit].repair : durations_[duration].next());
  in_progress_.push(task);
}

}  // namespace faultline
