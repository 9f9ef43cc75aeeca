#include "measures/measure_list.hpp"

namespace faultline {
namespace {

/// The service requirement of a model.
class Service {
 public:
  explicit Service(const Model& model)
      : deadline_(model.job.deadline),
        min_goodput_(model.job.min_goodput),
        has_work_(model.job.plan.has_work()) {}

  /// Or that of the outcome's own draw.
  [[nodiscard]] Service for_draw_of(const Outcome& outcome) const {
    return outcome.drawn != nullptr ? Service(*outcome.drawn) : *this;
  }

  [[nodiscard]] bool met_but_for_deadline(const Outcome& outcome) const {
    return (outcome.completed || !has_work_) && !outcome.totals.never_found &&
           outcome.goodput() >= min_goodput_.value_or(0) * (1 - slack);
  }

  [[nodiscard]] double met(const Outcome& outcome) const {
    if (!deadline_ && !min_goodput_) return undefined;
    return as_flag(met_but_for_deadline(outcome) &&
                   (!deadline_ || outcome.wall_time <= *deadline_ * (1 + slack)));
  }

 private:
  std::optional<double> deadline_;
  std::optional<double> min_goodput_;
  bool has_work_;
};

}  // namespace

void add_service_measures(MeasureList& list) {
  const Service service(list.model);
  list.add({"", "service_reliability", "the deadline and minimum goodput were met", Quantity::flag,
            Report::probability,
            [service](const Outcome& o) { return service.for_draw_of(o).met(o); }});
  list.add({"", "miss_probability", "the deadline or minimum goodput was missed", Quantity::flag,
            Report::probability,
            [service](const Outcome& o) { return 1 - service.for_draw_of(o).met(o); }});
  list.add({"", "completion_time", "wall time of completed trajectories", Quantity::time,
            Report::distribution,
            [](const Outcome& o) { return o.completed ? o.wall_time : undefined; }});
  list.add({"", "waited", "the job ever waited for nodes", Quantity::flag, Report::probability,
            [](const Outcome& o) { return as_flag(o.ledger[Account::wait] > 0); }});
  list.add({"", "first_interruption", "time of the first interruption", Quantity::time,
            Report::curve_only, [](const Outcome& o) {
              return o.interruptions > 0 ? o.first_interruption : undefined;
            }});
  list.add({"", "served_at", "completion time where the minimum goodput was met", Quantity::time,
            Report::curve_only, [service](const Outcome& o) {
              return o.completed && service.for_draw_of(o).met_but_for_deadline(o) ? o.wall_time
                                                                                   : undefined;
            }});
}

std::string keys_lacking_for(std::string_view measure, const JobSpec& job) {
  const bool of_service = measure == "service_reliability" || measure == "miss_probability";
  if (of_service && !job.deadline && !job.min_goodput) return "job.deadline or job.min_goodput";
  return measure == "completion_time" && !job.work ? "job.work" : "";
}

}  // namespace faultline
