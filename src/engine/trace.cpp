#include "faultline/engine/trace.hpp"

#include <array>
#include <queue>
#include <utility>

#include "engine/loops.hpp"
#include "engine/stretch.hpp"

namespace faultline {
namespace {

class Recorder : public Observer {
 public:
  void start(const Model& model, TrajectoryKey key, std::size_t most_failures) {
    modes_ = &model.modes;
    numbered_ = !CountedFleet::suits(model);
    most_failures_ = most_failures;
    shop_.emplace(model);
    shop_->restart(key);
  }

  void fault(const Fault& fault, bool touches_job, double now) {
    const bool stoppable = phase_ == Phase::computing || phase_ == Phase::restarting;
    const Trace::Impact impact = phase_ == Phase::warming_up ? Trace::Impact::warm_up
                                 : !touches_job              ? Trace::Impact::spare
                                 : stoppable                 ? Trace::Impact::interrupts
                                                             : Trace::Impact::joins_outage;
    if (touches_job && phase_ != Phase::waiting && (*modes_)[fault.mode].repaired) {
      suspects_.push(trace_.failures.size());
    }
    trace_.failures.push_back(
        {now, fault.mode, numbered_ ? std::optional(fault.unit) : std::nullopt, impact, {}});
  }

  /// The fleet may not know which repair ends when. A shop of our own, given the same faults in
  /// the same order, draws the same times.
  void sent_to_repair(const Fault& fault, double now) {
    end_repairs(now);
    std::size_t sent = trace_.failures.size() - 1;
    if (!suspects_.empty() && now >= diagnosed_at_) {
      sent = suspects_.front();
      suspects_.pop();
    }
    shop_->admit({fault.mode, 0, 0, static_cast<std::uint32_t>(sent)}, now);
  }

  void phase(Phase begun, const Job& job, double now) {
    const double lost = job.so_far().ledger[Account::lost];
    end_phase(now, lost - std::exchange(lost_, lost));
    if (begun == Phase::finding) cause_ = trace_.failures.back().mode;
    detect_ = job.detect_time();
    diagnosed_at_ = job.phase_end();
    phase_ = begun;
  }

  [[nodiscard]] bool keep_going(std::uint64_t candidates) const {
    return trace_.failures.size() < most_failures_ && candidates < 1000 * most_failures_;
  }

  Trace finish(const Outcome* outcome) {
    if (outcome != nullptr) end_phase(outcome->wall_time, 0);
    end_repairs(reached_);
    return std::move(trace_);
  }

 private:
  void end_phase(double now, double lost) {
    if (phase_ == Phase::computing) {
      cause_.reset();
      extend(Account::productive, now - lost);
      if (lost > 0) cause_ = trace_.failures.back().mode;
      extend(Account::lost, now);
    } else if (phase_ == Phase::finding) {
      extend(Account::detect, std::min(now, reached_ + detect_));
      extend(Account::diagnose, now);
    } else if (phase_ != Phase::warming_up) {
      extend(phase_ == Phase::waiting ? Account::wait : Account::restart, now);
    }
  }

  void extend(Account account, double until) {
    if (until <= reached_) return;
    if (account == Account::wait && !trace_.spans.empty() &&
        trace_.spans.back().account == account) {
      trace_.spans.back().end = until;
    } else {
      trace_.spans.push_back({reached_, until, account, cause_});
    }
    reached_ = until;
  }

  void end_repairs(double until) {
    while (shop_->next_time() <= until) {
      const double time = shop_->next_time();
      trace_.failures[shop_->finish().clock].repaired = time;
    }
  }

  Trace trace_;
  const std::vector<Mode>* modes_ = nullptr;
  bool numbered_ = false;
  std::size_t most_failures_ = 0;
  Phase phase_ = Phase::warming_up;
  double reached_ = 0;
  double lost_ = 0;
  double detect_ = 0;
  double diagnosed_at_ = 0;
  std::optional<std::uint32_t> cause_;
  std::optional<RepairShop<EventHeap<Repair>>> shop_;
  std::queue<std::size_t> suspects_;  // failures that go to repair when diagnosis ends
};

}  // namespace

std::string_view name_of(Trace::Impact impact) {
  constexpr std::array<std::string_view, 4> names{"warm_up", "spare", "interrupts", "joins_outage"};
  return names.at(static_cast<std::size_t>(impact));
}

Trace trace(const Model& model, TrajectoryKey key, std::size_t most_failures) {
  AnyLoop<Recorder> any = loop_for<Recorder>(model);
  return std::visit(
      [&](auto& loop) {
        loop.observer().start(model, key, most_failures);
        Outcome* outcome = loop.run(key);
        Trace result = loop.observer().finish(outcome);
        if (outcome != nullptr) stretch_to_horizon(model, result.outcome.emplace(*outcome));
        return result;
      },
      any);
}

}  // namespace faultline
