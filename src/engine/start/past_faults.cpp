#include "engine/start/past_faults.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/faults/bad_weeks.hpp"
#include "engine/start/repair_load.hpp"
#include "engine/start/units_out.hpp"

namespace faultline {

PastFaults::PastFaults(const SteadyStart& start, Lemons& lemons, EventLog& log)
    : start_(start),
      model_(*start.fleet),
      lemons_(lemons),
      replay_(model_),
      simultaneous_(model_, log) {
  if (model_.cluster.relapse) relapse_times_.emplace(*model_.cluster.relapse);
  if (model_.cluster.lemons) {
    most_lemons_ = static_cast<std::uint32_t>(
        std::ceil(model_.cluster.lemons->fraction * model_.cluster.nodes));
  }
  std::vector<double> rates;
  for (const SteadyStart::Source& source : start.sources) {
    const Mode& mode = model_.cluster.modes[source.mode];
    // Loans can keep more nodes busy than the job has of its own.
    const double with_loans =
        model_.job.pools.borrowed > 0 ? std::max(1.0, 2 * source.own_factor) : 1;
    const double bound =
        depends_on_nodes_out(mode) ? std::max(mode.idle_factor, with_loans) : source.own_factor;
    if (!mode.lifetime || bound == 0) continue;
    for (const bool of_lemons : {false, true}) {
      const double units =
          of_lemons ? (mode.lemon_factor - 1) * most_lemons_ * mode.units_per_site : mode.units();
      if (units == 0) continue;
      channels_.push_back({&source, of_lemons, bound});
      rates.push_back(source.rate * bound * units);
    }
  }
  rate_ = std::accumulate(rates.begin(), rates.end(), 0.0);
  if (rate_ > 0) by_rate_ = AliasTable(rates);
}

void PastFaults::restart(TrajectoryKey key, TrajectoryKey own) {
  static constexpr Purpose purpose("faults before time 0");
  stream_ = Stream(own, purpose);
  now_ = next_candidate_ = -model_.cluster.warmup;
  settled_.clear();
  if (relapse_times_) relapse_times_->restart(own);
  replay_.restart(key, true);
  simultaneous_.restart(own);
  if (model_.cluster.bad_weeks) plan_bad_weeks(key);
  plan_turns();
  draw_next();
}

/// Bad weeks are reversible in time, so their periods are drawn backwards from the one at time 0.
void PastFaults::plan_bad_weeks(TrajectoryKey key) {
  const BadWeekPlan& plan = *model_.cluster.bad_weeks;
  changes_.clear();
  bad_ = BadWeeks::begins_bad(plan, key);
  double time = 0;
  while ((time -= exponential() * (bad_ ? plan.bad : plan.calm)) > now_) {
    changes_.push_back(time);
    bad_ = !bad_;
  }
}

void PastFaults::plan_turns() {
  for (const SteadyStart::Source& source : start_.sources) {
    const Mode& mode = model_.cluster.modes[source.mode];
    if (!mode.schedule) continue;
    // The last unit's turn is at time 0, and is taken to have just begun.
    std::uint32_t unit = 0;
    for (double turns = 0; turns * mode.schedule->between_turns < model_.cluster.warmup; ++turns) {
      unit = (unit == 0 ? mode.units() : unit) - 1;
      settled_.push({-(turns + slack) * mode.schedule->between_turns,
                     fault_in_past(model_, source.mode, unit)});
    }
  }
}

void PastFaults::draw_next() {
  double exposure = rate_ > 0 ? exponential() / rate_ : never;
  while (true) {
    const double factor = bad_ ? model_.cluster.bad_weeks->factor : 1;
    if (changes_.empty() || next_candidate_ + exposure / factor < changes_.back()) {
      next_candidate_ += exposure / factor;
      return;
    }
    exposure -= (changes_.back() - next_candidate_) * factor;
    next_candidate_ = changes_.back();
    changes_.pop_back();
    bad_ = !bad_;
  }
}

double PastFaults::next_time() const {
  if (!simultaneous_.empty()) return now_;
  return std::min({next_candidate_, settled_.next_time(), replay_.next_time()});
}

std::optional<Fault> PastFaults::pop(int own_nodes_out) {
  now_ = next_time();
  may_spread_.reset();
  if (!simultaneous_.empty()) return simultaneous_.pop();
  if (now_ == settled_.next_time()) return settled_.pop().fault;
  return now_ == next_candidate_ ? pop_candidate(own_nodes_out) : replay_.pop();
}

double PastFaults::own_factor(const SteadyStart::Source& source, int own_nodes_out) const {
  const Mode& mode = model_.cluster.modes[source.mode];
  if (!depends_on_nodes_out(mode)) return source.own_factor;
  const double own = model_.cluster.nodes - model_.job.pools.borrowed;
  return hazard_of_own_nodes(model_, mode, std::max(1.0, own - own_nodes_out));
}

std::optional<Fault> PastFaults::pop_candidate(int own_nodes_out) {
  const Channel& channel = channels_[by_rate_.pick(stream_.next())];
  const Mode& mode = model_.cluster.modes[channel.source->mode];
  const auto [place, bits] = choose(stream_.next(), channel.of_lemons ? most_lemons_ : mode.sites);
  const auto [within, acceptance_draw] = choose(bits, mode.units_per_site);
  draw_next();
  if (channel.of_lemons && place >= lemons_.first_count()) return std::nullopt;
  const std::uint32_t site = channel.of_lemons ? lemons_.first(place) : place;
  const Fault fault =
      fault_in_past(model_, channel.source->mode, site * mode.units_per_site + within);
  const double factor = lies_with_lender(model_, fault)
                            ? channel.source->lender_factor
                            : own_factor(*channel.source, own_nodes_out);
  if (open_uniform(acceptance_draw) * channel.bound >= factor) return std::nullopt;
  if (mode.burst) {
    simultaneous_.add_burst({now_, stream_.next(), fault});
    return std::nullopt;
  }
  if (mode.spread > 0) may_spread_ = {now_, stream_.next(), fault};
  return fault;
}

void PastFaults::accept() {
  if (may_spread_) simultaneous_.add_spread(*may_spread_);
}

void PastFaults::add_relapse(const Fault& uncured, double now) {
  if (relapse_times_) settled_.push({now + relapse_times_->next(), uncured.without_clock()});
}

void PastFaults::list_relapses(std::vector<WorkInProgress::Relapse>& relapses) const {
  relapses.clear();
  settled_.for_each([&](const WorkInProgress::Relapse& each) { relapses.push_back(each); });
}

}  // namespace faultline
