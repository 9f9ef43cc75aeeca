#include "faultline/measures/dates.hpp"
#include "measures/measure_list.hpp"

namespace faultline {
namespace {

/// The deadline and the minimum goodput that the job must meet.
class Requirement {
 public:
  explicit Requirement(const Model& model)
      : deadline_(model.job.deadline),
        min_goodput_(model.job.min_goodput),
        has_work_(model.job.plan.has_work()) {}

  /// Under a prior, each trajectory has the requirement of its own draw.
  [[nodiscard]] Requirement for_draw_of(const Outcome& outcome) const {
    return outcome.drawn != nullptr ? Requirement(*outcome.drawn) : *this;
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

void add_deadline_measures(MeasureList& list) {
  const Requirement required(list.model);
  list.add({{},
            "service_reliability",
            "the deadline and minimum goodput were met",
            Quantity::flag,
            Better::more,
            Report::probability,
            [required](const Outcome& o) { return required.for_draw_of(o).met(o); },
            Prominence::headline});
  list.add({{},
            "miss_probability",
            "the deadline or minimum goodput was missed",
            Quantity::flag,
            Better::less,
            Report::probability,
            [required](const Outcome& o) { return 1 - required.for_draw_of(o).met(o); }});
  list.add({{},
            "completion_time",
            "time until the job finished, where it did",
            Quantity::time,
            Better::less,
            Report::distribution,
            [](const Outcome& o) { return o.completed ? o.wall_time : undefined; },
            Prominence::headline});
  list.add({{},
            "waited",
            "the job ever waited for nodes",
            Quantity::flag,
            Better::less,
            Report::probability,
            [](const Outcome& o) { return as_flag(o.ledger[Account::wait] > 0); }});
  list.add(
      {{},
       "first_interruption",
       "time of the first interruption",
       Quantity::time,
       Better::more,
       Report::curve_only,
       [](const Outcome& o) { return o.interruptions > 0 ? o.first_interruption : undefined; }});
  list.add({{},
            std::string(served_at),
            "completion time where the minimum goodput was met",
            Quantity::time,
            Better::less,
            Report::curve_only,
            [required](const Outcome& o) {
              return o.completed && required.for_draw_of(o).met_but_for_deadline(o) ? o.wall_time
                                                                                    : undefined;
            }});
}

std::string keys_lacking_for(std::string_view measure, const JobSpec& job) {
  const bool of_service = measure == "service_reliability" || measure == "miss_probability";
  if (of_service && !job.deadline && !job.min_goodput) return "job.deadline or job.min_goodput";
  return measure == "completion_time" && !job.work ? "job.work" : "";
}

}  // namespace faultline
