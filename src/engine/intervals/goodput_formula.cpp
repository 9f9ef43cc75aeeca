#include "engine/intervals/goodput_formula.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/jobs/turns.hpp"
#include "faultline/engine/closed_form.hpp"
#include "faultline/random/batch.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline::intervals {
namespace {

/// (e^x - 1) / x, held within the range of a double.
double growth(double x) {
  x = std::min(x, 300.0);
  return std::abs(x) < 1e-9 ? 1 : portable::expm1(x) / x;
}

/// The other replicas carry on through one fault of this mode.
bool spares_the_work(const Model& model, const Mode& mode) {
  const ElasticPlan& elastic = model.job.elastic;
  if (elastic.policy != Elasticity::replica_local || mode.of_job || mode.of_network) return false;
  const double nodes = mode.burst ? mode.burst->mean : mode.nodes_taken;
  const double hit = std::ceil(elastic.scattered ? nodes : nodes / elastic.replica_nodes);
  return elastic.replicas - hit >= elastic.min_replicas;
}

/// A sample of the delay that is the same for every seed.
std::vector<double> fixed_sample(const Delay& delay) {
  std::vector<double> values(64 * batch::largest);
  Stream stream({}, delay.purpose);
  for (std::size_t first = 0; first < values.size(); first += batch::largest) {
    draw(delay.distribution, stream, std::span(values).subspan(first, batch::largest));
  }
  return values;
}

/// E[1 / (1 + X)], with X the failed attempts at a job of length 1. An attempt meets `exposure`
/// fatal faults, all within the job's first `share`. The mean is the integral of e^-s E[e^-sX],
/// here by the trapezoid rule in log s.
double mean_goodput_with_new_starts(double exposure, double share) {
  const double survives = portable::exp(-exposure);
  double sum = 0;
  double weights = 0;
  for (int power = -30; power <= 4; ++power) {
    const double s = std::ldexp(1.0, power);
    const double weight = s * portable::exp(-s);
    const double both = exposure + s * share;
    sum += weight * survives * both / (s * share + exposure * portable::exp(-both));
    weights += weight;
  }
  return sum / weights;
}

}  // namespace

GoodputFormula::GoodputFormula(const Model& model)
    : model_(model), work_(work_in_sight(model)), drain_rate_(drain_rate(model)) {
  const std::size_t files = model.job.tiers.size() - 1;
  for (const Mode& mode : model.cluster.modes) {
    if (mode.effect.taints) {
      rates_[files] += rate_in_job(model, mode) * mode.found;
      if (model.job.checkpoints_kept < WorkPlan::endless) add_latencies(mode);
    } else if (!spares_the_work(model, mode)) {
      std::size_t tier = 0;
      while (mode.blast_radius > model.job.tiers[tier].survives) ++tier;
      rates_[tier] += job_fault_rate(model, mode);
    }
  }
}

void GoodputFormula::add_latencies(const Mode& mode) {
  const double rate = rate_in_job(model_, mode) * mode.found;
  if (rate == 0) return;
  std::vector<double> hours = fixed_sample(model_.job.outage_delays[mode.detect]);
  const auto count = static_cast<double>(hours.size());
  if (const auto& c4d = model_.job.diagnosis.c4d[static_cast<std::size_t>(mode.syndrome)]) {
    const std::vector<double> sooner = fixed_sample(c4d->detect);
    for (std::size_t i = 0; static_cast<double>(i) < c4d->localise * count; ++i) {
      hours[i] = std::min(hours[i], sooner[i]);
    }
  }
  // The longest matter most, so their groups are the smallest.
  std::sort(hours.rbegin(), hours.rend());
  for (std::size_t first = 0, size = 1; first < hours.size(); first += size) {
    size = std::min(1 + first / 6, hours.size() - first);
    const std::span group = std::span(hours).subspan(first, size);
    const double mean =
        std::accumulate(group.begin(), group.end(), 0.0) / static_cast<double>(size);
    const double own_rate = rate * static_cast<double>(size) / count;
    const double drains = drain_rate_ * mean;
    if (drains > 20) {
      latencies_.push_back({own_rate, mean, drains, !mode.repaired});
      continue;
    }
    double chance = portable::exp(-drains);
    for (int seen = 0; seen <= drains || chance > 1e-5; chance *= drains / ++seen) {
      latencies_.push_back({own_rate * chance, mean, static_cast<double>(seen), !mode.repaired});
    }
  }
}

double GoodputFormula::goodput(const Intervals& choice) const {
  const Run run = run_with(choice);
  return work_ / run.time * left_after(run, choice);
}

double GoodputFormula::left_by_keep(const Intervals& choice) const {
  return left_after(run_with(choice), choice);
}

GoodputFormula::Run GoodputFormula::run_with(const Intervals& choice) const {
  const std::size_t count = model_.job.tiers.size();
  std::array<TierPlan, tier_count> tiers{};
  for (std::size_t tier = 0; tier < count; ++tier) {
    tiers[tier].every = choice[tier] < WorkPlan::endless ? std::round(choice[tier] / choice[0]) : 0;
    tiers[tier].cost = model_.job.tiers[tier].cost;
    tiers[tier].persist = model_.job.tiers[tier].persist;
  }
  const double pace = model_.job.fault_free_pace();
  const auto turns = turns_of(std::span(tiers).first(count), choice[0] * pace);
  double time = work_ * pace;
  for (std::size_t tier = 0; tier < count; ++tier) {
    time += (pieces_of(work_, choice[tier]) - 1) * (tiers[tier].cost + turns[tier].wait);
  }
  double setbacks = 0;  // twice the hours that are lost in an hour
  double exposed = time;
  // Planned drains leave no long gaps. Random ones save as much within 1.6 times their period.
  for (const Mode& mode : model_.cluster.modes) {
    if (mode.schedule && mode.drains())
      exposed = std::min(exposed, 1.6 / rate_in_job(model_, mode));
  }
  for (std::size_t tier = count; tier-- > 0;) {
    exposed = std::min(exposed, turns[tier].time + 2 * tiers[tier].persist);
    const double drains = drain_rate_ * exposed;
    setbacks += rates_[tier] * exposed * (drains < 1e-3 ? 1 : 2 * (1 - growth(-drains)) / drains);
  }
  return {time * growth(setbacks), turns[count - 1].time};
}

double GoodputFormula::left_after(const Run& run, const Intervals& choice) const {
  if (!keep_matters()) return 1;
  const double kept = model_.job.checkpoints_kept;
  const double persist = model_.job.tiers.back().persist;
  // A crash before the next checkpoint undoes a single corruption, and a later one delays the rest.
  const double crashes = rates_[model_.job.tiers.size() - 1] / (1 / run.file_turn + drain_rate_);
  const double unhindered = portable::exp(-crashes * (kept - 1));
  const double stretch = growth(crashes);
  const double hindered_turn =
      run.file_turn * (unhindered < 1 ? 1 + (stretch - 1) / (1 - unhindered) : 1);
  double rate = 0;
  for (const Latency& latency : latencies_) {
    const auto dropped = [&](double turn) {
      const double written = std::max(0.0, latency.hours - persist) / turn + latency.drains;
      return std::clamp(written - (kept - 1), 0.0, 1.0);
    };
    rate += latency.rate / (latency.single ? stretch : 1) *
            (unhindered * dropped(run.file_turn) + (1 - unhindered) * dropped(hindered_turn));
  }
  // Near the end, too few checkpoints are still to come for the clean one to be dropped.
  const double saves =
      pieces_of(work_, choice[model_.job.tiers.size() - 1]) + drain_rate_ * run.time;
  const double share = 1 - kept / saves;
  if (rate == 0 || share <= 0) return 1;
  const double exposure = std::min(rate * run.time * share, 300.0);
  return model_.job.plan.has_work() ? mean_goodput_with_new_starts(exposure, share)
                                    : 1 - share * (1 - growth(-exposure));
}

}  // namespace faultline::intervals
