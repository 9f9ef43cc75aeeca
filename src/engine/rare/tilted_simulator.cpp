#include "engine/rare/tilted_simulator.hpp"

#include "engine/drivers/any_driver.hpp"
#include "engine/extend_outcome.hpp"
#include "engine/rare/steering.hpp"
#include "faultline/engine/simulator.hpp"

namespace faultline {
namespace {

/// A fault source whose candidates must pass the steering first.
template <class Faults>
class Steered : public Faults {
 public:
  using Faults::Faults;

  bool prepare(double now) {
    if (!Faults::prepare(now)) return false;
    kept_ = Faults::pop();
    if (Faults::imposed() || steering->keeps(kept_)) return true;
    Faults::pass_over(kept_.fault, now);
    return false;
  }

  [[nodiscard]] Candidate pop() const { return kept_; }

  void take_over(WorkInProgress& work) {
    Faults::take_over(work);
    for (const RepairTask& task : work.tasks) steering->take_over(task.fault);
  }

  void pass_over(const Fault& rejected, double now) {
    steering->wind_up(rejected, now);
    Faults::pass_over(rejected, now);
  }

  template <class CanFail>
  void resume_suspended(double now, CanFail can_fail) {
    Faults::resume_suspended(now, [&](const Fault& fault) {
      if (!can_fail(fault)) return false;
      steering->wind_up(fault, now);
      return true;
    });
  }

  void renew(const Fault& fault, double now) {
    steering->renew(fault, now);
    Faults::renew(fault, now);
  }

  template <class Repaired>
  void renew(const Repaired& repair_end, double now) {
    if (repair_end.state != RepairEnd::under_way) steering->renew(repair_end.fault, now);
    Faults::renew(repair_end, now);
  }

  Steering* steering = nullptr;

 private:
  Candidate kept_{};
};

struct Lookout : Observer {
  void fault(const Fault& /*fault*/, bool /*touches_job*/, double now) const {
    steering->note_time(now);
  }
  void repaired(const auto& /*repair_end*/, double now) const { steering->note_time(now); }
  void phase(Phase begun, const JobState& /*job*/, double now) const {
    steering->begin_phase(begun, now);
  }
  [[nodiscard]] bool keep_going(std::uint64_t candidates) const {
    return may_go_on(candidates, *cancelled);
  }

  Steering* steering = nullptr;
  const std::atomic<bool>* cancelled = nullptr;
};

// Beside the cost of steering, a loop that only counts nodes would gain little.
using SteeredLoop =
    std::variant<SingleJobLoop<Steered<MixedFaults>, BitsetFleet, PlainJob, Lookout>,
                 SingleJobLoop<Steered<CorrelatedFaults>, Fleet, Job, Lookout>>;

SteeredLoop steered_loop_for(const Model& model) {
  if (model.needs_general_loop) return SteeredLoop(std::in_place_index<1>, model);
  return SteeredLoop(std::in_place_index<0>, model);
}

}  // namespace

struct TiltedSimulator::Loop {
  explicit Loop(const Tilt& tilt)
      : steering(tilt), specialised(steered_loop_for(steering.model())) {}

  Steering steering;
  SteeredLoop specialised;
};

TiltedSimulator::TiltedSimulator(const Tilt& tilt) : loop_(std::make_unique<Loop>(tilt)) {}

TiltedSimulator::~TiltedSimulator() = default;

TiltedSimulator::Result TiltedSimulator::run(TrajectoryKey key,
                                             const std::atomic<bool>& cancelled) {
  Steering& steering = loop_->steering;
  steering.restart(key);
  Outcome* outcome = std::visit(
      [&](auto& loop) {
        loop.faults().steering = loop.observer().steering = &steering;
        loop.observer().cancelled = &cancelled;
        return loop.run(key);
      },
      loop_->specialised);
  if (outcome == nullptr) return {nullptr, nullptr};
  const Record& record = steering.finish(*outcome);
  extend_outcome(steering.model(), *outcome);
  return {outcome, &record};
}

}  // namespace faultline
