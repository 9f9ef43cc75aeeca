#include <algorithm>

#include "faultline/engine/shared_outcome.hpp"
#include "measures/measure_list.hpp"

namespace faultline {
namespace {

/// Energy and money follow from the ledger. docs/model/energy.md has the formulas.
class Meter {
 public:
  explicit Meter(const Model& model)
      : own_gpus_(static_cast<double>(model.cluster.nodes - model.job.pools.borrowed) *
                  model.cluster.gpus_per_node),
        job_gpus_(static_cast<double>(model.job.nodes) * model.cluster.gpus_per_node),
        gpus_per_node_(model.cluster.gpus_per_node),
        is_shared_(model.shared != nullptr),
        elapsed_(model.past.elapsed),
        work_(model.past.work + model.job.plan.work),
        power_(model.cluster.power.value_or(PowerPlan{})),
        prices_(model.cost.value_or(CostSpec{})) {}

  [[nodiscard]] double kwh(const Outcome& o) const {
    const double at_work = useful_hours(o) + o.ledger[Account::lost];
    return at_the_meter(gpu_hours(o) * (power_.spec.idle + power_.spec.host) +
                        job_gpus_ * at_work * (power_.point.watts - power_.spec.idle));
  }

  [[nodiscard]] double wasted_kwh(const Outcome& o) const {
    const double useful = job_gpus_ * useful_hours(o) * (power_.point.watts + power_.spec.host);
    return std::max(0.0, kwh(o) - at_the_meter(useful));
  }

  [[nodiscard]] double cost(const Outcome& o) const {
    return prices_.gpu_hour * gpu_hours(o) + prices_.kwh * kwh(o);
  }

  [[nodiscard]] double cost_per_million_tokens(const Outcome& o) const {
    const double tokens = prices_.tokens.value_or(0) * o.ledger[Account::productive] / work_;
    return tokens >= 1 ? 1e6 * cost(o) / tokens : undefined;
  }

 private:
  [[nodiscard]] double gpu_hours(const Outcome& o) const {
    if (is_shared_) {  // the job pays only for the nodes that it held
      const double since_today = o.shared != nullptr ? o.shared->main_job_node_hours : 0;
      return job_gpus_ * elapsed_ + gpus_per_node_ * since_today;
    }
    return own_gpus_ * o.wall_time + gpus_per_node_ * o.totals.borrowed_node_hours;
  }

  [[nodiscard]] double useful_hours(const Outcome& o) const {
    return o.ledger[Account::productive] * power_.point.pace;
  }

  [[nodiscard]] double at_the_meter(double watt_hours) const {
    return watt_hours * power_.spec.pue / 1000;
  }

  double own_gpus_;
  double job_gpus_;
  double gpus_per_node_;
  bool is_shared_;
  double elapsed_;
  double work_;
  PowerPlan power_;
  CostSpec prices_;
};

}  // namespace

void add_energy_measures(MeasureList& list) {
  const Model& model = list.model;
  const auto add = [&, meter = Meter(model)](bool wanted, const char* name, const char* long_name,
                                             Quantity quantity,
                                             double (Meter::*reading)(const Outcome&) const,
                                             Prominence prominence = Prominence::normal) {
    list.add_if(
        wanted, name, long_name, quantity, Better::less,
        [meter, reading](const Outcome& o) {
          return o.drawn != nullptr ? (Meter(*o.drawn).*reading)(o) : (meter.*reading)(o);
        },
        prominence);
  };
  const bool power = model.cluster.power.has_value();
  add(power, "energy", "energy used, in kWh", Quantity::energy, &Meter::kwh);
  add(power, "wasted_energy", "energy not spent on productive work, in kWh", Quantity::energy,
      &Meter::wasted_kwh);
  add(model.cost.has_value(), "cost", "total cost", Quantity::number, &Meter::cost,
      Prominence::headline);
  add(model.cost && model.cost->tokens, "cost_per_million_tokens", "cost per million tokens",
      Quantity::number, &Meter::cost_per_million_tokens);
}

}  // namespace faultline
