#include "engine/rare/importance_sampler.hpp"

#include <utility>

#include "engine/faults/cohort.hpp"
#include "faultline/engine/rare.hpp"

namespace faultline {
namespace {

/// 1 if the job is busy and 0 if it is idle.
std::size_t busy_in(Phase phase) {
  return phase == Phase::computing || phase == Phase::warming_up ? 1 : 0;
}

/// Calls `visit(cell, end)` for each part of the time between `from` and `to`.
template <class Visit>
void for_each_cell(const Cells& cells, double from, double to, Visit visit) {
  const std::size_t last = cells.at(to);
  for (std::size_t cell = cells.at(from); cell < last; ++cell) visit(cell, cells.end_of(cell));
  visit(last, to);
}

}  // namespace

ImportanceSampler::ImportanceSampler(const Tilt& tilt)
    : tilt_(tilt),
      channels_(tilt.channels->all),
      cells_(tilt.channels->cells),
      model_(tilt.channels->model),
      components_(tilt.chances),
      sources_(model_.cluster.modes.size()) {
  const std::vector<Delay*> delays = delays_of(model_);
  for (std::size_t index = 0; index < channels_.size(); ++index) {
    if (const Channel& channel = channels_[index]; channel.law) {
      delays[channel.source]->distribution =
          Supplied{[this, index] { return draw_delay(index); }, channel.law->mean()};
    } else if (is_fault(channel.role)) {
      add_source(index);
    }
  }
  if (tilts_ladder(model_)) tilt_ladder();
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
  const double greatest = tilt_.greatest_factor(channel);
  sources_[channels_[channel].source] = {channel, greatest, rate, shares, {}};
  mode.bound *= greatest;
}

void ImportanceSampler::restart(TrajectoryKey key) {
  static constexpr Purpose purpose("the tilt");
  stream_ = Stream(key, purpose);
  component_ = tilt_.components[components_.pick(stream_.next())];
  had_extreme_ = false;
  phase_ = Phase::warming_up;
  now_ = phase_start_ = -model_.cluster.warmup;
  clocks_.clear();
  record_.channels.assign(channels_.size(), {});
  for (std::vector<Exposure>& of_role : record_.cells) of_role.assign(cells_.count, {});
  for (std::vector<double>& hours : hours_) hours.assign(cells_.count, 0);
  for (std::size_t index = 0; index < sources_.size(); ++index) {
    if (!sources_[index]) continue;
    const Mode& mode = model_.cluster.modes[index];
    const double start = mode.of_job ? 0 : -model_.cluster.warmup;
    sources_[index]->cohort = {sources_[index]->channel, static_cast<double>(mode.units()),
                               start - mode.age, start};
  }
}

void ImportanceSampler::begin_phase(Phase phase, double now) {
  if (phase == Phase::warming_up) return;  // the loop has no time yet
  double from = std::max(phase_start_, cells_.start);
  for_each_cell(cells_, from, now, [&](std::size_t cell, double end) {
    hours_[busy_in(phase_)][cell] += end - std::exchange(from, end);
  });
  phase_ = phase;
  now_ = phase_start_ = now;
}

bool ImportanceSampler::keeps(const Candidate& candidate) {
  std::optional<Source>& source = sources_[candidate.fault.mode];
  if (!source) return true;
  const bool tilted = candidate.time >= channels_[source->channel].from &&
                      Chance(source->shares[busy_in(phase_)]).happens(candidate.acceptance_draw);
  const std::size_t cell = cells_.at(candidate.time);
  const double factor = tilted ? tilt_.factor(component_, source->channel, cell) : 1;
  if (open_uniform(stream_.next()) * source->greatest_factor >= factor) return false;
  if (tilted) note(source->channel, cell, {1, 0});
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
    clock = {source.channel, 1, source.cohort.birth, never};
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
  const Channel& channel = channels_[clocks.channel];
  const double from = std::max(std::exchange(clocks.since, now), channel.from);
  if (from >= now || clocks.units == 0) return;
  const Mode& mode = tilt_.channels->model.cluster.modes[channel.source];
  double hazard = finite_hazard(mode, from - clocks.birth);
  const auto expose = [&](std::size_t cell, double end) {
    const double before = std::exchange(hazard, finite_hazard(mode, end - clocks.birth));
    note(clocks.channel, cell, {0, clocks.units * mode.bound * (hazard - before)});
  };
  if (channel.timed()) {
    for_each_cell(cells_, from, now, expose);
  } else {
    expose(0, now);
  }
}

void ImportanceSampler::expose_memoryless(const Source& source) {
  const Channel& channel = channels_[source.channel];
  for (std::size_t cell = 0; cell < cells_.count; ++cell) {
    const double hours = source.shares[0] * hours_[0][cell] + source.shares[1] * hours_[1][cell];
    note(source.channel, cell, {0, source.rate * hours});
  }
  const double left_alone = channel.from - cells_.start;  // it lies in the warm-up
  record_.channels[source.channel].exposure.hazard -= source.rate * source.shares[1] * left_alone;
}

const TiltRecord& ImportanceSampler::finish(const Outcome& outcome) {
  const bool gave_up = outcome.totals.depleted && phase_ == Phase::waiting;
  const double end = gave_up ? phase_start_ : outcome.wall_time;
  begin_phase(phase_, end);
  for (Clocks& clock : clocks_) {
    if (clock.units > 0) run_until(clock, end);
  }
  for (std::optional<Source>& source : sources_) {
    if (source && source->rate > 0) expose_memoryless(*source);
    if (source && source->rate == 0) run_until(source->cohort, end);
  }
  return record_;
}

bool ImportanceSampler::attempt_works(std::size_t rung, double end) {
  // Beyond the horizon a tilt would only scatter the weights.
  const bool works = rungs_[rung] && end <= model_.horizon
                         ? tilted_attempt_works(*rungs_[rung])
                         : Chance(model_.job.ladder[rung].success).happens(stream_.next());
  if (!works) return false;
  for (const auto& [channel, ratio] : climb_) {
    record_.channels[channel].note_draw(tilt_.extremes[channel].chance, ratio);
  }
  climb_.clear();
  climb_is_extreme_ = false;
  return true;
}

bool ImportanceSampler::tilted_attempt_works(std::size_t channel) {
  if (climb_.empty() || climb_.back().channel != channel) {
    climb_.push_back({channel, 1});
    if (goes_extreme(channel)) climb_is_extreme_ = true;
  }
  const double plain = channels_[channel].fails;
  const auto if_extreme = [&](std::size_t from) {
    return std::max(plain, tilt_.extremes[from].fails);
  };
  const double chance = climb_is_extreme_ ? if_extreme(component_.index)
                                          : plain * tilt_.factor(component_, channel, 0);
  const bool fails = Chance(chance).happens(stream_.next());
  note(channel, 0, {fails ? 1.0 : 0.0, plain});
  for (auto& [from, ratio] : climb_) {
    constexpr double largest = 1e250;  // the weight is as good as 0 there
    ratio *= fails ? if_extreme(from) / plain : (1 - if_extreme(from)) / (1 - plain);
    ratio = std::min(ratio, largest);
  }
  return !fails;
}

bool ImportanceSampler::goes_extreme(std::size_t channel) {
  if (component_.proposal != Proposal::extreme || component_.index != channel || had_extreme_)
    return false;
  return had_extreme_ = Chance(tilt_.extremes[channel].chance).happens(stream_.next());
}

double ImportanceSampler::draw_delay(std::size_t channel) {
  const TimeLaw& law = *channels_[channel].law;
  double budget = exponential();
  if (now_ < channels_[channel].from) return law.time_at(budget);

  const ExtremeEvent& extreme = tilt_.extremes[channel];
  if (goes_extreme(channel)) {
    for (int k = 1; k < ExtremeEvent::shape; ++k) budget += exponential();
    budget *= extreme.mean_hazard / ExtremeEvent::shape;
  }
  const double hazard = run_through_cells(channel, budget);
  if (extreme.chance > 0)
    record_.channels[channel].note_draw(extreme.chance, extreme.ratio_at(hazard));
  return law.time_at(hazard);
}

/// Returns the true cumulative hazard at which the tilted one reaches `budget`. It goes cell by
/// cell, because a repair is slowed only while the bad period lasts.
double ImportanceSampler::run_through_cells(std::size_t channel, double budget) {
  const Channel& which = channels_[channel];
  double hazard = 0;
  for (std::size_t cell = cells_.at(now_); cell < cells_.count; ++cell) {
    const double factor = tilt_.factor(component_, channel, cell);
    const double span =
        which.timed() ? std::max(0.0, which.law->hazard_at(cells_.end_of(cell) - now_) - hazard)
                      : never;
    if (budget < factor * span) {
      note(channel, cell, {1, budget / factor});
      return hazard + budget / factor;
    }
    note(channel, cell, {0, span});
    hazard += span;
    budget -= factor * span;
  }
  return hazard + budget;
}

void ImportanceSampler::note(std::size_t channel, std::size_t cell, const Exposure& exposure) {
  record_.channels[channel].exposure.add(exposure);
  if (const Channel& which = channels_[channel]; which.timed()) {
    record_.cells[which.role_index()][cell].add(exposure);
  }
}

}  // namespace faultline
