#include "engine/drivers/observer.hpp"
#include "engine/drivers/shared_cluster.hpp"
#include "engine/sla/billed_simulator.hpp"
#include "engine/sla/goodput_meter.hpp"
#include "engine/sla/request_meter.hpp"
#include "engine/sla/uptime_meter.hpp"

namespace faultline {
namespace {

/// Passes the events of a shared cluster to the one meter that the contract needs. Billing ends
/// with `[job]`, or with the measured time if there is none or the level is a service's.
class BilledSharedCluster final : public BilledSimulator, SharedObserver {
 public:
  explicit BilledSharedCluster(const Model& model)
      : plan_(*model.contract), has_job_(model.has_job), sampler_(model, this) {
    if (plan_.terms.level == ServiceLevel::service) {
      requests_.emplace(plan_);
    } else if (plan_.terms.level == ServiceLevel::goodput) {
      goodput_.emplace(plan_);
      sampler_.event_log().keep_slowdowns();
    } else {
      uptime_.emplace(model, /*only_counts=*/false);
    }
  }

  Outcome* run(TrajectoryKey key, const std::atomic<bool>& cancelled) override {
    if (uptime_) uptime_->restart(key);
    if (goodput_) goodput_->restart();
    if (requests_) requests_->restart();
    billed_.reset();
    Outcome* outcome =
        sampler_.run(key, [&](std::uint64_t events) { return may_go_on(events, cancelled); });
    if (outcome != nullptr) outcome->contract = billed_.value();
    return outcome;
  }

 private:
  void found_in_repair(const RepairTask& task, double struck) override {
    taken_out(task.fault, struck);
  }
  void taken_out(const Fault& fault, double now) override {
    if (uptime_ && !billed_) uptime_->begin_outage(fault, now);
  }
  void repaired(const Fault& fault, double now) override {
    if (uptime_ && !billed_) uptime_->end_outage(fault, now);
  }

  void phase(const JobState& job, double now) override {
    if (goodput_) goodput_->begin_phase(job.phase(), job, now);
  }
  void main_job_ends(const Outcome& outcome) override {
    if (uptime_) billed_ = uptime_->close(outcome.wall_time);
    if (goodput_) billed_ = goodput_->close(outcome, sampler_.event_log().slowdowns);
  }

  void requests(std::uint32_t service, const ServiceStep& rates, double until) override {
    if (counts_requests_of(service)) requests_->add(rates, until);
  }
  void requests_missed(std::uint32_t service, std::uint32_t cause, double from, double to,
                       double missed) override {
    if (counts_requests_of(service)) requests_->miss(cause, from, to, missed);
  }
  [[nodiscard]] bool counts_requests_of(std::uint32_t service) const {
    return requests_ && !billed_ && service == plan_.service;
  }

  void measuring_ends(double now) override {
    if (uptime_ && !has_job_) billed_ = uptime_->close(now);
    if (requests_) billed_ = requests_->close(now);
  }

  const ContractPlan& plan_;
  bool has_job_;
  SharedClusterSampler sampler_;
  std::optional<UptimeMeter> uptime_;
  std::optional<GoodputMeter> goodput_;
  std::optional<RequestMeter> requests_;
  std::optional<ContractOutcome> billed_;  // none while the contract runs
};

}  // namespace

std::unique_ptr<BilledSimulator> billed_shared_cluster(const Model& model) {
  return std::make_unique<BilledSharedCluster>(model);
}

}  // namespace faultline
