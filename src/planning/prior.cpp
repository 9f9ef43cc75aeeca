#include "planning/prior.hpp"

#include <cmath>

#include "faultline/random/portable_math.hpp"
#include "faultline/random/variate_stream.hpp"
#include "faultline/stats/intervals.hpp"
#include "planning/grid.hpp"
#include "planning/values.hpp"
#include "scenario/toml_text.hpp"

namespace faultline::planning {
namespace {

double variate(const Distribution& distribution, const std::string& name, TrajectoryKey key) {
  VariateStream stream(distribution, Purpose("prior " + name));
  stream.restart(key);
  return stream.next();
}

/// With `low` and `high` as its 2.5% and 97.5% points, for a standard normal `z`.
double within_range(double low, double high, double z) {
  constexpr double half_normal_95 = 2.241402727604947;  // P(|Z| < this) = 97.5%
  if (low == 0) return high * std::abs(z) / half_normal_95;
  const double place = 0.5 + z / (2 * z95);
  if (low < 0) return low + place * (high - low);
  return low * portable::exp(place * portable::log(high / low));
}

}  // namespace

Prior::Prior(const Base& base, PriorSpec spec) : spec_(std::move(spec)) {
  check_keys(base, {spec_.key + "=1"}, spec_.origin);
  const Values values(base);
  if (const Node* value = values.find(spec_.key); value != nullptr && value->is_table()) {
    throw InputError({spec_.origin, spec_.key, "is a table or a distribution, and not one value",
                      "name one of its keys, such as mean, scale or median"});
  }
  Variants variants(base.toml);
  whole_ = takes_whole_numbers(variants, spec_.key);
  spec_.events ? count_events(base) : check_range(base);
}

void Prior::count_events(const Base& base) {
  const Values values(base);
  const Node* value = values.find(spec_.key);
  estimate_ = value == nullptr ? Amount{} : amount_of(*value).value_or(Amount{});
  if (estimate_.value <= 0) {
    throw InputError({spec_.origin, spec_.key, "has no value that the events could have given",
                      "name the key by which the scenario gives the rate, or write low and high"});
  }
  if (!estimate_.is_time && !spec_.key.ends_with(".cycles")) power_ = 1;
  // A Weibull's cumulative hazard goes as scale^-shape.
  const std::string table = spec_.key.substr(0, spec_.key.rfind('.'));
  const Node* family = values.find(table + ".dist");
  if (estimate_.is_time && family != nullptr && toml_of(*family) == "\"weibull\"") {
    power_ = -1 / values.number(table + ".shape");
  }
}

void Prior::check_range(const Base& base) const {
  for (const Amount end : {*spec_.low, *spec_.high}) {
    Problems problems;
    collect(problems, [&] { static_cast<void>(base.with({spec_.key + "=" + toml_of(end)})); });
    // An end of 0 is never drawn.
    if (end.value == 0 && spec_.high->value > 0) continue;
    for (Problem& problem : problems) problem.origin = spec_.origin;
    throw_if_any(std::move(problems));
  }
}

Amount Prior::draw(TrajectoryKey key) const {
  Amount drawn = spec_.low.value_or(estimate_);
  if (spec_.events) {
    // After k events, with nothing else known, the rate is gamma of shape k about its estimate.
    const double rate = variate(Gamma{*spec_.events, 1}, spec_.key, key);
    drawn.value *= portable::exp(power_ * portable::log(rate));
  } else {
    const double z = portable::log(variate(Lognormal{1, 1}, spec_.key, key));
    drawn.value = within_range(spec_.low->value, spec_.high->value, z);
  }
  if (whole_) drawn.value = std::round(drawn.value);
  return drawn;
}

}  // namespace faultline::planning
