#include "faultline/engine/service_model.hpp"

#include "faultline/core/overloaded.hpp"
#include "faultline/random/portable_math.hpp"
#include "faultline/scenario/scenario.hpp"

namespace faultline {

void Steps::append(double end, double value) {
  if (!values.empty() && values.back() == value) {
    ends.back() = end;
    return;
  }
  ends.push_back(end);
  values.push_back(value);
}

double Steps::mean() const {
  if (values.size() == 1) return values.front();
  double sum = values.front() * ends.front();
  for (std::size_t i = 1; i < values.size(); ++i) sum += values[i] * (ends[i] - ends[i - 1]);
  return sum / period();
}

double PrefillTime::chance_above(double hours) const {
  if (tail) return hours > 0 ? portable::exp(-tail->cumulative_hazard(hours)) : 1;
  return std::visit(
      Overloaded{
          [&](const Uniform& time) {
            return hours >= time.max ? 0
                                     : std::min(1.0, (time.max - hours) / (time.max - time.min));
          },
          [&](const Empirical& time) {
            const auto above =
                std::ranges::count_if(time.values, [&](double value) { return value > hours; });
            return static_cast<double>(above) / static_cast<double>(time.values.size());
          },
          [&](const auto&) { return mean_of(distribution) > hours * (1 + slack) ? 1.0 : 0.0; },
      },
      distribution);
}

double StageModel::in_use_at(double rate) const {
  const double alone = fixed_time + output_tokens * token_alone;
  const double slope = output_tokens * token_slope;
  if (rate * alone <= 1) return rate * alone;
  if (rate * slope >= 1) return slots;
  return std::min<double>(slots, rate * (alone - slope) / (1 - rate * slope));
}

double StageModel::replicas_for(double demand) const {
  if (!autoscale) return wanted.values.front();
  const double needed = std::ceil(demand / (autoscale->target * replica_capacity()) * (1 - slack));
  return std::clamp(needed, static_cast<double>(autoscale->min),
                    static_cast<double>(autoscale->max));
}

}  // namespace faultline
