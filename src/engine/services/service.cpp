#include "engine/services/service.hpp"

#include "faultline/engine/shared_model.hpp"

namespace faultline {

Service::Service(const Model& model, std::uint32_t index, RequestObserver* observer)
    : index_(index),
      observer_(observer),
      demand_(model.shared->services[index].demand),
      causes_(missed_by_first_mode + model.cluster.modes.size()) {
  const ServiceModel& service = model.shared->services[index];
  stages_.reserve(service.stages.size());
  for (const StageModel& stage : service.stages) stages_.emplace_back(stage, service.patience);
}

void Service::restart() {
  for (ServiceStage& stage : stages_) stage.restart();
  now_ = never;
  nodes_ = 0;
}

void Service::begin_measuring(double monday) {
  now_ = 0;
  demand_.seek(0, monday);
  outcome_ = {.missed_by_cause = std::vector<double>(causes_),
              .replica_hours = std::vector<double>(stages_.size())};
}

void Service::pass_time(double latest) {
  const double demand = demand_.value();
  double until = std::min(latest, demand_.end());
  double answered = demand;
  const ServiceStage* draining = nullptr;
  for (ServiceStage& stage : stages_) {
    const Backlog::Flow& flow = stage.plan(now_, answered, demand, draining).flow;
    if (flow.answered > answered) draining = &stage;
    answered = flow.answered;
    until = std::min(until, flow.until);
  }

  const double hours = until - now_;
  ServiceStep step{.time = now_,
                   .demand = demand,
                   .capacity = never,
                   .answered = answered,
                   .on_time = demand,
                   .replicas_up = 0,
                   .replicas_wanted = 0};
  double behind_backlog = 0;
  double corrupt = 0;
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    ServiceStage& stage = stages_[index];
    const ServiceStage::Passage& passage = stage.passage();
    const double still_on_time = step.on_time * hours;
    outcome_.failed += hours * passage.failed;
    outcome_.shed += hours * passage.flow.shed;
    // A later stage's verdict replaces that of an earlier one, if it is worse.
    behind_backlog =
        behind_backlog * passage.answered_share + still_on_time * passage.behind_backlog;
    corrupt = corrupt * (1 - passage.missed + passage.corrupt) + still_on_time * passage.corrupt;
    for (const auto& [cause, share] : stage.causes()) {
      miss(cause, now_, until, still_on_time * share);
    }
    outcome_.replica_hours[index] += hours * stage.replicas_up();
    stage.backlog().advance(hours, until);
    step.on_time *= 1 - passage.missed;
    step.capacity = std::min(step.capacity, passage.capacity);
    step.replicas_up += stage.replicas_up();
    step.replicas_wanted += stage.replicas_wanted();
  }
  outcome_.requests += hours * demand;
  outcome_.behind_backlog += behind_backlog;
  outcome_.corrupt += corrupt;
  on_time_share_ = demand > 0 ? step.on_time / demand : 0;
  if (step.capacity < demand * (1 - slack)) outcome_.hours_short += hours;
  outcome_.node_hours += hours * static_cast<double>(nodes_);
  if (observer_ != nullptr) observer_->requests(index_, step, until);
  now_ = until;
  demand_.advance_to(until);
}

void Service::miss(std::uint32_t cause, double from, double to, double requests) {
  outcome_.missed += requests;
  outcome_.missed_by_cause[cause] += requests;
  if (observer_ != nullptr) observer_->requests_missed(index_, cause, from, to, requests);
}

/// Those that were late anyway are missed already, and those from before time 0 are not measured.
void Service::cut_off_answers(std::size_t stage, double slowdown, std::uint32_t cause, double now) {
  catch_up(now);
  if (now_ == never || now <= 0) return;
  const auto [answers, hours] = stages_[stage].streams_in_progress(slowdown);
  if (answers == 0) return;
  const double measured = answers * std::min(1.0, now / hours);
  outcome_.failed += measured;
  miss(cause, std::max(0.0, now - hours), now, measured * on_time_share_);
}

/// What still waits has not been answered.
const ServiceOutcome& Service::end_measuring(double now) {
  catch_up(now);
  for (ServiceStage& stage : stages_) outcome_.shed += stage.backlog().size(now);
  now_ = never;
  return outcome_;
}

}  // namespace faultline
