#include "engine/rare/importance_sampler.hpp"

#include "engine/faults/cohort.hpp"
#include "faultline/engine/rare.hpp"

namespace faultline {
namespace {

/// 1 if the job is busy and 0 if it is idle.
std::size_t busy_in(Phase phase) {
  return phase == Phase::computing || phase == Phase::warming_up ? 1 : 0;
}

}  // namespace

ImportanceSampler::ImportanceSampler(const Tilt& tilt)
    : tilt_(tilt),
      channels_(tilt.channels->all),
      model_(tilt.channels->model),
      draws_(tilt),
      sources_(model_.cluster.modes.size()) {
  if (tilt.outlook) {
    steering_.emplace(tilt);
    open_repairs_.emplace(*tilt.channels->backlog, draws_, *steering_);
  }
  for (std::size_t index = 0; index < channels_.size(); ++index) {
    if (is_fault(channels_[index].role)) add_source(index);
  }
  supply_delays();
  if (tilts_ladder(model_)) tilt_ladder();
}

void ImportanceSampler::supply_delays() {
  const std::vector<Delay*> delays = delays_of(model_);
  std::vector<std::optional<std::size_t>> channel_of(delays.size());
  for (std::size_t index = 0; index < channels_.size(); ++index) {
    const Channel& channel = channels_[index];
    if (!channel.law) continue;
    channel_of[channel.source] = index;
    delays[channel.source]->distribution =
        Supplied{[this, index] { return draw_delay(index); }, channel.law->mean()};
  }
  if (!open_repairs_) return;
  for (const SteppedRepair& kind : tilt_.channels->backlog->repairs) {
    const auto begin = [this, &kind, channel = channel_of[kind.delay]] {
      return open_repairs_->begin(kind, channel, now_);
    };
    delays[kind.delay]->distribution = Supplied{begin, kind.law.mean()};
  }
}

void ImportanceSampler::tilt_ladder() {
  rungs_.resize(model_.job.ladder.size());
  for (std::size_t index = tilt_.channels->first_rung; index < channels_.size(); ++index) {
    rungs_[channels_[index].source] = index;
  }
  for (std::size_t rung = 0; rung < rungs_.size(); ++rung) {
    model_.job.ladder[rung].works = [this, rung](double end) { return attempt_works(rung, end); };
  }
}

void ImportanceSampler::add_source(std::size_t channel) {
  Mode& mode = model_.cluster.modes[channels_[channel].source];
  const double rate = mode.memoryless() ? mode.bound * mode.units() / mode.lifetime->mean() : 0;
  const double top = std::max(1.0, mode.idle_factor);
  const std::array shares =
      rate > 0 ? std::array{mode.idle_factor / top, 1 / top} : std::array{1.0, 1.0};
  const Steering::OfClass* steered = nullptr;
  if (steering_) {
    const auto& index = tilt_.channels->backlog->class_of_mode[channels_[channel].source];
    if (index) steered = &steering_->of_class(*index);
  }
  const double greatest =
      tilt_.greatest_factor(channel, steered != nullptr ? steered->greatest_factor : 1);
  sources_[channels_[channel].source] = {channel, greatest, rate, shares, steered, {}};
  mode.bound *= greatest;
}

void ImportanceSampler::restart(TrajectoryKey key) {
  draws_.restart(key);
  phase_ = Phase::warming_up;
  now_ = -model_.cluster.warmup;
  hours_ = {};
  outages_ = 0;
  clocks_.clear();
  if (steering_) {
    steering_->restart(now_);
    open_repairs_->restart();
    must_aim_ = true;
  }
  for (std::size_t index = 0; index < sources_.size(); ++index) {
    if (!sources_[index]) continue;
    const Mode& mode = model_.cluster.modes[index];
    const double start = mode.of_job ? 0 : -model_.cluster.warmup;
    sources_[index]->cohort = {index, static_cast<double>(mode.units()), start - mode.age, start};
  }
}

void ImportanceSampler::begin_phase(Phase phase, const Ledger& so_far, double now) {
  if (phase == Phase::warming_up) return;  // the loop has no time yet
  advance(now);
  phase_ = phase;
  outages_ = outage_hours(so_far);
}

void ImportanceSampler::advance(double now) {
  if (now_ >= 0) hours_[busy_in(phase_)] += now - now_;
  now_ = now;
  if (!steering_) return;
  steering_->advance(now, busy_in(phase_) == 1);
  must_aim_ = true;
}

void ImportanceSampler::aim(std::uint32_t nodes_out, double running) {
  double shortage = phase_ == Phase::computing ? 1 - running : 0;
  if (phase_ == Phase::waiting) shortage = 1;
  steering_->aim(nodes_out, shortage, outages_);
  next_time_ = std::clamp(open_repairs_->next_time(), now_, steering_->expires());
}

const std::vector<SettledRepair>& ImportanceSampler::take_event() {
  advance(next_time_);
  return open_repairs_->take_steps(now_);
}

std::span<const HoursAtLevel> ImportanceSampler::hours_by_level() const {
  if (!steering_) return {};
  return steering_->hours();
}

bool ImportanceSampler::keeps(const Candidate& candidate) {
  std::optional<Source>& source = sources_[candidate.fault.mode];
  if (!source) return true;
  const bool tilted = candidate.time >= channels_[source->channel].from &&
                      Chance(source->shares[busy_in(phase_)]).happens(candidate.acceptance_draw);
  const double steered = source->steered != nullptr ? source->steered->factor : 1;
  const double factor = tilted ? draws_.factor(source->channel, steered) : 1;
  if (open_uniform(draws_.bits()) * source->greatest_factor >= factor) return false;
  if (tilted) draws_.note_event(source->channel, steered);
  if (candidate.fault.has_clock()) stop_clock(*source, candidate);
  return true;
}

void ImportanceSampler::take_over(const Fault& fault) {
  std::optional<Source>& source = sources_[fault.mode];
  if (source && fault.has_clock()) stop_clock(*source, {0, 0, fault});
}

void ImportanceSampler::stop_clock(Source& source, const Candidate& candidate) {
  clocks_.resize(std::max<std::size_t>(clocks_.size(), candidate.fault.clock() + 1));
  Clocks& clock = clocks_[candidate.fault.clock()];
  if (clock.units == 0) {
    run_until(source.cohort, candidate.time);
    source.cohort.units -= 1;
    clock = {candidate.fault.mode, 1, source.cohort.birth, never};
  } else {
    run_until(clock, candidate.time);
    clock.since = never;
  }
}

void ImportanceSampler::resume_clock(const Fault& fault, double now) {
  if (fault.has_clock() && sources_[fault.mode]) clocks_[fault.clock()].since = now;
}

void ImportanceSampler::renew(const Fault& fault, double now) {
  if (fault.has_clock() && sources_[fault.mode]) clocks_[fault.clock()].birth = now;
  resume_clock(fault, now);
}

void ImportanceSampler::run_until(Clocks& clocks, double now) {
  const Source& source = *sources_[clocks.mode];
  const double from = std::max(std::exchange(clocks.since, now), channels_[source.channel].from);
  if (from >= now || clocks.units == 0) return;
  const Mode& mode = tilt_.channels->model.cluster.modes[clocks.mode];
  const auto hazard_at = [&](double time) {
    return clocks.units * mode.bound * finite_hazard(mode, time - clocks.birth);
  };
  TiltRecord::OfChannel& seen = draws_.seen(source.channel);
  const double first = hazard_at(from);
  double last = hazard_at(now);
  seen.exposure.hazard += last - first;
  if (source.steered == nullptr) return;
  for (auto change = source.steered->changes.rbegin(); last > first; ++change) {
    const double begun = change->time > from ? hazard_at(change->time) : first;
    seen.steered_hazard += (change->factor - 1) * (std::exchange(last, begun) - begun);
  }
}

void ImportanceSampler::expose_memoryless(const Source& source) {
  const auto hazard_of = [&](double idle, double busy) {
    return source.rate * (source.shares[0] * idle + source.shares[1] * busy);
  };
  TiltRecord::OfChannel& seen = draws_.seen(source.channel);
  seen.exposure.hazard = hazard_of(hours_[0], hours_[1] - channels_[source.channel].from);
  if (source.steered != nullptr) {
    seen.steered_hazard = hazard_of(source.steered->extra_hours[0], source.steered->extra_hours[1]);
  }
}

const TiltRecord& ImportanceSampler::finish(const Outcome& outcome) {
  const bool gave_up = outcome.totals.depleted && phase_ == Phase::waiting;
  const double end = gave_up ? now_ : outcome.wall_time;
  advance(end);
  if (open_repairs_) open_repairs_->finish();
  for (Clocks& clock : clocks_) {
    if (clock.units > 0) run_until(clock, end);
  }
  for (std::optional<Source>& source : sources_) {
    if (source && source->rate > 0) expose_memoryless(*source);
    if (source && source->rate == 0) run_until(source->cohort, end);
  }
  return draws_.finish();
}

bool ImportanceSampler::attempt_works(std::size_t rung, double end) {
  // Beyond the horizon a tilt would only scatter the weights.
  const bool works = rungs_[rung] && end <= model_.horizon
                         ? tilted_attempt_works(*rungs_[rung])
                         : Chance(model_.job.ladder[rung].success).happens(draws_.bits());
  if (!works) return false;
  for (const auto& [channel, ratio] : climb_) {
    TiltRecord::OfChannel& seen = draws_.seen(channel);
    seen.ratio_with_extreme += seen.next_is_extreme(tilt_.extremes[channel].chance) * ratio;
  }
  climb_.clear();
  climb_is_extreme_ = false;
  return true;
}

bool ImportanceSampler::tilted_attempt_works(std::size_t channel) {
  if (climb_.empty() || climb_.back().channel != channel) {
    climb_.push_back({channel, 1});
    if (draws_.goes_extreme(channel)) climb_is_extreme_ = true;
  }
  const double plain = channels_[channel].fails;
  const auto if_extreme = [&](std::size_t from) {
    return std::max(plain, tilt_.extremes[from].fails);
  };
  const double chance =
      climb_is_extreme_ ? if_extreme(draws_.component().channel) : plain * draws_.factor(channel);
  const bool fails = Chance(chance).happens(draws_.bits());
  draws_.seen(channel).exposure.add({fails ? 1.0 : 0.0, plain});
  for (auto& [from, ratio] : climb_) {
    constexpr double largest = 1e250;  // the weight is as good as 0 there
    ratio *= fails ? if_extreme(from) / plain : (1 - if_extreme(from)) / (1 - plain);
    ratio = std::min(ratio, largest);
  }
  return !fails;
}

double ImportanceSampler::draw_delay(std::size_t channel) {
  const TimeLaw& law = *channels_[channel].law;
  DelayDraw draw = draws_.begin(channel, now_);
  // Beyond the horizon a tilt would only scatter the weights.
  const double tilted =
      channels_[channel].role == Role::long_repair ? law.hazard_at(model_.horizon - now_) : never;
  const std::optional<double> within = draws_.spend(draw, tilted, 1, now_);
  const double hazard = within ? *within : tilted + draw.budget;
  draws_.end(draw, hazard);
  return law.time_at(hazard);
}

}  // namespace faultline
