#include "reference/training.hpp"

#include <numeric>

#include "reference/gpu.hpp"

namespace faultline::reference {

History simulate(const Scenario& scenario, Random& random, const Given& given) {
  return Training(scenario, random, given).run();
}

Training::Training(const Scenario& scenario, Random& random, const Given& given)
    : world_(scenario, random, given),
      modes_(all_modes(scenario)),
      hazards_(world_, modes_, [this](const Incident& incident) { strike(incident); }),
      operators_(world_, hazards_, [this] { fleet_changed(); }),
      storage_(world_, hazards_.first_fault_rate()),
      elastic_(scenario.elastic.value_or(ElasticSpec{})),
      steady_pace_(storage_.pace * (by_replica() ? elastic_.slowdown : 1) *
                   Gpu::hottest_at_start(world_).pace),
      seat_of_(world_.cluster.size()) {
  if (elastic_.policy == Elasticity::wait) elastic_ = {Elasticity::wait, scenario.job.nodes};
  replicas_.resize(static_cast<std::size_t>(scenario.job.nodes / *elastic_.replica_nodes));
  for (std::size_t node = 0; node < seat_of_.size(); ++node) {
    seat_of_[node] = operators_.first_seat_of(node);
  }
}

std::vector<FailureSpec> Training::all_modes(const Scenario& scenario) {
  std::vector<FailureSpec> modes = scenario.failures;
  const DiagnosisSpec diagnosis = scenario.diagnosis.value_or(DiagnosisSpec{});
  for (const char* name : {"grow", "false_alarm"}) {
    FailureSpec& drain = modes.emplace_back();
    drain.name = name;
    drain.unit = Unit::job;
    drain.effect = Effect::drain;
    drain.idle_factor = 0;
    drain.rung = Rung::in_job;
  }
  modes.back().mtbf = diagnosis.policy == Policy::c4d ? diagnosis.c4d->false_alarm_every
                                                      : diagnosis.false_alarm_every;
  modes.emplace_back().name = "group";
  modes.back().repair = diagnosis.group.value_or(GroupSpec{}).hold;
  modes.emplace_back().name = "today";
  modes.back().repair = scenario.today.value_or(TodaySpec{}).repair;
  return modes;
}

const FailureSpec& Training::mode_called(const std::string& name) const {
  return *std::find_if(modes_.rbegin(), modes_.rend(),
                       [&](const FailureSpec& mode) { return mode.name == name; });
}

History Training::run() {
  hazards_.start();
  world_.at(0, Kind::phase_ends, [this] {
    std::vector<std::int64_t> nodes(world_.cluster.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    std::shuffle(nodes.begin(), nodes.end(), world_.random);
    nodes.resize(static_cast<std::size_t>(world_.today.nodes_in_repair()));
    const auto stated = world_.today.in_repair.value_or(0);
    if (const auto* named = std::get_if<std::vector<std::int64_t>>(&stated)) {
      nodes.assign(named->rbegin(), named->rend());
    }
    for (const std::int64_t node : nodes) {
      take_out({&mode_called("today"),
                {static_cast<std::size_t>(node), static_cast<std::size_t>(node + 1)}},
               true);
    }
    world_.at(0, Kind::phase_ends, [this] { begin(); });
  });
  while (state_ != State::done && !world_.history.measures.contains("gave up") && world_.step()) {
  }
  return finish();
}

void Training::begin() {
  world_.started = true;
  world_.job_was_cut = false;
  operators_.fill_job(true);
  world_.history.outages.emplace_back(0, HUGE_VAL);
  hazards_.refresh_job_dependent();
  try_to_restart();
}

/// Adds the time since the last call to the account of the present state.
void Training::book() {
  const double spent = world_.now - std::exchange(booked_until_, world_.now);
  if (state_ == State::before_start || state_ == State::done) return;
  if (!world_.running) {
    hours_[state_] += spent;
    if (cause_ != nullptr) world_.count("time_by_mode." + cause_->name, spent);
    return;
  }
  if (state_ == State::productive) {
    progress_.work += spent / pace_;
    progress_.slowdown += spent - spent / pace_;
  } else {
    progress_.checkpoint += spent;
    (state_ == State::saving ? saving_left_ : *stall_left_) -= spent;
  }
  for (LatentFault& latent : latent_faults_) {
    latent.due_in -= spent;
    latent.clears_in -= spent;
    if (latent.taint > 0 && spent > 0) progress_.taints.insert(latent.taint);
  }
}

void Training::enter(State next) {
  book();
  state_ = next;
  ++version_;
  const bool running =
      next == State::productive || next == State::checkpoint || next == State::saving;
  if (next == State::done || running == std::exchange(world_.running, running)) return;
  if (running) world_.history.outages.back().second = world_.now;
  if (!running) world_.history.outages.emplace_back(world_.now, HUGE_VAL);
  hazards_.refresh_job_dependent();
}

void Training::after(double duration, std::function<void()> action) {
  world_.at(world_.now + std::max(0.0, duration), Kind::phase_ends,
            [this, version = version_, then = std::move(action)] {
              if (version == version_) then();
            });
}

double Training::pace() const {
  double straggler = 1;
  for (const LatentFault& latent : latent_faults_)
    straggler = std::max(straggler, latent.incident.mode->slowdown.value_or(1));
  double throttled = 1;
  for (const Incident& fault : world_.cooling_faults) {
    for (std::size_t node = fault.span.first; world_.job_holds(fault) && node < fault.span.end;
         ++node) {
      throttled =
          std::max(throttled, Gpu(world_, node, true).pace / Gpu::hottest_at_start(world_).pace);
    }
  }
  const bool measured = world_.scenario.workload && world_.scenario.workload->step_time;
  if (world_.fabric)
    throttled *= measured ? world_.fabric->pace_over_healthy() : world_.fabric->pace();
  return steady_pace_ * straggler * throttled * static_cast<double>(replicas_.size()) /
         static_cast<double>(width_);
}

/// Sets the timers of a job that runs, after any change.
void Training::compute() {
  enter(drain_cause_ != nullptr ? State::saving
        : stall_left_           ? State::checkpoint
                                : State::productive);
  if (by_replica() && state_ != State::saving) width_ = live_replicas();
  pace_ = pace();
  if (state_ == State::saving) {
    after(saving_left_, [this] { end_saving(); });
  } else if (stall_left_) {
    after(*stall_left_, [this] { end_checkpoint(); });
  } else {
    const double end =
        std::min(world_.work, static_cast<double>(progress_.pieces + 1) * storage_.piece);
    after((end - progress_.work) * pace_, [this] { end_piece(); });
  }
  for (auto latent = latent_faults_.begin(); latent != latent_faults_.end(); ++latent) {
    after(std::min(latent->due_in, latent->clears_in), [this, latent] { handle_due(latent); });
  }
  if (state_ == State::saving || elastic_.policy == Elasticity::wait) return;
  for (Replica& replica : replicas_) {
    after(replica.back - world_.now, [this, &replica] {
      replica = {};
      compute();
    });
  }
  grows_at_checkpoint_ &= possible_width() > width_;
  if (by_replica() || possible_width() <= std::max(width_, declined_width_) || grows_at_checkpoint_)
    return;
  const bool spares_are_up =
      std::cmp_equal(operators_.ready_nodes() / static_cast<std::size_t>(*elastic_.replica_nodes),
                     possible_width());
  after(std::max(may_grow_at_, spares_are_up ? 0 : operators_.ready_at()) - world_.now,
        [this] { consider_growing(); });
}

double Training::time_to_next_restart(double pace) const {
  double rest = (world_.work - progress_.work) * pace;
  if (rest < HUGE_VAL) rest += storage_.stalls_ahead(progress_, pace, stall_left_);
  return std::min(rest, pace / world_.given.fault_rate);
}

void Training::consider_growing() {
  book();
  const double gain = 1 - static_cast<double>(width_) / static_cast<double>(possible_width());
  const double narrow_pace = static_cast<double>(replicas_.size()) / static_cast<double>(width_);
  if (gain * time_to_next_restart(narrow_pace) < growth_cost()) {
    declined_width_ = possible_width();
    grows_at_checkpoint_ = false;
    return compute();
  }
  const double faults =
      world_.given.fault_rate / narrow_pace * std::min(world_.work, storage_.piece) * pace_;
  if (storage_.piece < HUGE_VAL && !grows_at_checkpoint_ && faults > gain) {
    grows_at_checkpoint_ = true;
    return compute();
  }
  begin_saving(mode_called("grow"), {});
}

/// Returns false if waiting for the spares that are starting costs less than shrinking.
bool Training::shrink_to_fit() {
  width_ = static_cast<std::int64_t>(operators_.ready_nodes()) / *elastic_.replica_nodes;
  if (width_ < elastic_.min_replicas) return false;
  if (width_ < possible_width()) {
    const double wait = operators_.ready_at() - world_.now;
    const double gain = 1 - static_cast<double>(width_) / static_cast<double>(possible_width());
    const double narrow_pace = static_cast<double>(replicas_.size()) / static_cast<double>(width_);
    if (wait < std::min(gain * time_to_next_restart(narrow_pace), gain * wait + growth_cost()))
      return false;
  }
  if (width_ < std::ssize(replicas_)) {
    operators_.confine(width_ * *elastic_.replica_nodes);
  }
  return true;
}

void Training::end_piece() {
  book();
  if (progress_.work >= world_.work * (1 - 1e-9)) {
    if (!await_last_corruption()) enter(State::done);
    return;
  }
  stall_left_ = storage_.stall_after(progress_);
  grows_at_checkpoint_ ? consider_growing() : compute();
}

void Training::end_checkpoint() {
  book();
  stall_left_.reset();
  ++progress_.pieces;
  storage_.write_scheduled(progress_);
  state_ = State::productive;
  compute();
}

void Training::write_on_demand() {
  if (stall_left_) ++progress_.pieces;
  if (!storage_.continuous) storage_.write_now(progress_);
}

void Training::end_saving() {
  book();
  write_on_demand();
  const FailureSpec& mode = *drain_cause_;
  begin_outage(mode, drain_investigation_);
  roll_back_after({&mode, {}});
}

void Training::begin_outage(const FailureSpec& mode, const Investigation& investigation) {
  enter(State::detect);
  cause_ = &mode;
  drain_cause_ = nullptr;
  declined_width_ = 0;
  grows_at_checkpoint_ = false;
  operators_.confine(std::nullopt);
  world_.count("interruptions");
  world_.count("interruptions_by_mode." + mode.name);
  world_.history.measures.emplace("first_interruption", world_.now);
  after(investigation.detect, [this, diagnose = investigation.diagnose] {
    enter(State::diagnose);
    after(diagnose, [this] {
      enter(State::wait);
      for (const Incident& incident : std::exchange(undiagnosed_, {})) send_to_repair(incident);
      after(0, [this] { try_to_restart(); });
    });
  });
}

void Training::try_to_restart() {
  enter(State::wait);
  take_nodes();
  if (!local_causes_.empty() && live_replicas() >= elastic_.min_replicas) {
    enter(State::restart);
    return after(world_.time(elastic_.stall), [this] { resume(); });
  }
  if (!local_causes_.empty()) roll_back_after({cause_, {}});
  for (Replica& replica : replicas_) {
    if (replica.empty_seats == 0) replica = {};
  }
  width_ = by_replica() ? live_replicas() : possible_width();
  if (elastic_.policy == Elasticity::shrink
          ? shrink_to_fit()
          : width_ >= elastic_.min_replicas && operators_.ready_at() <= world_.now) {
    return restart();
  }
  if (world_.scenario.retirement && static_cast<std::int64_t>(operators_.viable_nodes()) <
                                        elastic_.min_replicas * *elastic_.replica_nodes) {
    world_.count("gave up");
  }
  if (operators_.ready_at() > world_.now) {
    world_.at(operators_.ready_at(), Kind::phase_ends, [this] { fleet_changed(); });
  }
}

void Training::restart() {
  if (width_ < std::ssize(replicas_)) world_.count("narrow_restarts");
  if (cause_ == nullptr) return resume();
  enter(State::restart);
  const bool swaps = Incident{cause_, {}}.needs_repair();
  const auto rung =
      static_cast<std::size_t>(cause_->rung.value_or(swaps ? Rung::in_job : Rung::in_process));
  latest_load_ = storage_.load();
  after(window_ends_ - world_.now, [this, rung] { climb(rung); });
}

void Training::climb(std::size_t rung) {
  static const std::array<std::string, rung_count> counted{"in_process_restarts", "in_job_restarts",
                                                           "requeues", "person_restarts"};
  const auto load = [this] {
    after(world_.time(cause_->restart.value_or(world_.scenario.recovery.restart)) + latest_load_,
          [this] { resume(); });
  };
  if (!world_.scenario.ladder) return load();
  const auto& rungs = world_.scenario.ladder->rungs;
  while (rung < rung_count && !rungs[rung]) ++rung;
  while (rung >= rung_count || !rungs[rung]) --rung;
  world_.count(counted[rung]);
  after(world_.time(rungs[rung]->time),
        [this, rung, load, works = world_.chance(rungs[rung]->success)] {
          works ? load() : climb(rung + 1);
        });
}

void Training::resume() {
  const bool cooled = cause_ != nullptr && local_causes_.empty();
  local_causes_.clear();
  if (cooled && world_.fabric) world_.fabric->restart_job();
  may_grow_at_ = world_.now + elastic_.grow_after.count();
  if (elastic_.policy != Elasticity::wait) take_nodes();
  compute();
  if (cooled) hazards_.apply_thermal_cycle();
}

History Training::finish() {
  const bool completed = state_ == State::done;
  if (!completed) world_.now = world_.horizon;
  enter(State::done);
  const bool corrupt = !progress_.taints.empty();
  lose_corrupt_work();
  hazards_.report(world_.now);
  operators_.report(world_.now);
  const Scenario& scenario = world_.scenario;
  const JobSpec& job = scenario.job;
  const double wall_time = world_.today.elapsed.count() + world_.now;
  const double productive = world_.today.work_done.count() + progress_.work;
  const double goodput = productive / wall_time;
  world_.count("time.lost", (world_.today.elapsed - world_.today.work_done).count());
  auto& measures = world_.history.measures;
  measures.insert({{"wall_time", wall_time},
                   {"completed", completed},
                   {"goodput", goodput},
                   {"waited", hours_[State::wait] > 0},
                   {"depleted", static_cast<std::int64_t>(operators_.viable_nodes()) <
                                    elastic_.min_replicas * *elastic_.replica_nodes},
                   {"time.productive", productive},
                   {"time.slowdown", progress_.slowdown},
                   {"time.checkpoint", progress_.checkpoint},
                   {"time.detect", hours_[State::detect]},
                   {"time.diagnose", hours_[State::diagnose]},
                   {"time.wait", hours_[State::wait]},
                   {"time.restart", hours_[State::restart]}});
  report_energy(wall_time, productive);
  const bool good = (completed || !job.work) && progress_.taints.empty() &&
                    goodput >= job.min_goodput.value_or(0);
  if (completed || !job.work) measures["undetected_corruption"] = corrupt ? 1 : 0;
  if (completed) measures["completion_time"] = wall_time;
  if (completed && good) measures["served_at"] = wall_time;
  if (job.deadline || job.min_goodput) {
    const bool met = good && (!job.deadline || wall_time <= job.deadline->count());
    measures.insert({{"service_reliability", met}, {"miss_probability", !met}});
  }
  return world_.history;
}

void Training::report_energy(double wall_time, double productive) {
  const Scenario& scenario = world_.scenario;
  auto& measures = world_.history.measures;
  const auto gpus = static_cast<double>(scenario.cluster.gpus_per_node);
  const auto own =
      static_cast<double>(scenario.cluster.nodes - scenario.spares.value_or(SpareSpec{}).borrowed);
  const double held = gpus * (own * wall_time + measures["loan_time"]);
  const double job_gpus = gpus * static_cast<double>(scenario.job.nodes);
  measures["paid_goodput"] = job_gpus * productive / held;
  const Gpu gpu = Gpu::hottest_at_start(world_);
  const double useful = job_gpus * productive * gpu.pace;
  const TodaySpec today = scenario.today.value_or(TodaySpec{});
  const double kept_from_today = productive - today.work_done.count();
  const double lost_from_today = measures["time.lost"] - (today.elapsed - today.work_done).count();
  const double busy =
      job_gpus * (today.running_time().count() + kept_from_today * gpu.pace + lost_from_today);
  const auto kwh = [&](double hours, double watts) {
    return hours * (watts + gpu.power.host) * gpu.power.pue / 1000;
  };
  measures["energy"] = kwh(busy, gpu.watts) + kwh(held - busy, gpu.power.idle);
  measures["wasted_energy"] = std::max(measures["energy"] - kwh(useful, gpu.watts), 0.0);
  const CostSpec prices = scenario.cost.value_or(CostSpec{});
  measures["cost"] = prices.gpu_hour * held + prices.kwh * measures["energy"];
}

}  // namespace faultline::reference
