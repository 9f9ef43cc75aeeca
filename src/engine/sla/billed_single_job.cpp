#include "engine/drivers/any_driver.hpp"
#include "engine/sla/billed_simulator.hpp"
#include "engine/sla/goodput_meter.hpp"
#include "engine/sla/uptime_meter.hpp"

namespace faultline {
namespace {

/// Passes the loop's events to the one meter that the contract needs.
struct MeterFeed : CancellableObserver {
  static constexpr bool takes_whole_outages = true;

  void first_wait_blamed(std::uint32_t mode) {
    if (goodput) goodput->blame(mode);
  }
  void phase(Phase begun, const JobState& job, double now) {
    if (goodput) goodput->begin_phase(begun, job, now);
  }

  void found_in_repair(const RepairTask& task, double struck) {
    taken_out(task.fault, false, struck);
    if (only_counts) repair_will_end(task.fault, task.time);
  }
  void taken_out(const Fault& fault, bool /*must_be_found*/, double now) {
    if (uptime) uptime->begin_outage(fault, now);
  }
  void repair_will_end(const Fault& fault, double time) {
    if (uptime) uptime->end_outage(fault, time);
  }
  void repaired(const Fault& fault, double now) {
    if (!only_counts) repair_will_end(fault, now);
  }
  void repaired(const RepairEnd& end, double now) {
    if (end.state != RepairEnd::under_way) repaired(end.fault, now);
  }

  void passed_repair(const Fault& fault, double from, double until) {
    if (uptime) uptime->add_outage(fault, from, until);
  }
  void passed_outage(const PlainOutage& outage, const JobState& job) {
    if (goodput) goodput->pass(outage, job);
  }

  std::optional<UptimeMeter> uptime;
  std::optional<GoodputMeter> goodput;
  bool only_counts = false;
};

class BilledSingleJob final : public BilledSimulator {
 public:
  explicit BilledSingleJob(const Model& model)
      : model_(model), driver_(driver_for<MeterFeed>(model)) {
    std::visit(
        [&](auto& loop) {
          MeterFeed& feed = loop.observer();
          feed.only_counts = CountedFleet::suits(model);
          if (model.contract->terms.level == ServiceLevel::goodput) {
            feed.goodput.emplace(*model.contract);
            loop.event_log().keep_slowdowns();
          } else {
            feed.uptime.emplace(model, feed.only_counts);
          }
        },
        driver_);
  }

  Outcome* run(TrajectoryKey key, const std::atomic<bool>& cancelled) override {
    Outcome* outcome = std::visit([&](auto& loop) { return bill(loop, key, cancelled); }, driver_);
    if (outcome == nullptr || !was_cut_short(*outcome)) return outcome;
    if (!to_horizon_) {
      Model& whole = whole_model_.emplace(model_);
      whole.stretch = 1;
      whole.outlives_job = true;
      to_horizon_ = billed_single_job(whole);
    }
    const Outcome* whole = to_horizon_->run(key, cancelled);
    if (whole == nullptr) return nullptr;
    outcome->contract = whole->contract;
    return outcome;
  }

 private:
  static Outcome* bill(auto& loop, TrajectoryKey key, const std::atomic<bool>& cancelled) {
    MeterFeed& feed = loop.observer();
    feed.cancelled = &cancelled;
    feed.uptime ? feed.uptime->restart(key) : feed.goodput->restart();
    Outcome* outcome = loop.run(key);
    if (outcome == nullptr) return nullptr;
    outcome->contract = feed.uptime ? feed.uptime->close(outcome->wall_time)
                                    : feed.goodput->close(*outcome, loop.event_log().slowdowns);
    return outcome;
  }

  /// Sampling stops early for a job that has no hope, but its contract runs until the horizon.
  [[nodiscard]] bool was_cut_short(const Outcome& outcome) const {
    return !outcome.completed && (model_.stretch > 1 || outcome.totals.depleted);
  }

  const Model& model_;
  AnyDriver<MeterFeed> driver_;
  std::optional<Model> whole_model_;
  std::unique_ptr<BilledSimulator> to_horizon_;
};

}  // namespace

std::unique_ptr<BilledSimulator> billed_single_job(const Model& model) {
  return std::make_unique<BilledSingleJob>(model);
}

}  // namespace faultline
