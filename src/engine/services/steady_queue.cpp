#include "engine/services/steady_queue.hpp"

#include <bit>
#include <utility>

#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

/// The distribution of the requests that an arriving one finds ahead of it.
class RequestChain {
 public:
  RequestChain(const StageModel& stage, const SteadyQueue::Load& load)
      : stage_(stage),
        load_(load),
        replicas_(load.replicas),
        all_slots_(replicas_ * stage.slots),
        first_of_batch_(2 / (1 + stage.squared_cv_of_arrivals)) {}

  /// The rate of the exponential wait of a request that finds all slots in use.
  double wait_rate() { return departures(all_slots_) * (1 - ratio(all_slots_)); }

  /// The chance of `threshold` or more, which is at most all slots. It sums outwards from the
  /// likeliest number, so its time grows only with the square root of the slots.
  double chance_of_at_least(double threshold) {
    constexpr double negligible = 1e-18;
    const double mode = likeliest();
    if (is_out_of_reach(mode, threshold)) return 0;
    double below = 0;
    double above = 0;
    double weight = 1;
    double count = mode;
    for (; count < all_slots_ && weight > negligible; weight *= ratio(++count)) {
      (count < threshold ? below : above) += weight;
    }
    if (count == all_slots_) above += weight / (1 - ratio(count));
    weight = 1;
    for (count = mode; count > 0 && weight > negligible;) {
      weight /= ratio(count--);
      (count < threshold ? below : above) += weight;
    }
    return above / (above + below);
  }

 private:
  /// The rate of answers with so many requests, which are shared out evenly.
  double departures(double count) {
    if (count < piece_begins_ || count > piece_begins_ + replicas_) {
      const double each = std::min(std::floor(count / replicas_), stage_.slots - 1.0);
      piece_begins_ = each * replicas_;
      at_piece_ = load_.speed * stage_.throughput(each);
      slope_ = (load_.speed * stage_.throughput(each + 1) - at_piece_) / replicas_;
    }
    return at_piece_ + slope_ * (count - piece_begins_);
  }

  /// The chance of `count` over that of one fewer. It falls as the count grows.
  double ratio(double count) {
    return 1 - first_of_batch_ + first_of_batch_ * load_.demand / departures(count);
  }

  /// The greatest count whose departures do not exceed the demand.
  double likeliest() {
    const double in_use = std::floor(stage_.in_use_at(load_.demand / load_.speed));
    const double begins = replicas_ * std::min(in_use, stage_.slots - 1.0);
    const double lacking = load_.demand - departures(begins + 1);
    const double more = slope_ > 0 ? std::floor(1 + lacking / slope_) : 0;
    return begins + std::clamp(more, 0.0, replicas_);
  }

  /// True if the chance is about 1e-15 or less, as it is at most times in a large service. From
  /// half-way on, each count is less likely than the last by at least the same factor.
  bool is_out_of_reach(double mode, double threshold) {
    const double middle = std::floor((mode + threshold) / 2);
    return middle > mode && (1 - ratio(middle)) * (threshold - middle) > 30;
  }

  const StageModel& stage_;
  const SteadyQueue::Load& load_;
  double replicas_;
  double all_slots_;
  double first_of_batch_;  // the share of requests that are the first of their batch

  // Departures are linear while each replica gains one request.
  double piece_begins_ = HUGE_VAL;
  double at_piece_ = 0;
  double slope_ = 0;
};

}  // namespace

double SteadyQueue::LatencyBudget::missed_by_wait(double rate) const {
  const double first = portable::exp(-rate * least);
  if (step == 0) return first * (1 - hopeless);
  const double drop = -portable::expm1(-rate * step);
  double sum = 0;
  for (std::size_t i = shares.size(); i-- > 0;) sum = sum * (1 - drop) + shares[i];
  return first * sum * (drop > 0 ? drop / (rate * step) : 1);
}

const SteadyQueue::LatencyBudget& SteadyQueue::budget_for(double slowdown) {
  const auto [entry, is_new] = budgets_.try_emplace(slowdown);
  LatencyBudget& budget = entry->second;
  if (!is_new) return budget;

  const double spare = stage_.per_token * (1 + slack) / slowdown - stage_.token_alone;
  const double most = stage_.token_slope > 0 ? 1 + spare / stage_.token_slope : HUGE_VAL;
  budget.most_in_use = spare < 0 ? 0 : std::min<double>(most, stage_.slots);

  const double limit = stage_.wait_and_prefill;
  budget.least = limit;
  if (limit == HUGE_VAL) return budget;
  const PrefillTime& prefill = stage_.prefill;
  budget.hopeless = prefill.chance_above(limit / slowdown);
  if (const auto* fixed = std::get_if<Constant>(&prefill.distribution)) {
    budget.least = std::max(0.0, limit - slowdown * fixed->value);
    return budget;
  }
  constexpr int bins = 128;
  budget.least = 0;
  budget.step = limit / bins;
  double longer = budget.hopeless;
  for (int bin = bins - 1; bin >= 0; --bin) {
    const double above = prefill.chance_above(bin * budget.step / slowdown);
    budget.shares.push_back(above - std::exchange(longer, above));
  }
  return budget;
}

double SteadyQueue::work_out(const Load& load) {
  const LatencyBudget& budget = budget_for(load.slowdown);
  if (budget.most_in_use == 0) return 1;
  RequestChain chain(stage_, load);
  const double crowded = chain.chance_of_at_least(std::floor(load.replicas * budget.most_in_use));
  if (crowded == 0) return budget.hopeless;
  // Where tokens are too slow before the slots are full, a request that waits is late anyway.
  if (budget.most_in_use < stage_.slots) return budget.hopeless + (1 - budget.hopeless) * crowded;
  if (budget.least == HUGE_VAL) return 0;

  // Allen and Cunneen's factor stretches the wait for times that are not exponential.
  const double arrivals = stage_.squared_cv_of_arrivals;
  const double rate = chain.wait_rate() * (arrivals + 1) / (arrivals + stage_.squared_cv_of_time);
  return budget.hopeless + crowded * budget.missed_by_wait(rate);
}

double SteadyQueue::late_share(const Load& load) {
  constexpr std::size_t places = 1024;
  if (load.demand == 0) return 0;
  memory_.resize(places);
  const std::uint64_t hash = mix(std::bit_cast<std::uint64_t>(load.demand) ^
                                 mix(std::bit_cast<std::uint64_t>(load.speed + load.slowdown / 3)));
  Remembered& place = memory_[hash % places];
  if (place.load != load) place = {.load = load, .late = work_out(load)};
  return place.late;
}

double steady_late_share(const StageModel& stage, double demand, std::uint32_t replicas) {
  if (is_overload(demand, replicas * stage.replica_capacity())) return 1;
  return SteadyQueue(stage).late_share(
      {.demand = demand, .replicas = replicas, .speed = 1.0 * replicas});
}

}  // namespace faultline
