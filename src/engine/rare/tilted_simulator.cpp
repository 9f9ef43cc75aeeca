#include "engine/rare/tilted_simulator.hpp"

#include "engine/drivers/any_driver.hpp"
#include "engine/extend_outcome.hpp"
#include "engine/rare/importance_sampler.hpp"

namespace faultline {
namespace {

/// The share of its nodes that the job runs on while it computes.
double share_running(const BitsetFleet& /*fleet*/, const ElasticPlan& /*elastic*/) { return 1; }

double share_running(const Fleet& fleet, const ElasticPlan& elastic) {
  if (elastic.policy == Elasticity::wait) return 1;
  const std::uint32_t replicas = fleet.usable_nodes() / elastic.replica_nodes;
  return static_cast<double>(replicas) / elastic.replicas;
}

/// A fault source whose candidates the importance sampler thins first. It also brings the sampler's
/// own events into the loop.
template <class Faults, class AnyFleet>
class TiltedFaults : public Faults {
 public:
  using Faults::Faults;

  /// The loop asks this when it has dealt with an event, so the sampler sees what that has left.
  [[nodiscard]] double next_time() const {
    sampler->follow(fleet->nodes_out(), share_running(*fleet, sampler->model().job.elastic));
    return std::min(Faults::next_time(), sampler->next_time());
  }

  bool prepare(double now) {
    if (now < Faults::next_time()) {
      for (const auto& [placeholder, end] : sampler->take_event()) {
        fleet->bring_repair_forward(placeholder, end);
      }
      return false;
    }
    if (!Faults::prepare(now)) return false;
    kept_ = Faults::pop();
    if (Faults::imposed() || sampler->keeps(kept_)) return true;
    Faults::pass_over(kept_.fault, now);
    return false;
  }

  [[nodiscard]] Candidate pop() const { return kept_; }

  void take_over(WorkInProgress& work) {
    Faults::take_over(work);
    for (const RepairTask& task : work.tasks) sampler->take_over(task.fault);
  }

  void pass_over(const Fault& rejected, double now) {
    sampler->resume_clock(rejected, now);
    Faults::pass_over(rejected, now);
  }

  template <class CanFail>
  void resume_suspended(double now, CanFail can_fail) {
    Faults::resume_suspended(now, [&](const Fault& fault) {
      if (!can_fail(fault)) return false;
      sampler->resume_clock(fault, now);
      return true;
    });
  }

  void renew(const Fault& fault, double now) {
    sampler->renew(fault, now);
    Faults::renew(fault, now);
  }

  template <class Repaired>
  void renew(const Repaired& repair_end, double now) {
    if (repair_end.state != RepairEnd::under_way) sampler->renew(repair_end.fault, now);
    Faults::renew(repair_end, now);
  }

  ImportanceSampler* sampler = nullptr;
  AnyFleet* fleet = nullptr;

 private:
  Candidate kept_{};
};

/// Tells the importance sampler the time and the job's phase.
struct TiltObserver : CancellableObserver {
  void fault(const Fault& /*fault*/, bool /*touches_job*/, double now) const {
    sampler->advance(now);
  }
  void sent_to_repair(const Fault& /*fault*/, double now) const { sampler->advance(now); }
  void finishing_repair(double now) const { sampler->advance(now); }
  void phase(Phase begun, const JobState& job, double now) const {
    sampler->begin_phase(begun, job.so_far().ledger, now);
  }

  ImportanceSampler* sampler = nullptr;
};

// Beside the cost of tilting, a loop that only counts nodes would gain little.
using TiltedLoop = std::variant<
    SingleJobLoop<TiltedFaults<MixedFaults, BitsetFleet>, BitsetFleet, PlainJob, TiltObserver>,
    SingleJobLoop<TiltedFaults<CorrelatedFaults, Fleet>, Fleet, Job, TiltObserver>>;

TiltedLoop tilted_loop_for(const Model& model) {
  if (model.needs_general_loop) return TiltedLoop(std::in_place_index<1>, model);
  return TiltedLoop(std::in_place_index<0>, model);
}

}  // namespace

struct TiltedSimulator::Loop {
  explicit Loop(const Tilt& tilt) : sampler(tilt), specialised(tilted_loop_for(sampler.model())) {}

  ImportanceSampler sampler;
  TiltedLoop specialised;
};

TiltedSimulator::TiltedSimulator(const Tilt& tilt) : loop_(std::make_unique<Loop>(tilt)) {}

TiltedSimulator::~TiltedSimulator() = default;

TiltedSimulator::Result TiltedSimulator::run(TrajectoryKey key,
                                             const std::atomic<bool>& cancelled) {
  ImportanceSampler& sampler = loop_->sampler;
  sampler.restart(key);
  Outcome* outcome = std::visit(
      [&](auto& loop) {
        loop.faults().sampler = loop.observer().sampler = &sampler;
        loop.faults().fleet = &loop.fleet();
        loop.observer().cancelled = &cancelled;
        return loop.run(key);
      },
      loop_->specialised);
  if (outcome == nullptr) return {};
  const TiltRecord& record = sampler.finish(*outcome);
  extend_outcome(sampler.model(), *outcome);
  return {.outcome = outcome, .record = &record, .hours = sampler.hours_by_level()};
}

}  // namespace faultline
